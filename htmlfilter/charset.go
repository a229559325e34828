package htmlfilter

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// A charset is a lower-case label, such as "windows-1251". Empty is unknown.
type charset string

const charsetUTF8 charset = "utf-8"

func parseCharset(label string) charset {
	return charset(lowerString(strings.Trim(label, spaces+`"'`)))
}

// charsetAfter finds key=label in a Content-Type or an XML declaration.
func charsetAfter(key, text string) charset {
	_, rest, _ := strings.Cut(lowerString(text), key)
	rest, ok := strings.CutPrefix(strings.TrimLeft(rest, spaces), "=")
	if !ok {
		return ""
	}
	rest = strings.TrimLeft(rest, spaces+`"'`)
	return charset(rest[:seek(rest, 0, spaces+`"';?`)])
}

// unscannable reports whether a byte such as "<" can be part of another
// character, so that markup cannot be found without decoding.
func (c charset) unscannable() bool {
	return strings.HasPrefix(string(c), "iso-2022-") || strings.HasPrefix(string(c), "csiso2022") || strings.HasPrefix(string(c), "hz-gb-2312")
}

// utf16Order reports whether a body that starts with the bytes a and b is
// UTF-16, and in which byte order. A byte order mark outranks the label.
func (c charset) utf16Order(a, b byte) (bigEndian, ok bool) {
	switch {
	case a == 0xFE && b == 0xFF:
		return true, true
	case a == 0xFF && b == 0xFE:
		return false, true
	case a == utf8BOM[0] && b == utf8BOM[1] || !c.isUTF16():
		return false, false
	case (a == 0) != (b == 0): // an ASCII character shows the order better than a label
		return a == 0, true
	}
	return c == "utf-16be" || c == "unicodefffe", true
}

func (c charset) isUTF16() bool {
	return slices.Contains([]charset{"utf-16", "utf-16le", "utf-16be", "unicode", "csunicode", "unicodefeff", "unicodefffe", "ucs-2", "iso-10646-ucs-2"}, c)
}

// toUTF8 returns p decoded, or as it is when the charset is unknown.
func (c charset) toUTF8(p []byte) []byte {
	if c == charsetUTF8 || isASCII(p) {
		return p
	}
	enc, err := htmlindex.Get(string(c))
	if err != nil {
		return p
	}
	decoded, err := enc.NewDecoder().Bytes(p)
	if err != nil {
		return p
	}
	return decoded
}
