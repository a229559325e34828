package matcher

import (
	"slices"
	"strings"
	"time"
)

// A record is a run of User-agent lines and the lines that follow it.
type record struct {
	line    int      // of its first User-agent line
	names   []string // whole, in lower case
	entries []entry  // sorted by prefix once the record is complete
	delay   Delay
}

// A Delay is a Crawl-delay line. The zero Delay means that there is none.
type Delay struct {
	Line     int
	Interval time.Duration
}

// An entry is a rule, compiled.
type entry struct {
	Pattern
	written    string
	line       int32
	rank       int32 // the highest that matches decides
	parent     int32 // the last entry before it whose prefix starts its own, or -1
	allow      bool
	googleOnly bool
}

func (rec *record) add(l *Line, p Pattern, googleOnly bool) {
	e := entry{
		Pattern: p, written: l.Value, line: int32(l.Number), rank: int32(2 * p.length()),
		allow: l.Key == Allow, googleOnly: googleOnly,
	}
	if e.allow {
		e.rank++ // Allow wins a tie
	}
	rec.entries = append(rec.entries, e)
}

// index sorts and links the entries, so that those whose prefix starts a given
// path all lie on one chain of parents.
func (rec *record) index() {
	es := rec.entries
	slices.SortFunc(es, func(a, b entry) int { return strings.Compare(a.prefix, b.prefix) })
	for i := range es {
		es[i].parent = rec.longestPrefix(int32(i-1), es[i].prefix)
	}
}

// longestPrefix climbs from entry i to the first whose prefix starts s.
func (rec *record) longestPrefix(i int32, s string) int32 {
	for i >= 0 && !strings.HasPrefix(s, rec.entries[i].prefix) {
		i = rec.entries[i].parent
	}
	return i
}

// A query is one URL, escaped, as one dialect reads it.
type query struct {
	path   string
	cut    bool // the URL goes on past path
	google bool
}

// match returns the entry that decides q: one of the record's, or best.
func (rec *record) match(q query, best *entry) *entry {
	lo, hi := 0, len(rec.entries)
	for lo < hi { // slices.BinarySearchFunc would copy an entry at each step
		if mid := (lo + hi) / 2; rec.entries[mid].prefix <= q.path {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	for i := rec.longestPrefix(int32(lo-1), q.path); i >= 0; i = rec.entries[i].parent {
		if e := &rec.entries[i]; e.beats(best) && e.matches(q) {
			best = e
		}
	}
	return best
}

func (e *entry) beats(other *entry) bool {
	return other == nil || e.rank > other.rank || e.rank == other.rank && e.line < other.line
}

// matches reports whether an entry whose prefix starts the URL matches the rest.
func (e *entry) matches(q query) bool {
	switch {
	case e.googleOnly && !q.google:
		return false
	case q.cut && e.rest != "" && (e.allow || e.anchored):
		return e.allow // the part not read could decide: assume that it allows
	}
	return e.matchTail(q.path[len(e.prefix):])
}
