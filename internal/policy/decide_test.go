package policy

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func named(t *testing.T, p *Policy, name string) crawler.Client {
	t.Helper()
	e, ok := p.Catalog.Lookup(name)
	if !ok {
		t.Fatalf("%s is not in the catalogue", name)
	}
	return e.Client()
}

func TestDecisionsExplainThemselves(t *testing.T) {
	const star = "User-agent: *\n"
	tests := []struct{ name, robotsTxt, client, uri, want string }{
		{"a refusal quotes its line", star + "Disallow: /a", "bingbot", "/a", "robots.txt line 2 disallows this URL for bingbot: Disallow: /a"},
		{"a cleaned path says so", star + "Disallow: /a", "bingbot", "//a", "robots.txt line 2 disallows another spelling of this URL for bingbot: Disallow: /a"},
		{"an Allow that spells the odd form stands", star + "Disallow: /\nAllow: /a;open", "bingbot", "/a;open", "robots.txt line 3 allows this URL for bingbot: Allow: /a;open"},
		{"an ordinary Allow is no way round", star + "Disallow: /b\nAllow: /a/", "bingbot", "/a/../b", "robots.txt line 2 disallows another spelling of this URL for bingbot: Disallow: /b"},
		{"nor is an Allow of dot files", star + "Disallow: /b\nAllow: /.", "bingbot", "/./b", "robots.txt line 2 disallows another spelling of this URL for bingbot: Disallow: /b"},
		{"a fetcher skips *", star + "Disallow: /", "curl", "/a", "No group of robots.txt binds curl."},
		{"no rule", star + "Disallow: /b", "bingbot", "/a", "No rule of its group matches this URL."},
		{"an open URL", star + "Disallow: /", "bingbot", "/robots.txt?x", "This URL is open to everyone."},
		{"a named twin may fetch it", star + "Disallow: /\nUser-agent: Googlebot-News\nAllow: /", "Googlebot", "/a", "Googlebot-News sends the same header, and robots.txt allows it this URL."},
		{"a named twin's ban does not bind", "User-agent: Googlebot-News\nDisallow: /", "Googlebot", "/a", "No group of robots.txt binds Googlebot."},
	}
	p := Default()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			d := p.Decide(Request{Client: named(t, p, tt.client), URI: tt.uri}, matcher.Parse([]byte(tt.robotsTxt)))
			if got := d.Explain(); got != tt.want {
				t.Errorf("\n got %s\nwant %s", got, tt.want)
			}
		})
	}
}

func TestPace(t *testing.T) {
	p := Default()
	p.MaxDelay = 30 * time.Second
	var err error
	if p.Catalog, err = p.Catalog.With(crawler.Entry{Name: "CappedBot", Category: crawler.SEO, MaxDelay: 10 * time.Second}); err != nil {
		t.Fatal(err)
	}
	tests := []struct {
		name, delay, client, uri string
		want                     time.Duration
	}{
		{"decimals count", "0.5", "bingbot", "/", 500 * time.Millisecond},
		{"the site's cap", "600", "Gooru-WebSpider", "/", 30 * time.Second},
		{"the vendor's cap", "600", "CappedBot", "/", 10 * time.Second},
		{"a search crawler that ignores the line is spared", "5", "YandexBot", "/", 0},
		{"Baiduspider is", "5", "Baiduspider", "/", 0},
		{"SeznamBot is", "5", "SeznamBot", "/", 0},
		{"Yeti is", "5", "Yeti", "/", 0},
		{"coccocbot waits ten seconds at most", "20", "coccocbot-web", "/", 10 * time.Second},
		{"all of Google's are spared", "5", "GoogleOther", "/", 0},
		{"a vendor that delays only pages, on a page", "5", "AhrefsBot", "/a", 5 * time.Second},
		{"and on a style sheet", "5", "AhrefsBot", "/a.css", 0},
		{"a fetcher that no group names", "5", "curl", "/", 0},
		{"robots.txt itself", "5", "bingbot", "/robots.txt", 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			rules := matcher.Parse([]byte("User-agent: *\nCrawl-delay: " + tt.delay))
			if got := p.Decide(Request{Client: named(t, p, tt.client), URI: tt.uri}, rules).Delay.Interval; got != tt.want {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestDecideDoesNotAllocate(t *testing.T) {
	p, rules := Default(), matcher.Parse([]byte("User-agent: *\nDisallow: /private/"))
	req := Request{Client: p.Identify("Googlebot/2.1", http.MethodGet), URI: "/private/a.html?x=1"}
	var d Decision
	if n := testing.AllocsPerRun(100, func() { d = p.Decide(req, rules) }); n != 0 || d.Action() != Refuse {
		t.Errorf("%v allocations, and the action is %v", n, d.Action())
	}
}

func TestGivingUpOnTheCleanedFormIsReported(t *testing.T) {
	p := Default()
	rules := matcher.Parse([]byte("User-agent: *\n" + strings.Repeat("Disallow: /a*aaaab*aaaab\n", 1000)))
	uri := "//" + strings.Repeat("a", 8000) + "b"
	if d := p.Decide(Request{Client: named(t, p, "bingbot"), URI: uri}, rules); d.Action() != Allow || !d.Verdict.Unfinished {
		t.Errorf("the action is %v, and the verdict %+v", d.Action(), d.Verdict)
	}
}

func TestYetiMayFetchStyleSheetsAndScripts(t *testing.T) {
	p, rules := Default(), matcher.Parse([]byte("User-agent: *\nDisallow: /"))
	for _, tt := range []struct {
		client, uri string
		want        Action
	}{
		{"Yeti", "/theme/site.css?v=2", Allow},
		{"Yeti", "/APP.JS", Allow},
		{"Yeti", "/page.html", Refuse},
		{"Yeti", "/page?x=.css", Refuse},
		{"Yeti", "/page.jsp;.css", Refuse},
		{"bingbot", "/site.css", Refuse},
	} {
		if d := p.Decide(Request{Client: named(t, p, tt.client), URI: tt.uri}, rules); d.Action() != tt.want {
			t.Errorf("%s asks for %s: got %v", tt.client, tt.uri, d.Action())
		}
	}
}
