package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
)

const (
	// maxNames bounds the uncatalogued names, which clients can make up. As many
	// again are kept for refused ones, so that harmless names cannot hide those.
	maxNames = 2000
	// maxSeenOnce is how many names that were seen once may have rows of their own.
	maxSeenOnce = 20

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
	tallies  map[clientKey]*clientTally
	names    int         // uncatalogued
	arrivals int         // requests with an uncatalogued name that was not in the table
	pool     clientTally // otherNames
}

func newClientTable() clientTable {
	return clientTable{tallies: map[clientKey]*clientTally{}, pool: clientTally{Client: Client{Name: otherNames, Category: "other"}}}
}

func (t *clientTable) find(d *policy.Decision, refused bool) *clientTally {
	c := &d.Client
	key := clientKey{c.Name, c.Category, c.Entry != nil}
	if tally, ok := t.tallies[key]; ok {
		return tally
	}
	name := cmp.Or(printable.Excerpt(c.Name), noName)
	if !key.catalogued {
		if t.arrivals++; t.arrivals%maxNames == 0 {
			t.names -= foldOnce(t.tallies, &t.pool.Client)
		}
		if t.names >= maxNames && (!refused || t.names >= 2*maxNames) {
			return &t.pool
		}
		t.names++
		key.name = strings.Clone(key.name)
	}
	tally := &clientTally{major: key.catalogued && c.Entry.Major}
	tally.Client = Client{Name: name, Category: c.Category.String(), Catalogued: key.catalogued}
	t.tallies[key] = tally
	return tally
}

// foldOnce moves the uncatalogued names that were seen once into the pool, if they are many, and returns
// their number. Refused ones are a crowd of their own, so that harmless names cannot hide a doubt.
func foldOnce(tallies map[clientKey]*clientTally, pool *Client) (folded int) {
	var once [2][]clientKey // by refusals
	for key, tally := range tallies {
		if !key.catalogued && tally.Requests == 1 {
			once[tally.Refused] = append(once[tally.Refused], key)
		}
	}
	for _, keys := range once {
		if len(keys) <= maxSeenOnce {
			continue
		}
		for _, key := range keys {
			c := tallies[key]
			pool.add(c.Counts)
			pool.Judged = pool.Judged || c.Judged
			pool.RobotsTxtReads += c.RobotsTxtReads
			delete(tallies, key)
		}
		folded += len(keys)
	}
	return folded
}

func (t *clientTable) summary() ([]Client, []Doubt) {
	tallies, pool := maps.Clone(t.tallies), clientTally{Client: t.pool.Client}
	foldOnce(tallies, &pool.Client)
	if pool.Requests > 0 {
		tallies[clientKey{name: otherNames}] = &pool
	}
	clients, majors, others := []Client{}, []Doubt{}, []Doubt{}
	for _, tally := range slices.SortedFunc(maps.Values(tallies), compareClients) {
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
	return cmp.Or(
		cmp.Compare(b.Refused, a.Refused),
		cmp.Compare(b.Violations, a.Violations),
		cmp.Compare(b.Requests, a.Requests),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Description(), b.Description()),
	)
}
