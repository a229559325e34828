package htmlfilter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A Family is a named set of markers that start and stop regions.
// The zero Family marks nothing.
type Family struct {
	name          string
	starts, stops []string // comment texts, as appendMarkerText spells them
	element       bool     // <noindex> and </noindex> are markers too
	nonASCII      bool     // comments must be decoded to be compared
}

var families = []Family{
	{name: "gooru", starts: []string{"goorunoindexstart"}, stops: []string{"goorunoindexstop"}},
	{name: "yandex", starts: []string{"noindex"}, stops: []string{"/noindex"}, element: true},
	{name: "googleoff", starts: []string{"googleoff:index", "googleoff:all"}, stops: []string{"googleon:index", "googleon:all"}},
	{name: "htdig", starts: []string{"htdig_noindex"}, stops: []string{"/htdig_noindex"}},
	{name: "mnogosearch", starts: []string{"udmcomment"}, stops: []string{"/udmcomment"}},
	{name: "sphider", starts: []string{"sphider_noindex"}, stops: []string{"/sphider_noindex"}},
	{name: "zoom", starts: []string{"zoomstop"}, stops: []string{"zoomrestart"}},
	{name: "freefind", starts: []string{"freefind begin no index"}, stops: []string{"freefind end no index"}},
}

// Name returns the family's name, or for one made by [Between], its two markers.
func (f Family) Name() string { return f.name }

// ParseFamilies returns the named families, each once: gooru, yandex,
// googleoff, htdig, mnogosearch, sphider, zoom, freefind, or all.
// Letter case does not matter.
func ParseFamilies(names ...string) ([]Family, error) {
	var found []Family
	for _, name := range names {
		if !slices.Contains(familyNames(), lowerString(name)) {
			return nil, suggest.Unknown("marker family", name, familyNames())
		}
		for _, f := range families {
			named := equalFold(name, f.name) || equalFold(name, "all")
			if named && !slices.ContainsFunc(found, func(g Family) bool { return g.name == f.name }) {
				found = append(found, f)
			}
		}
	}
	return found, nil
}

func familyNames() []string {
	var names []string
	for _, f := range families {
		names = append(names, f.name)
	}
	return append(names, "all")
}

// Between returns the family whose markers are the two comments, given with or
// without their "<!--" and "-->".
func Between(start, stop string) (Family, error) {
	start, stop = uncomment(start), uncomment(stop)
	from, err := parseMarker(start)
	if err != nil {
		return Family{}, fmt.Errorf("start marker %q %w", start, err)
	}
	to, err := parseMarker(stop)
	if err != nil {
		return Family{}, fmt.Errorf("stop marker %q %w", stop, err)
	}
	if from == to {
		return Family{}, fmt.Errorf("start and stop markers are both %q; they must differ by more than case and spacing", start)
	}
	return Family{
		name:     fmt.Sprintf("between <!--%s--> and <!--%s-->", start, stop),
		starts:   []string{from},
		stops:    []string{to},
		nonASCII: !isASCII(from + to),
	}, nil
}

func uncomment(text string) string {
	text = strings.TrimPrefix(strings.Trim(text, spaces), "<!--")
	return strings.Trim(strings.TrimSuffix(text, "-->"), spaces)
}

func parseMarker(text string) (string, error) {
	const maxText = maxComment - len("<!--  -->")
	// The Tokenizer decodes character references in a page's comments.
	marker := appendMarkerText(nil, []byte(html.UnescapeString(text)))
	switch {
	case len(marker) == 0:
		return "", errors.New("is empty; give the text of a comment")
	case len(text) > maxText:
		return "", fmt.Errorf("is longer than %d bytes", maxText)
	case strings.Contains(text, "-->") || strings.Contains(text, "--!>"):
		return "", errors.New("holds the end of a comment; give the text of one comment")
	case strings.Contains(text, "\x00"):
		return "", errors.New("holds a NUL byte")
	}
	return string(marker), nil
}

// appendMarkerText appends the spelling by which comments are compared: lower
// case, with single spaces between words and none around a colon.
func appendMarkerText(dst, text []byte) []byte {
	last, gap := byte(':'), false
	for _, c := range text {
		if isSpace(c) {
			gap = true
			continue
		}
		if gap && c != ':' && last != ':' {
			dst = append(dst, ' ')
		}
		dst = append(dst, lower(c))
		last, gap = c, false
	}
	return dst
}

// A marker is a token that may start or stop regions.
type marker struct {
	comment []byte // a comment's text, as appendMarkerText spells it
	tag     tag    // or a noindex tag
}

// toggles reports whether m stops the family's region, if one is open, or else starts one.
func (f *Family) toggles(m marker, open bool) bool {
	if m.tag.name() == "noindex" {
		return f.element && m.tag.closing == open
	}
	texts := f.starts
	if open {
		texts = f.stops
	}
	return slices.ContainsFunc(texts, func(text string) bool { return text == string(m.comment) })
}
