package preview

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
)

// A Region is a part of the page that is removed, markers included.
type Region struct {
	Family    string `json:"family"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Size      int64  `json:"size"`
	Unclosed  bool   `json:"unclosed"`
	Excerpt   string `json:"excerpt"` // the start of its text
}

// A decoder turns part of a page into UTF-8.
type decoder func([]byte) string

func decoderFor(page Page) decoder {
	enc, _, _ := charset.DetermineEncoding(page.Body, page.ContentType)
	return func(p []byte) string {
		// These decoders replace what they cannot read, so there is no error.
		text, _ := enc.NewDecoder().Bytes(p)
		return string(text)
	}
}

// Text returns the rewritten page as UTF-8.
func (r *Report) Text(page Page) string { return decoderFor(page)(r.Body) }

// locate turns byte offsets into lines. It counts in decoded text, because in
// UTF-16 a line feed's byte may be half of another character.
func locate(found []htmlfilter.Region, body []byte, decode decoder) []Region {
	slices.SortStableFunc(found, func(a, b htmlfilter.Region) int { return cmp.Compare(a.Start, b.Start) })
	regions := make([]Region, len(found))
	line, counted := 1, int64(0)
	for i, f := range found {
		line, counted = line+lineEnds(decode(body[counted:f.Start])), f.Start
		text := decode(body[f.Start:f.End])
		regions[i] = Region{
			Family: f.Family, StartLine: line, EndLine: line + lineEnds(strings.TrimRight(text, "\r\n")),
			Size: f.End - f.Start, Unclosed: f.Unclosed, Excerpt: inspect(text).excerpt(),
		}
	}
	return regions
}

func lineEnds(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}
