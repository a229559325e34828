package matcher

import "strings"

// A Pattern is a path pattern in robots.txt syntax: a prefix in which
// * stands for any text and a final $ for the end of the URL.
type Pattern struct {
	text string // escaped, so that each * and $ in it is a special character
	fold bool
}

// NewPattern compiles a pattern, and reports whether it can match anything:
// crawlers ignore one that starts with neither / nor *.
func NewPattern(s string, ignoreCase bool) (Pattern, bool) {
	if s == "" || s[0] != '/' && s[0] != '*' {
		return Pattern{}, false
	}
	e := escaperFor(ignoreCase)
	body := strings.TrimSuffix(s, "$")
	parts := strings.Split(body, star)
	for i, part := range parts {
		parts[i] = e.escape(part)
	}
	// A pattern that needs no escaping stays a slice of the file, and takes no memory.
	if escaped := strings.Join(parts, star); escaped != body {
		s = escaped + s[len(body):]
	}
	return Pattern{s, ignoreCase}, true
}

func escaperFor(ignoreCase bool) *escaper {
	if ignoreCase {
		return foldCase
	}
	return keepCase
}

// Match reports whether the pattern matches a path with its raw query.
func (p Pattern) Match(path string) bool {
	n := prefixLength(p.text)
	tail, ok := strings.CutPrefix(escaperFor(p.fold).escape(path), p.text[:n])
	if ok {
		ok, _ = matchTail(p.text[n:], tail)
	}
	return ok
}

// prefixLength returns how many bytes of a pattern come before its first * or its $.
func prefixLength(pattern string) int {
	if i := strings.IndexAny(pattern, "*$"); i >= 0 {
		return i
	}
	return len(pattern)
}

// partCost is the work of starting to look for a literal part, in bytes searched.
const partCost = 16

// matchTail matches what follows a pattern's prefix against what follows it in
// the path, and says how much work that was. Taking each literal part at its
// first occurrence leaves the most text for the next, so it never backtracks.
func matchTail(rest, tail string) (matched bool, work int) {
	rest, anchored := strings.CutSuffix(rest, "$")
	if rest == "" {
		return !anchored || tail == "", 0
	}
	for rest = rest[1:]; ; {
		part, after, more := strings.Cut(rest, star)
		work += partCost
		if !more && anchored {
			return strings.HasSuffix(tail, part), work
		}
		i := strings.Index(tail, part)
		if i < 0 {
			return false, work + len(tail)
		}
		if work += i; !more {
			return true, work
		}
		tail, rest = tail[i+len(part):], after
	}
}
