package matcher

import (
	"sort"
	"strings"
	"time"
)

// A record is a run of User-agent lines and the lines that follow it.
type record struct {
	line    int      // of its first User-agent line
	names   []string // whole, in lower case
	entries []*entry // sorted by prefix once the record is complete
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
	parent     *entry // the last entry before it whose prefix starts its own
	line       int32
	rank       int32 // the highest that matches decides
	allow      bool
	googleOnly bool
}

func newEntry(l *Line, p Pattern, googleOnly bool) entry {
	e := entry{
		Pattern: p, written: l.Value, line: int32(l.Number), rank: int32(2 * p.length()),
		allow: l.Key == Allow, googleOnly: googleOnly,
	}
	if e.allow {
		e.rank++ // Allow wins a tie
	}
	return e
}

// index sorts and links the entries, so that those whose prefix starts a given
// path all lie on one chain of parents.
func (rec *record) index() {
	sortByPrefix(rec.entries, nil, 0)
	var previous *entry
	for _, e := range rec.entries {
		e.parent, previous = longestPrefix(previous, e.prefix), e
	}
}

// longestPrefix climbs from e to the first entry whose prefix starts s, if any.
func longestPrefix(e *entry, s string) *entry {
	for e != nil && !strings.HasPrefix(s, e.prefix) {
		e = e.parent
	}
	return e
}

// A query is one URL, escaped, as one dialect reads it.
type query struct {
	path   string
	cut    bool // the URL goes on past path
	google bool
}

// match returns the entry that decides q: one of the record's, or best.
func (rec *record) match(q query, best *entry) *entry {
	after := sort.Search(len(rec.entries), func(i int) bool { return rec.entries[i].prefix > q.path })
	if after == 0 {
		return best
	}
	for e := longestPrefix(rec.entries[after-1], q.path); e != nil; e = e.parent {
		if e.beats(best) && e.matches(q) {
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
