// Package matcher reads robots.txt and says whether a crawler may fetch a URL.
//
// It follows RFC 9309, reads files as people really save them, and knows the
// dialects of the crawlers that depart from the standard. A file is parsed
// once; every verdict names the line that decided it.
package matcher

import (
	"bytes"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is how much of a file is read, as UTF-8 (RFC 9309, section 2.5).
const MaxSize = 500 << 10

// Rules is a parsed robots.txt. It is immutable and safe for concurrent use.
type Rules struct {
	text      string
	truncated bool
	standard  *reading

	// These are worked out when they are first needed.
	classic, yandex, seznam func() *reading
	folded                  func() *Rules
}

// Parse reads a robots.txt in UTF-8, in a legacy charset, or in UTF-16 with a
// byte order mark. It never fails: see Diagnostics for the lines that it could
// not use. An empty file allows everything.
func Parse(data []byte) *Rules {
	if len(data) > 0 && data[0] >= 0xEF { // as every byte order mark starts
		// A UTF-16 decoder replaces what it cannot read, so there is no error.
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data[:min(len(data), 2*MaxSize+8)])
	}
	// Google also skips what an editor left of a UTF-8 mark.
	if rest, ok := bytes.CutPrefix(data, []byte{0xEF}); ok {
		data = bytes.TrimPrefix(rest, []byte{0xBB})
	}
	truncated := len(data) > MaxSize
	if truncated {
		data = data[:bytes.LastIndexAny(data[:MaxSize], "\r\n")+1]
	}
	return newRules(string(data), truncated, false)
}

func newRules(text string, truncated, fold bool) *Rules {
	r := &Rules{text: text, truncated: truncated}
	r.standard = read(r.Records(), false, fold)
	r.classic = sync.OnceValue(func() *reading { return read(divide(r.Lines(), Classic), true, fold) })
	r.yandex = sync.OnceValue(func() *reading { return r.divideFurther(Yandex) })
	r.seznam = sync.OnceValue(func() *reading { return r.divideFurther(Seznam) })
	r.folded = sync.OnceValue(func() *Rules { return newRules(text, truncated, true) })
	return r
}

// divideFurther reads the file in a dialect that differs from the standard only
// by ending more records. In most files it ends no more, and the reading is shared.
func (r *Rules) divideFurther(d Dialect) *reading {
	records := divide(r.Lines(), d)
	if len(records) == r.standard.records {
		return r.standard
	}
	return read(records, false, r.standard.fold)
}

// IgnoringCase returns the same rules for a server whose paths ignore ASCII case.
func (r *Rules) IgnoringCase() *Rules { return r.folded() }

// Len returns the number of Allow and Disallow rules that can match.
func (r *Rules) Len() int { return r.standard.rules }

// IsHTML reports whether the file is a web page with no rules, as sites that
// answer every URL with 200 send.
func (r *Rules) IsHTML() bool { return r.Len() == 0 && strings.HasPrefix(trim(r.text), "<") }

// Sitemaps returns the values of the Sitemap lines.
func (r *Rules) Sitemaps() []string {
	var urls []string
	for l := range r.Lines() {
		if l.Key == Sitemap && l.Value != "" {
			urls = append(urls, strings.Clone(l.Value))
		}
	}
	return urls
}

// For returns the group that binds the agent: the records for its name, else
// for its alias, else for its first fallback that has any, else for *.
// It does not allocate.
func (r *Rules) For(a Agent) Group {
	rd := r.standard
	switch a.Dialect {
	case Classic:
		rd = r.classic()
	case Yandex:
		rd = r.yandex()
	case Seznam:
		rd = r.seznam()
	}
	g := Group{reading: rd, dialect: a.Dialect}
	found := func(name string) bool {
		if g.records = rd.named(name, &a); len(g.records) > 0 {
			g.name = name
		}
		return g.name != ""
	}
	if found(a.Name) || found(a.Alias) {
		return g
	}
	for _, name := range a.Fallbacks {
		if found(name) {
			return g
		}
	}
	if !a.IgnoresStar {
		found(star)
	}
	return g
}
