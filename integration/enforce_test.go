package integration

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
)

func TestBareDirective(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := start(t, "http://:PORT {\nheader CDN-Cache-Control max-age=60\nrobots\nreverse_proxy "+o.addr+"\n}")

	c.get(gooru, "/private/a").is(403).has("Gooru-WebSpider", "line 2", "Disallow: /private/").
		with("Cache-Control", "no-store").with("CDN-Cache-Control", "").with("Content-Type", "text/plain; charset=utf-8")
	if n := len(o.requests("/private/a")); n != 0 {
		t.Errorf("the origin saw %d refused requests", n)
	}
	c.get(gooru, "/").equals(stripped)
	for _, agent := range []string{browser, "", curl, app} {
		c.get(agent, "/private/a").equals(page).with("Vary", "").with("Cache-Control", "")
	}
}

func TestLabelledRequests(t *testing.T) {
	t.Parallel()
	rows := corpus.Rows[struct {
		Why, Robots, Header, Path string
		Status                    int
	}](t, "requests.jsonl")
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		row, _ := strconv.Atoi(strings.TrimSuffix(r.Host, ".test"))
		write(w, rows[row].Robots)
	})
	c := front(t, "", o)
	for i, row := range rows {
		if got := c.get(row.Header, row.Path, "Host", fmt.Sprint(i, ".test")); got.status != row.Status {
			t.Errorf("%s: %s got %d, want %d", row.Why, got.asked, got.status, row.Status)
		}
	}
}

func TestOptions(t *testing.T) {
	t.Parallel()
	type request struct {
		agent, target string
		status        int
	}
	tests := []struct {
		name, options, robotsTxt string
		requests                 []request
	}{
		{"other spellings are refused", "", noPrivate, []request{
			{gooru, "//private/a", 403},
			{gooru, "/x/../private/a", 403},
			{gooru, "/%70rivate/a", 403},
			{gooru, `/private\a`, 403},
			{gooru, "/private;x/a", 403},
			{gooru, "http://site.test/private/a", 403},
			{gooru, "/Private/a", 200},
		}},
		{"robots.txt and ACME stay open", "", "User-agent: *\nDisallow: /", []request{
			{gooru, "/robots.txt?v=1", 200},
			{gooru, "/.well-known/acme-challenge/t", 200},
			{gooru, "/.well-known/acme-challenge/../../a", 403},
		}},
		{"ignore_case", "ignore_case", noPrivate, []request{{gooru, "/PRIVATE/a", 403}, {gooru, "/PUBLIC/a", 200}}},
		{"treat_as_crawler", "treat_as_crawler tool unknown", noPrivate, []request{
			{curl, "/private/", 403}, {app, "/private/", 403}, {browser, "/private/", 200}, {"", "/private/", 200},
		}},
		{"exempt by name, category and path", "exempt googlebot ai-training /private/open", noPrivate, []request{
			{googlebot, "/private/", 200},
			{gptBot, "/private/", 200},
			{gooru, "/private/open", 200},
			{gooru, "/private/open/../x", 403},
		}},
		{"exempt by network", "exempt 127.0.0.0/8", noPrivate, []request{{gooru, "/private/", 200}}},
		{"exempt by Caddy's word for private networks", "exempt private_ranges", noPrivate, []request{{gooru, "/private/", 200}}},
		{"another network is not exempt", "exempt 192.0.2.0/24 ::1", noPrivate, []request{{gooru, "/private/", 403}}},
		{"a new client", "client Intranet {\nmatch \"Acme Indexer\"\nobeys Intranet Acme\n}", "User-agent: Acme\nDisallow: /a", []request{
			{"Acme Indexer 3", "/a", 403}, {"Acme Indexer 3", "/b", 200},
		}},
		{"a changed category", "client FooBot {\ncategory monitor\n}", noPrivate, []request{{fooBot, "/private/", 200}}},
		{"a changed dialect", "client Gooru-WebSpider {\ndialect classic\n}", "User-agent: *\nDisallow: /*.gif", []request{
			{gooru, "/a.gif", 200}, {fooBot, "/a.gif", 403},
		}},
		{"past the limits", "", "User-agent: *\nDisallow: /private/\nDisallow: /*.gif$", []request{
			{gooru, "/private/" + strings.Repeat("a", 12<<10), 403},
			{gooru, "/" + strings.Repeat("a", 12<<10) + ".gif", 200},
			{googlebot + strings.Repeat(" x", 5<<10), "/private/", 403},
			{browser + strings.Repeat(" x", 5<<10) + " Googlebot", "/private/", 200},
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			c := front(t, tt.options, newOrigin(t, tt.robotsTxt))
			for _, r := range tt.requests {
				c.get(r.agent, r.target).is(r.status)
			}
		})
	}
}

func TestCallbackIsNoCrawler(t *testing.T) {
	t.Parallel()
	c := front(t, "", newOrigin(t, noPrivate))
	c.send(http.MethodPost, fooBot, "/private/hook", "x").is(200)
	c.send(http.MethodPost, googlebot, "/private/hook", "x").is(403)
}

func TestURLIsJudgedBeforeRewritesAndForwardedUnchanged(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := start(t, "http://:PORT {\nrewrite /private/a /open\nrewrite /pretty /private/ugly\nrobots\nreverse_proxy "+o.addr+"\n}")
	c.get(gooru, "/private/a").is(403)
	c.get(gooru, "/pretty").is(200)
	c.get(gooru, "/a/../b%2Fc;d?").is(200)
	if len(o.requests("/a/../b%2Fc;d?")) != 1 {
		t.Error("the origin did not get the URL as it was sent")
	}
}

func TestObserveChangesNothing(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate+"Crawl-delay: 20\n")
	c := front(t, "mode observe\nmeta noindex\nblock GPTBot\ncrawl_delay\nvary", o)
	c.get(gooru, "/private/").equals(page).with("X-Robots-Tag", "").with("Vary", "")
	c.get(gptBot, "/").equals(page)
	c.get(gptBot, "/robots.txt").equals(noPrivate + "Crawl-delay: 20\n")
	for range 5 {
		c.get(fooBot, "/").equals(page)
	}
	c.wantLog(1, "would have refused", "Gooru-WebSpider", `"line":2`)
	c.wantLog(1, "would have throttled", "FooBot")
	c.wantMetric(`caddy_robots_requests_total{action="refuse",category="ai-training",client="GPTBot"}`, 1)
}

func TestErrorHandler(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	const errorPage = `handle_errors {
		robots
		respond "{err.status_code} {http.robots.client} {http.robots.rule} / {err.message}"
	}`
	site := func(options string) string {
		return strings.TrimSuffix(proxySite(options, o), "}") + errorPage + "\n}"
	}
	start(t, site("use_error_handler")).get(gooru, "/private/").is(403).
		has("403 Gooru-WebSpider Disallow: /private/ / robots.txt line 2").with("Cache-Control", "no-store")
	start(t, site("")).get(gooru, "/private/").is(403).lacks("403 ")
}

func TestErrorPagesAreNeverRefused(t *testing.T) {
	t.Parallel()
	c := start(t, `http://:PORT {
		error 404
		handle_errors {
			robots {
				rules "User-agent: *
				Disallow: /"
			}
			respond gone
		}
	}`)
	c.get(gooru, "/a").is(404).has("gone")
}

func TestFirstHandlerDecides(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := start(t, `http://:PORT {
		robots {
			exempt Googlebot
			meta noarchive
		}
		handle {
			robots {
				meta noindex
			}
			reverse_proxy `+o.addr+`
		}
	}`)
	c.get(googlebot, "/private/").is(200).with("X-Robots-Tag", "noarchive").lacks("noindex")
	c.wantMetric(`caddy_robots_requests_total{action="allow",category="search",client="Googlebot"}`, 1)
}

func TestATemplatesIncludesAreNotJudged(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{
		"robots.txt": noPrivate, "private/nav.html": region + "nav", "index.html": `<p>{{httpInclude "/private/nav.html"}}`,
	})
	c := setup{dir: dir}.start(t, "http://:PORT {\nrobots\ntemplates\nfile_server\n}")
	c.get(gooru, "/").equals("<p>nav")
	c.get(gooru, "/private/nav.html", "Caddy-Templates-Include", "1").is(403)
}

func TestARefusalThatIsMadeCacheableStillVaries(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\nheader {\n-Server\nCache-Control public\n}\nrobots {\n"+inlineRules+"\n}\n}")
	c.get(gooru, "/private/").is(403).with("Vary", "User-Agent")
	c.wantLog(1, "replaces Cache-Control")
}
