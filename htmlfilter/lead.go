package htmlfilter

import (
	"slices"
	"strings"
)

// A bodyKind is what a body's first bytes say it is. PHP labels everything text/html.
type bodyKind uint8

const (
	bodyUnknown bodyKind = iota
	bodyMarkup           // a document or a fragment
	bodyText             // a fragment, a script, or stray output ahead of a document
	bodyJSON
)

const utf8BOM = "\xEF\xBB\xBF"

// phpNotices start what PHP prints ahead of a document when html_errors is off.
var phpNotices = [...]string{
	"Warning:", "Notice:", "Deprecated:", "Strict Standards:",
	"PHP Warning:", "PHP Notice:", "PHP Deprecated:", "PHP Strict Standards:",
}

// jsonWords are the values that are neither quoted nor numbers. Python writes the last two.
var jsonWords = []string{"true", "false", "null", "NaN", "Infinity"}

// A lead watches the start of a body until its kind is known. It holds nothing
// back, since the first "<" settles the kind at the latest.
type lead struct {
	kind bodyKind
	bom  bool
	word [len("PHP Strict Standards:")]byte
	n    int

	// The rest follows a body that starts with "{" or "[".
	bracketed bool
	depth     int
	sawString bool // since depth was last 0
	inString  bool
	escaped   bool
}

func (l *lead) read(p []byte) {
	for _, c := range p {
		switch {
		case l.kind != bodyUnknown:
			return
		case l.bracketed || l.n == 0 && (c == '{' || c == '['):
			l.bracketed = true
			l.followJSON(c)
		case l.n == 0 && isSpace(c):
		case l.n == 0 && c == '<':
			l.kind = bodyMarkup
		default:
			l.word[l.n] = c
			l.n++
			l.judgeWord()
		}
	}
}

// isJSON reports whether all that has been read starts as JSON does.
func (l *lead) isJSON() bool { return l.kind == bodyJSON || l.kind == bodyUnknown && l.bracketed }

// followJSON tells JSON from text such as "[debug] …" or "[12:00:01] …".
// After the first string it forgives errors, as hand-built JSON is full of them.
// Several values may follow one another, as in a stream of JSON lines.
func (l *lead) followJSON(c byte) {
	switch {
	case c == '<' && l.sawString:
		l.kind = bodyJSON
	case l.inString:
		l.inString, l.escaped = l.escaped || c != '"', !l.escaped && c == '\\'
	case c == '{' || c == '[':
		l.depth, l.n = l.depth+1, 0
	case isSpace(c):
		l.n = 0
	case l.depth == 0:
		l.kind = bodyText
	case c == '}' || c == ']':
		l.depth, l.n = l.depth-1, 0
		l.sawString = l.sawString && l.depth > 0
	case c == '"':
		l.inString, l.sawString = true, true
	case l.sawString:
	case c == ',' || l.n == 0 && strings.IndexByte("0123456789+-.eE", c) >= 0:
		l.n = 0
	default:
		l.word[l.n] = c
		l.n++
		if !slices.ContainsFunc(jsonWords, func(word string) bool { return strings.HasPrefix(word, string(l.word[:l.n])) }) {
			l.kind = bodyText
		}
	}
}

func (l *lead) judgeWord() {
	word := string(l.word[:l.n])
	if word == utf8BOM { // each file that PHP includes may bring one
		l.bom, l.n = true, 0
	}
	if strings.HasPrefix(utf8BOM, word) {
		return
	}
	for _, notice := range phpNotices {
		if word == notice {
			l.kind = bodyMarkup
		}
		if strings.HasPrefix(notice, word) {
			return
		}
	}
	l.kind = bodyText
}
