package matcher

import (
	"strconv"
	"strings"
)

const upperHex = "0123456789ABCDEF"

// An escaper brings patterns and URLs to the one form in which RFC 9309,
// section 2.2.2, compares them. It marks the bytes that stay as they are.
type escaper struct {
	plain [256]bool
	fold  bool
}

var (
	keepCase = newEscaper(false)
	foldCase = newEscaper(true)
)

func newEscaper(fold bool) *escaper {
	e := &escaper{fold: fold}
	for c := byte('!'); c <= '~'; c++ {
		e.plain[c] = c != '%' && c != '*' && c != '$' && (!fold || lower(c) == c)
	}
	return e
}

// escape returns the literal text s with unreserved characters decoded, other
// escapes in upper case, and spaces, non-ASCII bytes, * and $ escaped.
// It allocates only when that changes s.
func (e *escaper) escape(s string) string {
	i := e.unchanged(s)
	if i == len(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s) + 16)
	b.WriteString(s[:i])
	for ; i < len(s); i++ {
		c, escaped := unescapeAt(s, i)
		if escaped {
			i += 2
		}
		if e.fold {
			c = lower(c)
		}
		if isUnreserved(c) || !escaped && (e.plain[c] || c == '%') {
			b.WriteByte(c)
		} else {
			writeEscaped(&b, c)
		}
	}
	return b.String()
}

// unchanged returns the length of the part of s that is in form already.
func (e *escaper) unchanged(s string) int {
	for i := 0; i < len(s); i++ {
		if e.plain[s[i]] {
			continue
		}
		c, escaped := unescapeAt(s, i)
		if !escaped || isUnreserved(c) || s[i+1] != upperHex[c>>4] || s[i+2] != upperHex[c&15] {
			return i
		}
		i += 2
	}
	return len(s)
}

// unescapeAt returns the byte that s holds at i, and whether it is written %XX.
func unescapeAt(s string, i int) (c byte, escaped bool) {
	if s[i] == '%' && i+2 < len(s) && isHex(s[i+1]) && isHex(s[i+2]) {
		n, _ := strconv.ParseUint(s[i+1:i+3], 16, 8)
		return byte(n), true
	}
	return s[i], false
}

func writeEscaped(b *strings.Builder, c byte) {
	b.Write([]byte{'%', upperHex[c>>4], upperHex[c&15]})
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= lower(c) && lower(c) <= 'f' }

func isUnreserved(c byte) bool {
	return 'a' <= lower(c) && lower(c) <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}
