package replay

import (
	"cmp"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const remedy = "A scraper that sends a browser's header shows here, and so do people who follow links. " +
	"The remedy for a scraper is the challenge option, which asks browsers to press a button first. " +
	"A log cannot show who would have pressed it."

// An unboundTable counts the requests for disallowed URLs from clients that no group binds.
type unboundTable struct {
	total     Cost
	people    int64
	addresses addressTable
	distinct  *hyperloglog.Sketch
	lines     map[int]*UnboundLine // the file bounds them
}

func newUnboundTable() unboundTable {
	return unboundTable{distinct: hyperloglog.New16NoSparse(), lines: map[int]*UnboundLine{}}
}

func (t *unboundTable) record(c *crawler.Client, req *accesslog.Request, rule matcher.Rule, cost Cost) {
	t.total.add(cost)
	if c.Kind() == crawler.Person {
		t.people++
	}
	t.addresses.record(c, req, cost)
	if req.Addr.IsValid() {
		t.distinct.InsertHash(senderOf(req.Addr).hash())
	}
	if t.lines[rule.Line] == nil {
		t.lines[rule.Line] = &UnboundLine{Line: rule.Line, Rule: excerpt(rule.String())}
	}
	t.lines[rule.Line].add(cost)
}

func (t *unboundTable) summary() Unbound {
	out := Unbound{
		Cost: t.total, People: t.people, Remedy: remedy,
		Distinct: int64(len(t.addresses.entries)), Addresses: t.addresses.summary(), Lines: []UnboundLine{},
	}
	if out.Addresses.Approximate {
		out.Distinct = min(max(int64(t.distinct.Estimate()), topSize+1), t.total.Requests)
	}
	for _, line := range t.lines {
		out.Lines = append(out.Lines, *line)
	}
	slices.SortFunc(out.Lines, func(a, b UnboundLine) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Line, b.Line))
	})
	return out
}
