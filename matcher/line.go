package matcher

import (
	"iter"
	"regexp"
	"strings"
)

// A Key is the kind of a line.
type Key uint8

// The kinds of line.
const (
	Unknown Key = iota // text that is none of the others
	Blank
	Comment
	UserAgent
	Allow
	Disallow
	CrawlDelay
	Sitemap
)

// spellings lists each key's proper form first, then the misspellings that
// Google's parser accepts. Like that parser, we match the start of the key.
var spellings = []struct {
	text string
	key  Key
}{
	{"Disallow", Disallow},
	{"Allow", Allow},
	{"User-agent", UserAgent},
	{"Crawl-delay", CrawlDelay},
	{"Sitemap", Sitemap},
	{"useragent", UserAgent},
	{"user agent", UserAgent},
	{"dissallow", Disallow},
	{"dissalow", Disallow},
	{"disalow", Disallow},
	{"diasllow", Disallow},
	{"disallaw", Disallow},
	{"site-map", Sitemap},
}

// coinedRule matches a vendor's key that starts like a rule's, such as DisallowAITraining.
var coinedRule = regexp.MustCompile(`^([Dd]isallow|[Aa]llow)[A-Z_-][\w-]+$`)

// A Line is one line of the file.
type Line struct {
	Number int    // from 1
	Text   string // as written, without its line end
	Key    Key
	Value  string // without its comment or the white space around it

	field    string // the key as written
	hasColon bool
}

// IsRule reports whether l is an Allow or a Disallow line.
func (l Line) IsRule() bool { return l.Key == Allow || l.Key == Disallow }

// Lines returns the lines that were read, in order.
func (r *Rules) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for n, rest := 1, r.text; rest != ""; n++ {
			var text string
			text, rest = cutLine(rest)
			if !yield(readLine(n, text)) {
				return
			}
		}
	}
}

// cutLine splits s at its first LF, CR or CRLF.
func cutLine(s string) (line, rest string) {
	i := strings.IndexAny(s, "\r\n")
	if i < 0 {
		return s, ""
	}
	return s[:i], strings.TrimPrefix(strings.TrimPrefix(s[i:], "\r"), "\n")
}

func readLine(number int, text string) Line {
	l := Line{Number: number, Text: text}
	s, _, commented := strings.Cut(text, "#")
	if s = trim(s); s == "" {
		l.Key = Blank
		if commented {
			l.Key = Comment
		}
		return l
	}
	field, value, hasColon := strings.Cut(s, ":")
	if !hasColon {
		// Only two words can stand for "key: value"; more are prose.
		i := strings.IndexAny(s, " \t")
		if i < 0 || strings.ContainsAny(trim(s[i:]), " \t") {
			return l
		}
		field, value = s[:i], s[i:]
	}
	l.field, l.Value, l.hasColon = trim(field), trim(value), hasColon
	for _, sp := range spellings {
		if len(l.field) >= len(sp.text) && strings.EqualFold(l.field[:len(sp.text)], sp.text) {
			l.Key = sp.key
			break
		}
	}
	// Most crawlers skip such a key, so it closes nothing. What it opens stays open, since Google reads it so.
	if l.Key == Disallow && len(l.field) > len("Disallow") && coinedRule.MatchString(l.field) {
		l.Key = Unknown
	}
	return l
}

const spaces = " \t\n\v\f\r"

// trim removes ASCII white space only. Unicode's would take bytes
// that crawlers keep.
func trim(s string) string { return strings.Trim(s, spaces) }
