package replay

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxExcerpt is how many bytes of a header, path or rule a Summary quotes.
const maxExcerpt = 240

// printable returns a copy of s in which whatever could move a terminal's
// cursor, reorder text or hide is written as a Go escape.
func printable(s string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r != utf8.RuneError && strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}

// excerpt is printable for text of any length.
func excerpt(s string) string {
	if len(s) <= maxExcerpt {
		return printable(s)
	}
	end := maxExcerpt
	for end > maxExcerpt-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return printable(s[:end]) + "..."
}

// snippet copies the start of a text from a log: one byte more than an excerpt shows.
func snippet(text string) string { return strings.Clone(text[:min(len(text), maxExcerpt+1)]) }

// pathExcerpt uses percent escapes, so that the path can be given to explain.
func pathExcerpt(uri string) string {
	var b strings.Builder
	for _, c := range []byte(uri[:min(len(uri), maxExcerpt+1)]) {
		if c > ' ' && c <= '~' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return excerpt(b.String())
}
