package htmlfilter

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// A span is a token other than text.
type span struct{ start, end int64 }

func scannerSpans(page string, chunk int) []span {
	spans, _ := scanSpans(page, chunk, true)
	return spans
}

// scanSpans returns all that the scanner reports, and those that a body needs.
func scanSpans(page string, chunk int, verbose bool) (spans, needed []span) {
	s := scanner{verbose: verbose}
	for p := range slices.Chunk([]byte(page), chunk) {
		for len(p) > 0 {
			n, ev := s.next(p)
			if p = p[n:]; ev >= sawTag {
				spans = append(spans, span{s.start, s.pos})
			}
			if ev > sawTag || ev == sawTag && slices.Contains(bodyElements, s.tag.name()) {
				needed = append(needed, span{s.start, s.pos})
			}
		}
	}
	return spans, needed
}

// strayInEscapedScript matches where the Tokenizer, against the standard,
// forgets that a script is escaped.
var strayInEscapedScript = regexp.MustCompile(`(?s)<!--.*<([^/a-zA-Z].*)?(?i:<script)`)

// tokenizerSpans is the oracle, corrected for noscript and SVG. It cannot be
// corrected for escaped scripts, so with one of those it is not sure.
func tokenizerSpans(page string) (spans []span, sure bool) {
	// The padding tells a token that the page ends from one that merely runs out.
	z := html.NewTokenizer(strings.NewReader(page + "\x00"))
	var pos int64
	foreign, inScript := 0, false
	for {
		kind := z.Next()
		token := span{pos, pos + int64(len(z.Raw()))}
		pos = token.end
		if kind == html.TextToken && inScript && strayInEscapedScript.Match(z.Raw()) {
			return spans, false
		}
		if kind == html.ErrorToken || pos > int64(len(page)) {
			return spans, true
		}
		if kind != html.TextToken {
			spans = append(spans, token)
		}
		rawName, _ := z.TagName()
		name := string(rawName)
		inScript = name == "script" && kind != html.EndTagToken
		switch isForeign := name == "svg" || name == "math"; {
		case isForeign && kind == html.StartTagToken:
			foreign++
		case isForeign && kind == html.EndTagToken:
			foreign = max(0, foreign-1)
		case name == "noscript", foreign > 0 && (name == "title" || kind == html.SelfClosingTagToken):
			z.NextIsNotRawText()
		}
	}
}

func checkBoundaries(t *testing.T, page string) {
	t.Helper()
	want, sure := tokenizerSpans(page)
	for _, chunk := range []int{1, 7, len(page) + 1} {
		got, needed := scanSpans(page, chunk, true)
		if _, skimmed := scanSpans(page, chunk, false); !slices.Equal(skimmed, needed) {
			t.Fatalf("in chunks of %d: %.300q\nskimming %v\n reading %v", chunk, page, skimmed[:min(len(skimmed), 50)], needed[:min(len(needed), 50)])
		}
		if !sure {
			got = got[:min(len(got), len(want))]
		}
		if !slices.Equal(got, want) {
			t.Fatalf("in chunks of %d: %.300q\n  scanner %v\ntokenizer %v", chunk, page, got[:min(len(got), 50)], want[:min(len(want), 50)])
		}
	}
}

// debris is what broken pages are made of. None of it is a marker.
var debris = []string{
	"<", "<", ">", ">", "/", "</", "/>", "<!", "<?", "?>", "!", "-", "--", "<!--", "-->", "--!>", "=", `"`, "'", `="`,
	" ", " ", "\n", "\r", "\x00", "\xE9", "a", "&amp;", "[", "<![CDATA[", "]]>", "<!DOCTYPE", "<!doc", "<a", "<a ", "<p>", "<abcdefghijkl",
	"<script>", "<SCRIPT", "</script>", "</script", "<style>", "</style>", "<title>", "<title/>", "</title>", "<textarea>", "</textarea>",
	"<noscript>", "<iframe>", "</iframe>", "<xmp>", "</xmp>", "<svg>", "</svg>", "<template>", "</template>",
	"<html>", "<head>", "</head>", "<body>", "<meta ", "<meta charset=utf-8>", " content=",
}

func generate(random *rand.Rand, pieces []string) string {
	var b strings.Builder
	for range random.IntN(30) {
		b.WriteString(pieces[random.IntN(len(pieces))])
	}
	return b.String()
}

func TestScannerAgreesWithTokenizer(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	scripts := []string{"<script>", "</script>", "<script ", "</script", "<!--", "-->", "-", ">", "<", "<s", "a", "<p>"}
	quotes := []string{"<a b", "</a b", "=", "=", `"`, `"`, "'", "'", " ", "c", "/", ">", ">", "<!---->", "<META>"}
	for range 10_000 {
		checkBoundaries(t, generate(random, quotes))
		checkBoundaries(t, generate(random, debris))
		checkBoundaries(t, generate(random, scripts))
	}
}

func TestSkimmingAgreesOverLongStretches(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 0))
	pieces := []string{`<a b="`, "<a b='", `"`, "'", ">", "<p>", "<!---->", strings.Repeat("c", 130), strings.Repeat("<p>c", maxSkim/4-1)}
	for range 100 {
		checkBoundaries(t, generate(random, pieces))
	}
}

func FuzzScanner(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 0))
	for range 30 {
		f.Add(generate(random, debris))
	}
	f.Fuzz(checkBoundaries)
}
