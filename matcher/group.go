package matcher

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxPath is how many bytes of a URL are matched. A longer URL is disallowed
// only if the rest of it could make no difference.
const MaxPath = 8 << 10

// maxQuoted bounds the text that a rule or a diagnostic quotes.
const maxQuoted = 200

// A Group is the records that bind one agent, merged.
// The zero Group allows everything.
type Group struct {
	name    string
	records []*record
	reading *reading
	dialect Dialect
}

// Name returns the name that chose the group: the agent's, one of its
// fallbacks, or "*". It is empty when no group binds the agent.
func (g Group) Name() string { return g.name }

// Lines returns the number of each record's first line.
func (g Group) Lines() []int {
	var lines []int
	for _, rec := range g.records {
		lines = append(lines, rec.line)
	}
	return lines
}

// Delay returns the group's Crawl-delay; of several, the shortest.
func (g Group) Delay() Delay {
	var d Delay
	for _, rec := range g.records {
		d = shorter(d, rec.delay)
	}
	return d
}

// A Verdict says whether a URL may be fetched, and why.
type Verdict struct {
	Allowed bool
	Rule    Rule // the zero Rule when none matched
	// Unlisted is set when Rule disallows the home page, which Slurp
	// reads all the same, without indexing or following it.
	Unlisted bool
	// Unfinished is set when the URL is allowed because matching it against
	// so many wildcards would take too long.
	Unfinished bool
}

// Match judges a path with its raw query, such as "/find?q=1".
// It allocates only to bring an oddly escaped path to the standard form, and
// to match a path against thousands of wildcards.
func (g Group) Match(path string) Verdict {
	if len(g.records) == 0 || path == "/robots.txt" {
		return Verdict{Allowed: true}
	}
	if path == "" {
		path = "/"
	}
	s := search{
		path:   escaperFor(g.reading.fold).escape(path[:min(len(path), MaxPath)]),
		cut:    len(path) > MaxPath,
		google: g.dialect == Google,
	}
	verdict := g.decide(s)
	switch {
	case verdict.Allowed:
	case g.dialect == Slurp && path == "/":
		verdict.Allowed, verdict.Unlisted = true, true
	case g.dialect == Baidu:
		s.inOrder = true
		if first := g.decide(s); first.Allowed {
			return first
		}
	}
	return verdict
}

// decide runs a search over the group's records.
func (g Group) decide(s search) Verdict {
	for _, rec := range g.records {
		rec.offer(&s)
	}
	switch {
	case s.unfinished():
		return Verdict{Allowed: true, Unfinished: true}
	case s.best == nil:
		return Verdict{Allowed: true}
	}
	return Verdict{Allowed: s.best.allow, Rule: g.reading.rule(s.best)}
}

// A Rule is an Allow or Disallow line.
type Rule struct {
	Line    int
	Allow   bool
	Pattern string // as written
}

// String returns the rule as a line of printable UTF-8, such as
// "Disallow: /private/". It is empty for the zero Rule.
func (r Rule) String() string {
	switch {
	case r.Line == 0:
		return ""
	case r.Allow:
		return "Allow: " + printable(r.Pattern)
	}
	return "Disallow: " + printable(r.Pattern)
}

// printable shortens s, and percent-escapes controls and legacy bytes.
func printable(s string) string {
	var b strings.Builder
	b.Grow(min(len(s), maxQuoted))
	for s != "" {
		if b.Len() >= maxQuoted {
			return b.String() + "…"
		}
		r, size := utf8.DecodeRuneInString(s)
		if r != utf8.RuneError && unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			for i := range size {
				writeEscaped(&b, s[i])
			}
		}
		s = s[size:]
	}
	return b.String()
}
