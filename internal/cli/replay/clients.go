package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	// maxNames bounds the uncatalogued names, which clients can make up. As many
	// again are kept for refused ones, so that harmless names cannot hide those.
	maxNames = 2000

	// No client can choose these names, which are not tokens.
	noName     = "(no name)"
	otherNames = "(other names)"
)

// A clientKey has the category too, as the method can make a fetcher of a crawler.
type clientKey struct {
	name       string
	category   crawler.Category
	catalogued bool
}

type clientTally struct {
	Client
	major bool   // a major search engine's
	doubt *doubt // nil until it is refused
}

type clientTable struct {
	tallies map[clientKey]*clientTally
	names   int   // uncatalogued
	pooled  int64 // requests counted under otherNames
}

func newClientTable() clientTable {
	return clientTable{tallies: map[clientKey]*clientTally{}}
}

func (t *clientTable) find(d *policy.Decision, refused bool) *clientTally {
	c := &d.Client
	key := clientKey{c.Name, c.Category, c.Entry != nil}
	if tally, ok := t.tallies[key]; ok {
		return tally
	}
	var name string
	switch {
	case key.catalogued:
		name = printable(d.Name())
	case t.names < maxNames || refused && t.names < 2*maxNames:
		t.names++
		name = cmp.Or(d.Name(), noName)
		key.name = strings.Clone(key.name)
	default:
		t.pooled++
		name, key.name = otherNames, otherNames
		if tally, ok := t.tallies[key]; ok {
			return tally
		}
	}
	tally := &clientTally{major: key.catalogued && c.Entry.Major}
	tally.Client = Client{Name: name, Category: c.Category.String(), Catalogued: key.catalogued}
	t.tallies[key] = tally
	return tally
}

func (t *clientTable) summary() ([]Client, []Doubt) {
	clients, majors, others := []Client{}, []Doubt{}, []Doubt{}
	for _, tally := range slices.SortedFunc(maps.Values(t.tallies), compareClients) {
		clients = append(clients, tally.Client)
		if tally.doubt == nil || tally.doubt.why() == "" {
			continue
		}
		doubt := Doubt{Client: tally.Client, Why: tally.doubt.why(), Header: tally.doubt.header, Examples: slices.Clone(tally.doubt.examples)}
		if tally.major {
			majors = append(majors, doubt)
		} else {
			others = append(others, doubt)
		}
	}
	return clients, append(majors, others...)
}

func compareClients(a, b *clientTally) int {
	order := cmp.Or(
		cmp.Compare(b.Refused, a.Refused),
		cmp.Compare(b.Violations, a.Violations),
		cmp.Compare(b.Requests, a.Requests),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Category, b.Category),
	)
	if order != 0 || a.Catalogued == b.Catalogued {
		return order
	}
	if a.Catalogued {
		return -1
	}
	return 1
}
