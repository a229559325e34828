package htmlfilter

import (
	"strings"
	"unicode/utf8"
)

// Pages come in any charset, so case and white space are ASCII's alone. The
// strings package would take their bytes for UTF-8, and damage them.

const spaces = " \t\n\f\r"

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f')
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isASCII[T string | []byte](s T) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}

func lowerString(s string) string {
	b := []byte(s)
	for i, c := range b {
		b[i] = lower(c)
	}
	return string(b)
}

func equalFold[T string | []byte](s T, word string) bool {
	if len(s) != len(word) {
		return false
	}
	for i := range len(s) {
		if lower(s[i]) != lower(word[i]) {
			return false
		}
	}
	return true
}

func containsFold(p []byte, word string) bool {
	first := lower(word[0])
	for i := 0; i+len(word) <= len(p); i++ {
		if lower(p[i]) == first && equalFold(p[i:i+len(word)], word) {
			return true
		}
	}
	return false
}

// skip returns the index of the first byte of s, from i on, that is not in set.
func skip[T string | []byte](s T, i int, set string) int {
	for i < len(s) && strings.IndexByte(set, s[i]) >= 0 {
		i++
	}
	return i
}

// seek returns the index of the first byte of s, from i on, that is in set.
// Like skip, it returns len(s) when there is none.
func seek[T string | []byte](s T, i int, set string) int {
	for i < len(s) && strings.IndexByte(set, s[i]) < 0 {
		i++
	}
	return i
}
