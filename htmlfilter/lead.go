package htmlfilter

import "strings"

// A bodyKind is what a body's first bytes say it is. PHP labels everything text/html.
type bodyKind uint8

const (
	bodyUnknown bodyKind = iota
	bodyMarkup           // a document or a fragment
	bodyText             // a fragment at most
	bodyJSON
)

const utf8BOM = "\xEF\xBB\xBF"

// phpNotices start what PHP prints ahead of a document when html_errors is off.
var phpNotices = [...]string{
	"Warning:", "Notice:", "Deprecated:", "Strict Standards:",
	"PHP Warning:", "PHP Notice:", "PHP Deprecated:", "PHP Strict Standards:",
}

// A lead watches the start of a body until its kind is known. It holds nothing
// back, since what it needs comes before the first "<".
type lead struct {
	kind bodyKind
	bom  bool
	word [len("PHP Strict Standards:")]byte
	n    int
}

func (l *lead) read(p []byte) {
	for _, c := range p {
		switch {
		case l.kind != bodyUnknown:
			return
		case l.n == 0 && isSpace(c):
		case l.n == 0 && c == '<':
			l.kind = bodyMarkup
		case l.n == 0 && (c == '{' || c == '['):
			l.kind = bodyJSON
		default:
			l.word[l.n] = c
			l.n++
			l.judgeWord()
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
