package replay

import (
	"cmp"
	"slices"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	// maxPairs bounds the counts by line and client. The file bounds the lines
	// themselves, and each may always name maxLineClients.
	maxPairs       = 50_000
	maxLineClients = 3
)

type lineTally struct {
	Line
	byClient map[string]int64
}

type lineTable struct {
	tallies map[matcher.Rule]*lineTally
	pairs   int
}

func (t *lineTable) record(d *policy.Decision, client *clientTally, one Counts) {
	tally := t.tallies[d.Verdict.Rule]
	if tally == nil {
		tally = &lineTally{Line{Line: d.Line(), Rule: printable.Excerpt(d.Rule())}, map[string]int64{}}
		t.tallies[d.Verdict.Rule] = tally
	}
	tally.Violations++
	tally.Refused += one.Refused
	tally.BytesSaved += one.BytesSaved

	if _, ok := tally.byClient[client.Name]; !ok {
		if t.pairs >= maxPairs && len(tally.byClient) >= maxLineClients {
			return
		}
		t.pairs++
	}
	tally.byClient[client.Name]++
}

func (t *lineTable) summary() []Line {
	lines := make([]Line, 0, len(t.tallies))
	for _, tally := range t.tallies {
		line := tally.Line
		line.Clients = busiest(tally.byClient, maxLineClients)
		lines = append(lines, line)
	}
	slices.SortFunc(lines, func(a, b Line) int {
		return cmp.Or(cmp.Compare(b.Violations, a.Violations), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule))
	})
	return lines
}
