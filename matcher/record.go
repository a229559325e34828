package matcher

import (
	"sort"
	"strings"
	"time"
)

// A record is a run of User-agent lines and the lines that follow it, compiled.
type record struct {
	line    int     // of its first User-agent line
	entries []entry // sorted by prefix
	delay   Delay
}

// A Delay is a Crawl-delay line. The zero Delay means that there is none.
type Delay struct {
	Line     int
	Interval time.Duration
}

// An entry is a rule, compiled. A server holds millions, so it is kept to 32 bytes.
type entry struct {
	pattern    string // the text of a Pattern
	prefixEnd  int32  // where its first * or its $ is
	parent     int32  // the last entry before it whose prefix starts its own, or -1
	line       int32
	allow      bool
	googleOnly bool
}

func newEntry(l *Line, p Pattern, googleOnly bool) entry {
	return entry{
		pattern: p.text, prefixEnd: int32(prefixLength(p.text)),
		line: int32(l.Number), allow: l.Key == Allow, googleOnly: googleOnly,
	}
}

func (e *entry) prefix() string { return e.pattern[:e.prefixEnd] }

// beats reports whether e decides when both entries match: the longer pattern
// wins, then Allow, then the earlier line. Every entry beats nil.
func (e *entry) beats(other *entry) bool {
	switch {
	case other == nil:
		return true
	case len(e.pattern) != len(other.pattern):
		return len(e.pattern) > len(other.pattern)
	case e.allow != other.allow:
		return e.allow
	}
	return e.line < other.line
}

// link gives each entry its parent, so that those whose prefix starts a given
// path all lie on one chain of parents.
func (rec *record) link() {
	for i := range rec.entries {
		rec.entries[i].parent = rec.longestPrefix(int32(i-1), rec.entries[i].prefix())
	}
}

// longestPrefix climbs from entry i to the first whose prefix starts s, or to -1.
func (rec *record) longestPrefix(i int32, s string) int32 {
	for i >= 0 && !strings.HasPrefix(s, rec.entries[i].prefix()) {
		i = rec.entries[i].parent
	}
	return i
}

// offer shows a search each entry whose prefix starts its path.
func (rec *record) offer(s *search) {
	after := sort.Search(len(rec.entries), func(i int) bool { return rec.entries[i].prefix() > s.path })
	for i := rec.longestPrefix(int32(after-1), s.path); i >= 0; i = rec.entries[i].parent {
		s.try(&rec.entries[i])
	}
}
