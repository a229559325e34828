package preview

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
)

const maxExcerpt = 40 // characters

// unseen are the elements whose content is neither markup nor the page's text.
var unseen = []atom.Atom{atom.Script, atom.Style, atom.Title, atom.Iframe, atom.Textarea}

// A survey is what a crawler that runs no scripts finds in some HTML.
type survey struct {
	links    int
	images   int
	letters  int // of the text that a reader sees
	flash    bool
	scripted bool
	metas    []metaTag
	comments []string
	words    []string // the first few
}

type metaTag struct{ name, content string }

// inspect uses the Tokenizer, since the parser gives up on the deep nesting of old pages.
func inspect(text string) survey {
	var s survey
	z := html.NewTokenizer(strings.NewReader(text))
	hidden := false // the next text is an element's raw content
	for z.Next() != html.ErrorToken {
		t := z.Token()
		switch t.Type {
		case html.TextToken:
			if !hidden {
				s.addText(t.Data)
			}
		case html.CommentToken:
			s.comments = append(s.comments, t.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			s.addTag(t)
		}
		hidden = t.Type == html.StartTagToken && slices.Contains(unseen, t.DataAtom)
		if !hidden {
			z.NextIsNotRawText() // noscript and noframes are written for just such a reader
		}
	}
	return s
}

func (s *survey) addText(text string) {
	for word := range strings.FieldsSeq(text) {
		if len(s.words) < maxExcerpt {
			s.words = append(s.words, word)
		}
		for _, r := range word {
			if unicode.IsLetter(r) {
				s.letters++
			}
		}
	}
}

func (s *survey) addTag(t html.Token) {
	switch t.DataAtom {
	case atom.A, atom.Area:
		s.addLink(attribute(t, "href"))
	case atom.Frame, atom.Iframe:
		s.addLink(attribute(t, "src"))
	case atom.Img:
		s.images++
	case atom.Script:
		s.scripted = true
	case atom.Meta:
		content := attribute(t, "content")
		s.metas = append(s.metas, metaTag{htmlfilter.MetaName(rawAttribute(t, "name")), content})
		if _, target, ok := strings.Cut(content, "="); ok && strings.EqualFold(attribute(t, "http-equiv"), "refresh") {
			s.addLink(target)
		}
	}
	for _, a := range t.Attr {
		value := strings.ToLower(a.Val)
		s.scripted = s.scripted || a.Key == "onclick" || a.Key == "onchange" || strings.HasPrefix(value, "javascript:")
		s.flash = s.flash || strings.Contains(value, ".swf") || strings.Contains(value, "shockwave-flash")
	}
}

func (s *survey) addLink(target string) {
	if target == "" || target[0] == '#' {
		return
	}
	// Only the scheme matters, and url.Parse rejects much of the rest that browsers forgive.
	if before, _, ok := strings.Cut(target, ":"); ok {
		if u, err := url.Parse(before + ":"); err == nil && u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
			return
		}
	}
	s.links++
}

func attribute(t html.Token, key string) string { return strings.TrimSpace(rawAttribute(t, key)) }

func rawAttribute(t html.Token, key string) string {
	for _, a := range t.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func (s survey) excerpt() string {
	text := strings.Join(s.words, " ")
	if runes := []rune(text); len(runes) > maxExcerpt {
		return strings.TrimSpace(string(runes[:maxExcerpt])) + "…"
	}
	return text
}
