package matcher

import "strings"

const star = "*"

// Names reports whether l is a User-agent line for the agent's own name,
// as opposed to one of its fallbacks or *.
func (l Line) Names(a Agent) bool {
	if l.Key != UserAgent || a.Name == "" {
		return false
	}
	name := string(appendLower(nil, a.Name))
	whole, word := namesIn(l.Value)
	return name == whole || name == word || a.Dialect == Slurp && strings.Contains(whole, name)
}

// namesIn returns the two names that a User-agent value stands for, in lower
// case: all of it up to any version, and its first word. Either may be empty.
func namesIn(value string) (whole, word string) {
	if value == star || strings.HasPrefix(value, star) && isSpace(value[1]) {
		return star, star
	}
	whole, _, _ = strings.Cut(value, "/")
	whole = string(appendLower(nil, strings.TrimRight(whole, "* \t")))
	end := 0
	for end < len(whole) && isUnreserved(whole[end]) {
		end++
	}
	return whole, strings.TrimRight(whole[:end], ".")
}

// appendLower folds ASCII only, which leaves legacy charsets intact.
func appendLower(dst []byte, s string) []byte {
	for i := range len(s) {
		dst = append(dst, lower(s[i]))
	}
	return dst
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
