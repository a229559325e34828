package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// oddURI is one that a form or a redirect could respell.
const oddURI = "/private/a%2Fb;c?q=a+b%20c&amp=%c5%bc&empty=&x=[1]|{2}"

func TestChallengeInChromium(t *testing.T) {
	t.Parallel()
	// The deferred header replaces ours, as many sites' do.
	s := startPHPSite(t, "header >Referrer-Policy same-origin\nreverse_proxy /repo/* "+startCgit(t).addr)
	b := startChromium(t)
	script, err := os.ReadFile("testdata/challenge/parts.js")
	expect.NoError(t, err)
	parts := "(async () => {\n" + string(script) + "})()"

	for _, scheme := range schemes {
		at := func(uri string) string { return s.url(scheme, "site.test", uri) }
		elsewhere := s.url(scheme, "other.test", "/")
		// Only over HTTPS does a browser say where a request comes from.
		crossSite := map[string]string{"https": "from=cross-site", "http": "from=unsaid"}[scheme]
		test := func(name string, want challengeCounts, steps func(*testing.T, tab)) {
			t.Run(scheme+"/"+name, func(t *testing.T) {
				before := s.challengeCounts()
				steps(t, b.newTab(t, browser))
				s.wantChallenges(t, before, want)
			})
		}

		for _, scripts := range []bool{true, false} {
			test(fmt.Sprint("one press with JavaScript ", scripts), challengeCounts{1, 1}, func(_ *testing.T, p tab) {
				p.do("Emulation.setScriptExecutionDisabled", fields{"value": !scripts})
				p.open(at("/")).shows("views=1")
				p.open(at(oddURI+"#n42")).press().isAt(at(oddURI+"#n42")).shows("GET:"+oddURI+"\n", "views=2")
				p.reloaded().shows("GET:"+oddURI+"\n", "views=3")
				p.open(at("/repo/diff/README?h=main")).shows("+steam")
				p.open(at("/private/b")).click("button").shows("POST:/private/save", "views=5", "saved=żółw & co")
			})
		}
		test("a link on another site stays one", challengeCounts{1, 1}, func(_ *testing.T, p tab) {
			link := fmt.Sprintf("location = %q", at("/private/delete"))
			p.open(at("/login")).open(elsewhere).run(link).press().shows("GET:/private/delete", "views=2", crossSite, "referrer=no", "strict=no")
			p.click("a").shows("GET:/private/next", "strict=guest") // the origin's new cookie, as after that link without us
		})
		test("a typed URL keeps its strict cookies", challengeCounts{1, 1}, func(_ *testing.T, p tab) {
			p.open(at("/login")).open(at("/private/a")).press().shows("views=2", "strict=1")
		})
		test("another site's press is only a link", challengeCounts{0, 1}, func(_ *testing.T, p tab) {
			form := fmt.Sprintf(`<form method=post action="%s"><input name=caddy-robots-continue value=1></form>`, at("/private/delete"))
			p.open(at("/login")).open(elsewhere).run(fmt.Sprintf("document.body.innerHTML = %q; document.forms[0].submit()", form))
			p.shows("GET:/private/delete", "from=cross-site", "referrer=no", "strict=no")
		})
		test("a press stays on the site", challengeCounts{1, 1}, func(_ *testing.T, p tab) {
			p.open(at("//private/other.test/")).press().isAt(at("//private/other.test/")).shows("GET://private/other.test/")
		})
		test("lost cookies", challengeCounts{1, 1}, func(_ *testing.T, p tab) {
			p.open(at("/private/moved")).do("Network.clearBrowserCookies", fields{})
			p.press().isAt(at("/new")).shows("GET:/new")
		})
		test("strict", challengeCounts{1, 1}, func(_ *testing.T, p tab) {
			p.open(s.url(scheme, "strict.test", "/login")).click("a").press().shows("GET:/private/next", "strict=1")
			p.click("button").click("a").shows("GET:/private/next", "views=4")
		})

		const loaded = "fetch=part xhr=part socket=hello image=7 frame="
		if scheme == "https" {
			test("clicks, forms and a page's own requests", challengeCounts{}, func(t *testing.T, p tab) {
				p.open(at("/")).click("a").shows("GET:/private/next", "from=same-origin", "referrer=site.test")
				if got := p.click("button").shows("saved=żółw & co").eval(parts); got != loaded+"Origin" {
					t.Errorf("the page got %s", got)
				}
			})
			continue
		}
		test("only a frame looks like a page", challengeCounts{1, 0}, func(t *testing.T, p tab) {
			if got := p.open(at("/")).click("button").shows("saved=żółw & co").eval(parts); got != loaded+challengeTitle {
				t.Errorf("the page got %s", got)
			}
		})
	}

	t.Run("the page fits a phone", func(t *testing.T) {
		p := b.newTab(t, browser)
		p.do("Emulation.setDeviceMetricsOverride", fields{"width": 320, "height": 568, "deviceScaleFactor": 1, "mobile": true})
		p.open(s.url("https", "site.test", "/private/")).isAsked()
		const fit = "[document.documentElement.scrollWidth, document.querySelector('[type=submit]').offsetHeight >= 44].join()"
		if got := p.eval(fit); got != "320,true" {
			t.Errorf("the width, and whether the button suits a finger: %s", got)
		}
	})
}

func TestChallengeInTextBrowsers(t *testing.T) {
	t.Parallel()
	script := program(t, "script", "bsdutils") // it gives them a terminal
	s := startPHPSite(t, "log")
	root := s.dir + "/caddy/pki/authorities/local/root.crt"
	for _, tt := range []struct {
		name, options string
		cookies       bool
		firstLink     string // the keys that follow it
	}{
		{"lynx", "-accept_all_cookies", true, "\r"},
		{"lynx", "-cookies=off", false, "\r"},
		{"w3m", "-cookie -o ssl_ca_file=" + root, true, "\t\r"},
		{"w3m", "-no-cookie -o ssl_ca_file=" + root, false, "\t\r"},
	} {
		for _, scheme := range schemes {
			t.Run(fmt.Sprint(tt.name, "/", scheme, "/cookies ", tt.cookies), func(t *testing.T) {
				const uri = "/private/a?id=1&b=%2F"
				home, before := folder(t, map[string]string{"lynx.cfg": "INFOSECS:0\nMESSAGESECS:0\nALERTSECS:0\n"}), s.challengeCounts()
				line := fmt.Sprintf("exec %s %s '%s'", program(t, tt.name, tt.name), tt.options, s.url(scheme, "localhost", uri))
				cmd := isolated(t.Context(), home, script, "-qfc", line, os.DevNull)
				cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+root, "LYNX_CFG=lynx.cfg", "LINES=24", "COLUMNS=80")
				keys, err := cmd.StdinPipe()
				expect.NoError(t, err)
				// A terminal gets only the letters that change, so the access log says which pages came.
				served := func(uri string) int { return len(s.logLines(`"uri":"`+uri+`"`, `"status":200`)) }
				first, next := served(uri), served("/private/next")
				screen := spawn(t, cmd)

				read := 0
				followAfter := func(word string) {
					t.Helper()
					expect.Eventually(t, word+" on the screen", func() bool { return strings.Contains(screen.log()[read:], word) })
					read = len(screen.log())
					write(keys, tt.firstLink)
				}
				followAfter("Continue")
				followAfter("Save")
				want := challengeCounts{1, 1}
				if !tt.cookies {
					followAfter("Continue") // nothing can remember the first press
					want = challengeCounts{2, 2}
				}
				expect.Eventually(t, "both pages", func() bool { return served(uri) > first && served("/private/next") > next })
				s.wantChallenges(t, before, want)
			})
		}
	}
}
