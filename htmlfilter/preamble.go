package htmlfilter

import "strings"

// A preamble follows a body that starts with text. The text may be stray output
// ahead of a document, or the body may be a script that only quotes markup. A
// script can hold markup only in a string or a comment, so the preamble follows
// those, and brackets for the strings that it loses track of. When it errs, it
// takes a document for a script, which costs a tag and damages nothing.
type preamble struct {
	// These describe the latest "<".
	startsLine bool
	isQuoted   bool

	midLine  bool
	last     [2]byte
	escaped  bool
	brackets int
	open     byte // a quote, '/' for a line comment, '*' for a block comment, or 0
}

func (t *preamble) read(p []byte) {
	for _, c := range p {
		switch c {
		case '<':
			t.startsLine, t.isQuoted = !t.midLine, t.open != 0 || t.brackets > 0
		case '(', '[', '{':
			t.brackets++
		case ')', ']', '}':
			t.brackets = max(0, t.brackets-1)
		}
		t.followQuotes(c)
		isBlank := isSpace(c) || strings.IndexByte(utf8BOM, c) >= 0
		t.midLine = !endsLine(c) && (t.midLine || !isBlank)
		t.last = [2]byte{t.last[1], c}
	}
}

func (t *preamble) followQuotes(c byte) {
	switch {
	case t.escaped:
		t.escaped = c == '\r' // a backslash carries a string over both bytes of CRLF
	case t.open == '*':
		if c == '/' && t.last[1] == '*' {
			t.open = 0
		}
	case t.open == '/':
		if endsLine(c) {
			t.open = 0
		}
	case t.open != 0:
		// In prose an apostrophe is never closed, so the line's end closes it.
		if t.escaped = c == '\\'; c == t.open || t.open == '\'' && endsLine(c) {
			t.open = 0
		}
	case c == '"' || c == '\'' || c == '`':
		t.open = c
	case (c == '/' || c == '*') && t.last[1] == '/':
		// Neither "http://" nor "*/*" opens a comment.
		if before := t.last[0]; before <= ' ' || strings.IndexByte(";{}"+utf8BOM, before) >= 0 {
			t.open = c
		}
	}
}

func endsLine(c byte) bool { return c == '\n' || c == '\r' }
