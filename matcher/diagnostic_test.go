package matcher

import (
	"strings"
	"testing"
)

func TestDiagnostics(t *testing.T) {
	tests := []struct {
		name, robots string
		line         int
		want         string
	}{
		{"a rule before any group", "Disallow: /\n" + all, 1, `put "User-agent: *" above it`},
		{"an accepted misspelling", all + "Disalow: /a", 2, `write "Disallow"`},
		{"an ignored misspelling", all + "Alow: /a", 2, `did you mean "Allow"?`},
		{"a missing colon", all + "Disallow /a", 2, `write "Disallow: /a"`},
		{"prose", all + "keep \x1b out now", 2, `"keep %1B out now" is ignored`},
		{"a pattern without its slash", all + "Disallow: admin/", 2, `write "/admin/"`},
		{"a URL as a pattern", all + "Disallow: http://example.com/a?b", 2, `write "/a?b"`},
		{"two paths", all + "Disallow: /a /b", 2, "its own line"},
		{"two names", "User-agent: a, b", 1, `only "a" counts`},
		{"a rule on the name's line", "User-agent: * Disallow: /", 1, "a line of its own"},
		{"a lost line end", all + "Disallow: /Sitemap: https://a.test/s.xml", 2, `"Sitemap: https://a.test/s.xml" is read as part of the Disallow value`},
		{"two rules on a line", all + "Disallow: /a/Allow: /b", 2, `"Allow: /b" is read as part`},
		{"a name after a sitemap", "Sitemap: https://a.test/s.xmlUser-agent: *", 1, `"User-agent: *" is read as part of the Sitemap value`},
		{"a line end written as an escape", `User-agent: *\nDisallow: /a`, 1, "a line end is missing"},
		{"a name joined to a comment", "# End of the managed partUser-agent: *", 1, `"User-agent: *" is part of a comment`},
		{"a pasted dash", "User-agent: Googlebot\u2013Image", 1, `write "Googlebot-Image"`},
		{"a name in quotes", "User-agent: \u201cGPTBot\u201d", 1, `write "GPTBot"`},
		{"a letter in either case", all + "Disallow: /[Aa]dmin", 2, `write "/admin", and a line`},
		{"either mark of a query", all + "Disallow: /*[?&]sort=", 2, `write "/*sort="`},
		{"some text", all + "Disallow: /tag.+", 2, `write "/tag*"`},
		{"a choice", all + `Disallow: /(cart|order)/.*\.php$`, 2, `write "/cart/*.php$", and a line for each other choice`},
		{"a shell's choice", all + "Disallow: /*.{gif,png}$", 2, `write "/*.gif$", and a line`},
		{"a bare choice", all + "Disallow: /cart|/order", 2, `write "/cart", and a line`},
		{"a class", all + "Disallow: /page/[0-9]+/", 2, `write "/page/*/"`},
		{"a class by its letter", all + `Disallow: /\d{4}/`, 2, `write "/*/"`},
		{"any text", all + "Disallow: /tag/.*/feed", 2, `write "/tag/*/feed"`},
		{"an anchor", all + "Disallow: ^/admin", 2, `write "/admin"`},
		{"an escaped question mark", all + `Disallow: /*\?sort=`, 2, `write "/*?sort="`},
		{"a path of Windows", all + `Disallow: \docs\old`, 2, `write "/docs/old"`},
		{"a no-break space", all + "Disallow:\u00a0/a", 2, "U+00A0"},
		{"a bad delay", all + "Crawl-delay: 0,5", 2, "number of seconds"},
		{"a relative sitemap", "Sitemap: /s.xml", 1, "full URL"},
		{"Noindex", all + "Noindex: /a", 2, "meta robots tag"},
		{"an extension", "Host: example.com", 1, "not enforced"},
		{"a coined key, once", all + "LLM-Policy: /a\nLLM-Policy: /b", 2, "not enforced"},
		{"one that ends in a real key", "AI-Sitemap: https://a.test/s", 1, "not enforced"},
		{"a bare URL", "https://a.test/s.xml", 1, "with a known key"},
		{"a signal in no group", "content-usage: train-ai=n\n" + all, 1, "Content-Usage before any User-agent line"},
		{"a misspelt signal", all + "Content-Signals: ai-train=no", 2, `did you mean "Content-Signal"?`},
		{"an entity", all + "Allow: /a?b&amp;c", 2, `"&amp;" does not stand for "&"`},
		{"a letter's entity", all + "Disallow: /caf&eacute;/", 2, `"&eacute;" does not stand for "\u00e9"`},
		{"an entity that starts a comment", all + "Disallow: /a?b&#038;c", 2, `"&#038;" does not stand for "&"`},
		{"HTML", "<!DOCTYPE html>\n<title>Not found</title>", 1, "HTML page"},
		{"UTF-16 without a mark", "U\x00s\x00e\x00r\x00", 1, "UTF-16"},
		{"too large", all + strings.Repeat("#", MaxSize), 2, "over 500 KiB"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := Parse([]byte(tt.robots)).Diagnostics()
			if len(got) != 1 || got[0].Line != tt.line || !strings.Contains(got[0].Message, tt.want) {
				t.Errorf("got %+v, want line %d with %q", got, tt.line, tt.want)
			}
		})
	}
}

func TestAVendorsKeyIsAdviceAndClosesNothing(t *testing.T) {
	for _, line := range []string{"DisallowAITraining: /", "Disallow-Training: /", "Allow-AI: yes", "llms.txt: https://a.example/llms.txt"} {
		rules := Parse([]byte(all + line))
		if got := rules.Diagnostics(); len(got) != 1 || !got[0].Advice || !rules.For(Agent{}).Match("/page").Allowed {
			t.Errorf("%s: got %+v, and the verdict %+v", line, got, rules.For(Agent{}).Match("/page"))
		}
	}
	for _, line := range []string{"Disallowed: /", "DISALLOWED: /"} {
		if Parse([]byte(all + line)).For(Agent{}).Match("/page").Allowed {
			t.Errorf("%s is a slip for Disallow, and should close the page", line)
		}
	}
}

func TestACleanFileHasNoDiagnostics(t *testing.T) {
	for form, data := range savedForms([]byte("# é\n" + all + "Disallow:\nAllow: /a b$\nCrawl-delay: 1.5\n\nSitemap: https://a/s\n")) {
		if got := Parse(data).Diagnostics(); got != nil {
			t.Errorf("%s: %+v", form, got)
		}
	}
}

func TestRealPathsAndCommentsAreNoMistakes(t *testing.T) {
	for _, line := range []string{
		"Disallow: /wiki/Mercury_(planet)", "Disallow: /wiki/Mercury_(planet)?action=edit", "Disallow: /*/(S(*))", "Disallow: /wiki/C++",
		"Disallow: /.*", "Disallow: /*/.*/", "Disallow: /index.*", "Disallow: /*.*", "Disallow: /*?f[0]=", "Disallow: /*?f[price-range]",
		"Disallow: /*?ids=1|2", "Disallow: /*?f[Id]=", "Disallow: /St.+Louis", "Disallow: /{{url}}", "Disallow: /wiki/Sitemap:Index", "Disallow: /wiki/Help:Allow:List",
		"Disallow: /*?a&copy=1;b", "Disallow: /*&amp=1", "Disallow: /*&copyright;", "Disallow: /*&id;", "Disallow: /a # Q&amp;A", "Content-Signal: ai-train=no",
		"# Disallow: /old", "#Disallow: /old", "# DisAllow: /old", "Disallow: /a # was Disallow: /b", "# e.g. User-agent: *",
	} {
		if got := Parse([]byte(all + line)).Diagnostics(); got != nil {
			t.Errorf("%s: %+v", line, got)
		}
	}
}

func TestDiagnosticsAreBounded(t *testing.T) {
	if got := len(Parse([]byte(strings.Repeat("junk\n", 5000))).Diagnostics()); got != maxDiagnostics+1 {
		t.Errorf("got %d", got)
	}
}
