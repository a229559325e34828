package integration

import (
	"archive/tar"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const noArchiveTag = `<meta name="robots" content="noarchive">`

func TestBodies(t *testing.T) {
	t.Parallel()
	const head, tagged = "<html><head><title>t</title></head>", "<html><head><title>t</title>" + noArchiveTag + "</head>"
	tests := []struct{ name, contentType, body, want string }{
		{"ISO-8859-2", "text/html; charset=ISO-8859-2", head + "\xaf\xf3\xb3w" + region + "\xb1", tagged + "\xaf\xf3\xb3w\xb1"},
		{"windows-1251", "text/html; charset=windows-1251", head + "\xcf\xf0\xe8" + region + "\xff", tagged + "\xcf\xf0\xe8\xff"},
		{"Shift_JIS", "text/html; charset=Shift_JIS", head + "\x95\x5c\x83\x41" + region, tagged + "\x95\x5c\x83\x41"},
		{"UTF-16", "text/html", encodeUTF16(t, head+"żółw"+region+"𝄞"), encodeUTF16(t, tagged+"żółw𝄞")},
		{"XHTML", "application/xhtml+xml", head + region, strings.Replace(tagged, `">`, `" />`, 1)},
		{"a frameset", "text/html", "<html><frameset></frameset>", "<html>" + noArchiveTag + "<frameset></frameset>"},
		{"no head", "text/html", "<body>" + region + "x", noArchiveTag + "<body>x"},
		{"a PHP warning first", "text/html", "<br />\n<b>Warning</b>: x<br />\n" + head, "<br />\n<b>Warning</b>: x<br />\n" + tagged},
		{"JSON labelled HTML", "text/html", ` {"a":"` + head + region + `"}`, ` {"a":"` + head + region + `"}`},
		{"a debug line first", "text/html", "[debug] x\n<!DOCTYPE html>" + head + region, "[debug] x\n<!DOCTYPE html>" + tagged},
		{"a script that quotes a document", "text/html", "show(`\n<!DOCTYPE html>" + head + "`)", "show(`\n<!DOCTYPE html>" + head + "`)"},
		{"a fragment", "text/html", "<li>a" + region + "</li>", "<li>a</li>"},
		{"a type in capitals with a broken parameter", "TEXT/HTML; charset", head + region, tagged},
		{"no type", "", head + region, tagged},
		{"no type, and long", "", head + strings.Repeat("x", 5000) + region, tagged + strings.Repeat("x", 5000)},
		{"no type, and not HTML", "", "notes " + region, "notes " + region},
		{"another type", "text/plain", head + region, head + region},
		{"an empty page", "text/html", "", ""},
		{"an unclosed region", "text/html", head + "a<!--GooruNoindexStart-->b", tagged + "a"},
		{"ISO-2022-JP", "text/html; charset=iso-2022-jp", head + "\x1b$B<!\x1b(B" + region, head + "\x1b$B<!\x1b(B" + region},
	}
	o := newOrigin(t, "")
	c := front(t, "meta noarchive", o)
	for _, tt := range tests {
		path := "/" + strings.ReplaceAll(tt.name, " ", "-")
		if o.handle(path, serve(tt.body)); tt.contentType != "" {
			o.handle(path, serve(tt.body, "Content-Type", tt.contentType))
		}
		c.get(gooru, path).equals(tt.want).with("X-Robots-Tag", "noarchive")
		c.get(browser, path).equals(tt.body).with("X-Robots-Tag", "noarchive")
	}
	c.wantLog(1, "unclosed region", "/an-unclosed-region")
	c.wantLog(1, "passed unfiltered", "ISO-2022-JP")
	c.wantMetric("caddy_robots_regions_unclosed_total", 1)
	c.wantMetric("caddy_robots_regions_stripped_total", 12)
	c.wantMetric(`caddy_robots_unfiltered_bodies_total{reason="charset"}`, 1)
}

func TestRealPagesKeepEveryByte(t *testing.T) {
	t.Parallel()
	pages := tar.NewReader(corpus.Open(t, "pages.tar.gz"))
	o := newOrigin(t, "")
	c := front(t, "", o)
	for n := 0; ; n++ {
		file, err := pages.Next()
		if errors.Is(err, io.EOF) && n > 0 {
			return
		}
		expect.NoError(t, err)
		body, err := io.ReadAll(pages)
		expect.NoError(t, err)
		o.handle("/"+file.Name, serve(string(body), "Content-Type", "text/html"))
		c.get(gooru, "/"+file.Name).equals(string(body))
	}
}

func TestWhoGetsWhat(t *testing.T) {
	t.Parallel()
	const body = "<p><!--GooruNoindexStart-->G<!--GooruNoindexStop--><noindex>Y</noindex><!-- ad on -->A<!-- ad off -->"
	tests := []struct {
		options string
		kept    map[string]string // by agent, the regions that it still sees
	}{
		{"", map[string]string{gooru: "YA", fooBot: "YA", curl: "GYA", app: "GYA", browser: "GYA"}},
		{"strip off", map[string]string{gooru: "GYA"}},
		{"strip yandex", map[string]string{gooru: "GA"}},
		{"strip all", map[string]string{gooru: "A"}},
		{"strip {\nbetween \"ad on\" \"ad off\"\n}", map[string]string{gooru: "Y"}},
		{"strip {\nexcept Googlebot\n}", map[string]string{gooru: "YA", googlebot: "GYA"}},
		{"strip {\nfor Gooru-WebSpider tool\n}", map[string]string{gooru: "YA", curl: "YA", googlebot: "GYA"}},
		{"strip {\nfor everyone\n}", map[string]string{browser: "YA", app: "YA"}},
		{"strip\nstrip yandex {\nfor Googlebot\n}", map[string]string{gooru: "YA", googlebot: "A"}},
		{"treat_as_crawler curl", map[string]string{curl: "YA", browser: "GYA"}},
	}
	o := newOrigin(t, "")
	o.handle("/", serve(body, "Content-Type", "text/html"))
	c := front(t, "", o)
	for _, tt := range tests {
		c.reload(proxySite(tt.options, o))
		for agent, want := range tt.kept {
			got, text := "", c.get(agent, "/").is(200).body
			for _, letter := range []string{"G", "Y", "A"} {
				if strings.Contains(text, ">"+letter+"<") {
					got += letter
				}
			}
			if got != want {
				t.Errorf("%q: %s sees the regions %q, want %q", tt.options, agent, got, want)
			}
		}
	}
}

func TestMeta(t *testing.T) {
	t.Parallel()
	const own = `<html><head><META NAME=robots CONTENT="index, follow"></head>`
	o := newOrigin(t, "")
	for _, path := range []string{"/old/a", "/fresh/a"} {
		o.handle(path, serve(own, "Content-Type", "text/html", "X-Robots-Tag", "index, nosnippet", "X-Robots-Tag", "bingbot: nocache"))
	}
	o.handle("/old/a.pdf", serve("%PDF", "Content-Type", "application/pdf", "Cache-Control", "public"))
	o.handle("/g/a.pdf", serve("%PDF", "Content-Type", "application/pdf", "Cache-Control", "public"))
	c := front(t, `meta /old/ noindex
		meta /old/*.pdf$ "NOARCHIVE, max-snippet:5"
		meta /fresh/ all {
			replace
		}
		meta /g/ noindex {
			name Googlebot
			for Googlebot
		}
		meta /all/ noai {
			for everyone
		}`, o)

	c.get(gooru, "/old/a").has(`CONTENT="noindex, follow"`).with("X-Robots-Tag", "noindex, nosnippet | bingbot: nocache")
	c.get(curl, "/x/../old/a").has(`content="noindex"`)
	c.get(browser, "/old/a").equals(own).with("X-Robots-Tag", "noindex, nosnippet | bingbot: nocache")
	c.get(gooru, "/old/a.pdf").equals("%PDF").with("X-Robots-Tag", "noindex, noarchive, max-snippet:5").with("Cache-Control", "public")
	c.get(gooru, "/fresh/a").has(`CONTENT="all"`).with("X-Robots-Tag", "bingbot: nocache | all")
	c.get(googlebot, "/g/a").has(`<meta name="googlebot" content="noindex">`).with("X-Robots-Tag", "googlebot: noindex")
	c.get(googlebot, "/g/a.pdf").with("Cache-Control", "private")
	c.get(gooru, "/g/a").equals(stripped).with("X-Robots-Tag", "")
	c.get(browser, "/all/a").has(`content="noai"`, region).with("Cache-Control", "")
}

func TestSlurpGetsAnExcludedHomePageUnlisted(t *testing.T) {
	t.Parallel()
	c := front(t, "strip off", newOrigin(t, "User-agent: Slurp\nDisallow: /"))
	c.get(slurp, "/").is(200).has(`content="noindex, nofollow"`).with("X-Robots-Tag", "noindex, nofollow").with("Cache-Control", "private")
	c.get(slurp, "/a").is(403)
}
