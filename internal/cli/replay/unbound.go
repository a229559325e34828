package replay

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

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
	distinct  distinctCounter
	lines     map[int]*UnboundLine // the file bounds them
}

func (t *unboundTable) record(c *crawler.Client, req *accesslog.Request, line *UnboundLine, cost Cost) {
	t.total.add(cost)
	if c.Kind() == crawler.Person {
		t.people++
	}
	t.addresses.record(c, req, cost)
	if req.Addr.IsValid() {
		t.distinct.add(maphash.Comparable(seed, senderOf(req.Addr)))
	}
	line.add(cost)
}

// line returns the tally of a rule, which the caller must then record a request in.
func (t *unboundTable) line(rule matcher.Rule) *UnboundLine {
	if t.lines[rule.Line] == nil {
		t.lines[rule.Line] = &UnboundLine{Line: rule.Line, Rule: excerpt(rule.String())}
	}
	return t.lines[rule.Line]
}

func (t *unboundTable) summary() Unbound {
	out := Unbound{
		Cost: t.total, People: t.people, Remedy: remedy,
		Distinct: int64(len(t.addresses.entries)), Addresses: t.addresses.summary(), Lines: []UnboundLine{},
	}
	if out.Addresses.Approximate {
		out.Distinct = min(max(t.distinct.estimate(), topSize+1), t.total.Requests)
	}
	for _, line := range t.lines {
		out.Lines = append(out.Lines, *line)
	}
	slices.SortFunc(out.Lines, func(a, b UnboundLine) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Line, b.Line))
	})
	return out
}

// distinctBits take 1 MiB, and count up to 50 million within 1%.
const distinctBits = 1 << 23

// A distinctCounter estimates how many different hashes it was given, by linear
// counting: each sets one bit, and the share of bits still clear gives the number.
type distinctCounter struct {
	bits [distinctBits / 8]byte
	set  int
}

func (c *distinctCounter) add(hash uint64) {
	if i, bit := hash%distinctBits/8, byte(1)<<(hash%8); c.bits[i]&bit == 0 {
		c.bits[i] |= bit
		c.set++
	}
}

func (c *distinctCounter) estimate() int64 {
	clearBits := max(distinctBits-c.set, 1)
	return int64(math.Round(distinctBits * math.Log(distinctBits/float64(clearBits))))
}
