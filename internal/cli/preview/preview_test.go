package preview

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	start = "<!--GooruNoindexStart-->"
	stop  = "<!--GooruNoindexStop-->"
	prose = "<p>Steam trains run on Sundays in summer.</p>"
	link  = `<a href="/next">next</a>`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func htmlPage(body string) Page { return Page{Body: []byte(body), ContentType: "text/html"} }

func render(t *testing.T, page Page, metas ...htmlfilter.Meta) Report {
	t.Helper()
	rewrite := policy.Rewrite{Families: must(htmlfilter.ParseFamilies("gooru")), Tags: metas, Headers: metas}
	r, err := Render(page, rewrite, matcher.Agent{Name: "Googlebot"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRegionsHaveTheirLinesAndSizes(t *testing.T) {
	for _, tt := range []struct {
		name, charset, eol, text string
		enc                      encoding.Encoding
	}{
		{"UTF-8", "utf-8", "\n", "Żnin", unicode.UTF8},
		{"CRLF is one line end", "utf-8", "\r\n", "Żnin", unicode.UTF8},
		{"CR is one too", "utf-8", "\r", "Żnin", unicode.UTF8},
		{"a legacy charset is decoded", "iso-8859-2", "\n", "Żnin", charmap.ISO8859_2},
		{"half a UTF-16 letter is no line end", "utf-16", "\n", "上Ċ", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"big-endian UTF-16", "utf-16", "\n", "上Ċ", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			encode := func(s string) string { return must(tt.enc.NewEncoder().String(strings.ReplaceAll(s, "\n", tt.eol))) }
			head, region, tail := "<meta charset="+tt.charset+">\n"+tt.text+"\n", start+"\n"+tt.text+"\n"+stop, "\n"+prose+link
			whole, rest := encode(head+region+tail), encode(head+tail)
			r := render(t, htmlPage(whole))
			want := []Region{{Family: "gooru", StartLine: 3, EndLine: 5, Size: int64(len(whole) - len(rest)), Excerpt: tt.text}}
			if !slices.Equal(r.Regions, want) || string(r.Body) != rest || len(r.Warnings) > 0 {
				t.Errorf("got %+v\nwant %+v", r, want)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	for _, tt := range []struct{ name, body, code, says string }{
		{"a sound page has none", prose + link + "<img src=a.gif>", "", ""},
		{"an unclosed region names its line", prose + link + "\n" + start + "x", "unclosed_region", "line 2"},
		{"a mistyped stop gets the right one", prose + link + start + "x<!--GooruNoindexEnd-->", "unclosed_region", "GooruNoindexStop"},
		{"a mistyped start is quoted", prose + link + "<!--GooruNoindexBegin-->" + stop, "stray_marker", "Begin"},
		{"all links in regions", prose + start + link + stop, "links_in_regions", "inside regions"},
		{"Flash navigation", prose + `<embed src="menu.SWF">`, "no_links", "Flash"},
		{"script navigation", prose + `<a href="JavaScript:go(1)">next</a>`, "no_links", "script"},
		{"a link that a script writes is none", prose + `<script>document.write('` + link + `')</script>`, "no_links", "script"},
		{"mail and fragment links lead nowhere", prose + `<a href="mailto:a@example.com">a</a><a href="#top">b</a>`, "no_links", "no further"},
		{"a colon in a query is no scheme", prose + `<a href="go?t=9:00">a</a>`, "", ""},
		{"a link in noscript counts", prose + "<noscript>" + link + "</noscript>", "", ""},
		{"frames are links", `<frameset><frame src="menu.html"></frameset>`, "", ""},
		{"a refresh is a link", `<meta http-equiv=Refresh content="0; URL=/new">`, "", ""},
		{"text only in images", "<title>The Narrow Gauge Railway Club</title><img src=all.gif>" + link, "text_in_images", "images"},
		{"all text in regions", start + prose + stop + `<a href="/"></a>`, "text_in_regions", "inside regions"},
		{"a charset that cannot be filtered", "<meta charset=iso-2022-jp>" + start + prose + stop, "unfiltered", "iso-2022-jp"},
		{"JSON is not judged as a page", `{"a": 1}`, "", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := render(t, htmlPage(tt.body)).Warnings
			if tt.code == "" && len(got) == 0 {
				return
			}
			if len(got) != 1 || got[0].Code != tt.code || !strings.Contains(strings.ToLower(got[0].Message), strings.ToLower(tt.says)) {
				t.Errorf("got %+v, want %q saying %q", got, tt.code, tt.says)
			}
		})
	}
}

func TestDirectives(t *testing.T) {
	noindex := htmlfilter.Meta{Name: "robots", Directives: must(htmlfilter.ParseDirectives("noindex"))}
	replacing := noindex
	replacing.Replace = true
	for _, tt := range []struct {
		name, head string
		headers    []string
		ours       []htmlfilter.Meta
		want       []Directive
		effective  string
	}{
		{name: "none means index and follow", effective: "index, follow"},
		{
			name: "ours merge into the page's own", head: `<META NAME="ROBOTS" CONTENT="index, nofollow">`, ours: []htmlfilter.Meta{noindex},
			want:      []Directive{{"tag", "robots", "index, nofollow", "noindex, nofollow"}, {"header", "robots", "", "noindex"}},
			effective: "noindex, nofollow",
		},
		{
			name: "replace discards the origin's header", headers: []string{"nofollow"}, ours: []htmlfilter.Meta{replacing},
			want:      []Directive{{"tag", "robots", "", "noindex"}, {"header", "robots", "nofollow", "noindex"}},
			effective: "noindex",
		},
		{
			name: "only the client's own name counts", head: `<meta name=googlebot content="nosnippet, bogus">`, headers: []string{"bingbot: noindex"},
			want:      []Directive{{"tag", "googlebot", "nosnippet, bogus", "nosnippet, bogus"}, {"header", "bingbot", "noindex", "noindex"}},
			effective: "nosnippet",
		},
		{
			name: "a directive with a value is no name", headers: []string{"max-snippet:50"},
			want: []Directive{{"header", "robots", "max-snippet:50", "max-snippet:50"}}, effective: "max-snippet:50",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			page := htmlPage("<html><head>" + tt.head + "</head><body>")
			page.RobotsTags = tt.headers
			if r := render(t, page, tt.ours...); !slices.Equal(r.Directives, tt.want) || r.Effective != tt.effective {
				t.Errorf("got %+v, %q\nwant %+v, %q", r.Directives, r.Effective, tt.want, tt.effective)
			}
		})
	}
}

func TestOtherTypesPassAsTheyAre(t *testing.T) {
	body := start + prose + stop
	if r := render(t, Page{Body: []byte(body), ContentType: "text/plain"}); string(r.Body) != body || len(r.Warnings) > 0 || len(r.Notes) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestTheTypeIsReadAsTheServerReadsIt(t *testing.T) {
	const region = start + "menu" + stop
	labelled := func(values ...string) http.Header { return http.Header{"Content-Type": values} }
	for _, tt := range []struct {
		name, file, body string
		header           http.Header
		stripped         bool
	}{
		{name: "the last of two labels counts", header: labelled("text/plain", "text/html"), body: region, stripped: true},
		{name: "even when it is not HTML", header: labelled("text/html", "text/plain"), body: region},
		{name: "a space may stand for the semicolon", header: labelled("text/html charset=utf-8"), body: region, stripped: true},
		{name: "a label may be doubled", header: labelled("text/html, text/html"), body: region, stripped: true},
		{name: "the charset is kept", header: labelled("text/html; charset=ISO-2022-JP"), body: region},
		{name: "an unlabelled page is known by its start", header: http.Header{}, body: "<html>" + region, stripped: true},
		{name: "unlabelled text is no page", header: http.Header{}, body: "notes" + region},
		{name: "a file of text is a page", file: "a.txt", body: "notes" + region, stripped: true},
		{name: "a PDF file is not", file: "a", body: "%PDF-1.4" + region},
		{name: "a debug line is not JSON", file: "a", body: "[debug] x" + region, stripped: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := render(t, Page{Body: []byte(tt.body), ContentType: ContentType(tt.file, tt.header, []byte(tt.body))})
			if stripped := len(r.Regions) > 0; stripped != tt.stripped || stripped && len(r.Notes) > 0 {
				t.Errorf("got the regions %v and the notes %q", r.Regions, r.Notes)
			}
		})
	}
}

func TestMetaNamesAreReadAsTheFilterReadsThem(t *testing.T) {
	for name, want := range map[string]string{"&#32;ROBOTS&#10;": "noindex", "&#114;obots": "noindex", "robots&nbsp;": "index, follow"} {
		if got := render(t, htmlPage(`<head><meta name="`+name+`" content="noindex">`)).Effective; got != want {
			t.Errorf("name=%q: got %q, want %q", name, got, want)
		}
	}
}

func TestMarkersOfAnotherFamilyAreNoted(t *testing.T) {
	r := render(t, htmlPage(prose+link+"<!--googleoff: index-->x<!--googleon: index-->"))
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "strip googleoff") {
		t.Errorf("got %q", r.Notes)
	}
}

func TestUTF16WithoutAMarkIsNotMisread(t *testing.T) {
	body := must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(prose))
	if _, err := Render(htmlPage(body), policy.Rewrite{}, matcher.Agent{}); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("got %v", err)
	}
}
