package matcher

import "strings"

// A Pattern is a path pattern in robots.txt syntax: a prefix in which
// * stands for any text and a final $ for the end of the URL.
type Pattern struct {
	prefix   string // the text before the first *
	rest     string // from the first * on
	anchored bool
	fold     bool
}

// NewPattern compiles a pattern, and reports whether it can match anything:
// crawlers ignore one that starts with neither / nor *.
func NewPattern(s string, ignoreCase bool) (Pattern, bool) {
	if s == "" || s[0] != '/' && s[0] != '*' {
		return Pattern{}, false
	}
	p := Pattern{fold: ignoreCase}
	e := escaperFor(ignoreCase)
	s, p.anchored = strings.CutSuffix(s, "$")
	i := strings.IndexByte(s, '*')
	if i < 0 {
		p.prefix = e.escape(s)
		return p, true
	}
	p.prefix, p.rest = e.escape(s[:i]), s[i:]
	for part := range strings.SplitSeq(p.rest, star) {
		if e.unchanged(part) < len(part) {
			p.rest = escapeParts(e, p.rest)
			break
		}
	}
	return p, true
}

func escapeParts(e *escaper, s string) string {
	parts := strings.Split(s, star)
	for i, part := range parts {
		parts[i] = e.escape(part)
	}
	return strings.Join(parts, star)
}

func escaperFor(ignoreCase bool) *escaper {
	if ignoreCase {
		return foldCase
	}
	return keepCase
}

// Match reports whether the pattern matches a path with its raw query.
func (p Pattern) Match(path string) bool {
	tail, ok := strings.CutPrefix(escaperFor(p.fold).escape(path), p.prefix)
	return ok && p.matchTail(tail)
}

// matchTail matches what follows the prefix. Taking each literal part at its
// first occurrence leaves the most text for the next, so it never backtracks.
func (p *Pattern) matchTail(tail string) bool {
	if p.rest == "" {
		return !p.anchored || tail == ""
	}
	for rest := p.rest[1:]; ; {
		part, after, more := strings.Cut(rest, star)
		if !more && p.anchored {
			return strings.HasSuffix(tail, part)
		}
		i := strings.Index(tail, part)
		if i < 0 || !more {
			return i >= 0
		}
		tail, rest = tail[i+len(part):], after
	}
}

// length is what "the longest pattern wins" compares.
func (p *Pattern) length() int {
	n := len(p.prefix) + len(p.rest)
	if p.anchored {
		n++
	}
	return n
}
