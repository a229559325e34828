package replay

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const remedy = "A scraper that sends a browser's header shows here, and so do people who follow links. " +
	"The remedy for a scraper is the challenge option, which asks browsers to press a button first. " +
	"A log cannot show who would have pressed it."

const remedyWithChallenge = "The site has challenge. These came before it was on, got through unasked, or were people who had pressed the button."

// An unboundTable counts the requests for disallowed URLs from clients that no group binds,
// if they reached the origin.
type unboundTable struct {
	total     Cost
	people    int64
	addresses addressTable
	distinct  *hyperloglog.Sketch
	lines     map[matcher.Rule]*UnboundLine // the file bounds them
}

func newUnboundTable() unboundTable {
	return unboundTable{addresses: newAddressTable(), distinct: hyperloglog.New16NoSparse(), lines: map[matcher.Rule]*UnboundLine{}}
}

func (t *unboundTable) record(addr netip.Addr, h *hit) {
	t.total.add(h.Cost)
	if h.client.Kind() == crawler.Person {
		t.people++
	}
	t.addresses.record(addr, h)
	if addr.IsValid() {
		t.distinct.InsertHash(senderOf(addr).hash())
	}
	rule := *h.disallower
	if t.lines[rule] == nil {
		t.lines[rule] = &UnboundLine{Line: rule.Line, Rule: printable.Excerpt(rule.String())}
	}
	t.lines[rule].add(h.Cost)
}

func (t *unboundTable) summary(challenging bool) Unbound {
	out := Unbound{
		Cost: t.total, People: t.people, Remedy: remedy,
		Distinct: int64(len(t.addresses.entries)), Addresses: t.addresses.summary(), Lines: []UnboundLine{},
	}
	if challenging {
		out.Remedy = remedyWithChallenge
	}
	if out.Addresses.Approximate {
		out.Distinct = min(max(int64(t.distinct.Estimate()), topSize+1), t.total.Requests)
	}
	for _, line := range t.lines {
		out.Lines = append(out.Lines, *line)
	}
	slices.SortFunc(out.Lines, func(a, b UnboundLine) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule))
	})
	return out
}
