// Package printable makes a client's text safe to show in a log, a header or a terminal.
package printable

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxExcerpt is how many bytes of a text an excerpt shows.
const maxExcerpt = 240

// Text returns s with a Go escape in place of whatever could move a terminal's cursor,
// reorder text or hide it. Letters of every script stay as they are.
func Text(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, needsEscape) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if needsEscape(r) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

func needsEscape(r rune) bool { return r == utf8.RuneError || !strconv.IsGraphic(r) }

// Excerpt is Text for the start of a text of any length. It keeps none of that text's memory alive.
func Excerpt(s string) string {
	if len(s) <= maxExcerpt {
		return strings.Clone(Text(s))
	}
	end := maxExcerpt
	for end > maxExcerpt-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return Text(s[:end]) + "..."
}

// URL percent-encodes the bytes that no browser sends as they are, and leaves the rest of a URL exact.
func URL(uri string) string {
	var b strings.Builder
	for _, c := range []byte(uri) {
		if c > ' ' && c <= '~' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}
