package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	// maxNames bounds the uncatalogued names, which clients can make up. As many
	// again are kept for refused ones, so that harmless names cannot hide those.
	maxNames    = 2000
	maxExamples = 3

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
	Doubt      // Why is empty while there is no doubt
	major bool // a major search engine's
}

type clientTable struct {
	tallies map[clientKey]*clientTally
	names   int   // uncatalogued
	pooled  int64 // requests counted under otherNames
}

func newClientTable() clientTable {
	return clientTable{tallies: map[clientKey]*clientTally{}}
}

func (t *clientTable) record(d *policy.Decision, req *accesslog.Request, one Counts) *clientTally {
	tally := t.find(d, one.Refused > 0)
	tally.add(one)
	if one.Refused > 0 && (!tally.Catalogued || d.Client.Category == crawler.Search) {
		if tally.Why == "" {
			tally.Why, tally.Header = why(d.Client), excerpt(req.UserAgent)
		}
		tally.offerExample(d, req.URI)
	}
	return tally
}

func (t *clientTable) find(d *policy.Decision, refused bool) *clientTally {
	c := d.Client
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

func why(c crawler.Client) string {
	if c.Entry != nil {
		return "A search engine: what it cannot fetch may drop out of its results."
	}
	return "Not in the catalogue: " + excerpt(c.Reason()) + "."
}

// offerExample keeps the first few paths, but prefers one from each line.
func (t *clientTally) offerExample(d *policy.Decision, uri string) {
	slot := len(t.Examples)
	if slot == maxExamples {
		if hasLine(t.Examples, d.Line()) {
			return
		}
		for slot--; slot > 0 && !hasLine(t.Examples[:slot], t.Examples[slot].Line); {
			slot--
		}
		if slot == 0 {
			return
		}
		t.Examples = slices.Delete(t.Examples, slot, slot+1)
	}
	path := pathExcerpt(uri)
	if !slices.ContainsFunc(t.Examples, func(e Example) bool { return e.Path == path }) {
		t.Examples = append(t.Examples, Example{Path: path, Line: d.Line(), Rule: excerpt(d.Rule())})
	}
}

func hasLine(examples []Example, line int) bool {
	return slices.ContainsFunc(examples, func(e Example) bool { return e.Line == line })
}

func (t *clientTable) summary() ([]Client, []Doubt) {
	clients, majors, others := []Client{}, []Doubt{}, []Doubt{}
	for _, tally := range slices.SortedFunc(maps.Values(t.tallies), compareClients) {
		clients = append(clients, tally.Client)
		doubt := tally.Doubt
		doubt.Examples = slices.Clone(doubt.Examples)
		if doubt.Why != "" && tally.major {
			majors = append(majors, doubt)
		} else if doubt.Why != "" {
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
