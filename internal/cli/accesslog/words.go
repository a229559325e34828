package accesslog

import (
	"strconv"
	"strings"
)

// A field is one word of a record, or one text in quotation marks or brackets.
type field struct {
	text string
	key  string // the name in key=value, in lower case and with _ for -
	mark byte   // the opening quotation mark or bracket, or 0
}

func (f field) quoted() bool { return f.mark == '"' }

const blanks, digits = " \t", "0123456789"

// maxFields is more than any log format has before the last field that is read.
const maxFields = 64

// splitFields appends a record's fields to list. It reports false if the line
// ends inside quotation marks.
func splitFields(list []field, line string) ([]field, bool) {
	for len(list) < maxFields {
		line = strings.TrimLeft(line, blanks)
		if line == "" {
			break
		}
		if text, rest, ok := cutBracketed(line); ok {
			list, line = append(list, field{text: text, mark: line[0]}), rest
			continue
		}
		var f field
		end := indexOrEnd(line, blanks+`="`)
		if end < len(line) && line[end] == '=' {
			f.key, line = strings.ReplaceAll(strings.ToLower(line[:end]), "-", "_"), line[end+1:]
		}
		if strings.HasPrefix(line, `"`) {
			if end = closingQuote(line); end < 0 {
				return list, false
			}
			f.text, f.mark, line = line[1:end], '"', line[end+1:]
		} else {
			end = indexOrEnd(line, blanks)
			f.text, line = line[:end], line[end:]
		}
		list = append(list, f)
	}
	return list, true
}

// indexOrEnd returns the index of the first of chars in s, or else the length of s.
func indexOrEnd(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}

// closingQuote returns the index of the mark that closes the one at s[0], or -1.
func closingQuote(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return -1
}

// cutBracketed reads "[text]" or "(text)" at the start of s, if a blank or the
// end follows. So it leaves "[2001:db8::1]:443" alone.
func cutBracketed(s string) (text, rest string, ok bool) {
	var end int
	switch {
	case strings.HasPrefix(s, "["):
		end = strings.IndexByte(s, ']')
	case strings.HasPrefix(s, "("):
		end = strings.IndexByte(s, ')')
	}
	if end <= 0 || end+1 < len(s) && s[end+1] > ' ' || strings.Contains(s[:end], `"`) {
		return "", "", false
	}
	return s[1:end], s[end+1:], true
}

// cutWord skips spaces, and cuts s at the next one.
func cutWord(s string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimLeft(s, " "), " ")
	return word, rest
}

// hasShape reports whether s starts like shape, in which 0 stands for any digit.
func hasShape(s, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s[i] != shape[i] && (shape[i] != '0' || !isDigit(s[i])) {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, digits) == "" }

// undash returns "" for the dash that stands for no value.
func undash(s string) string {
	if s == "-" {
		return ""
	}
	return s
}

// unescape undoes \xNN, which Apache and nginx write, and Apache's \", \\ and \t.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		c, rest := s[0], s[1:]
		if c == '\\' {
			if r, multibyte, tail, err := strconv.UnquoteChar(s, '"'); err == nil && !multibyte {
				c, rest = byte(r), tail
			}
		}
		out, s = append(out, c), rest
	}
	return string(out)
}
