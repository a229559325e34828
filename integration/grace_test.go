package integration

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const noNews = "User-agent: *\nDisallow: /news/\n"

// change publishes a new file, and waits until a copy that is kept for 1 ms is due.
func change(o *origin, robotsTxt string) {
	o.publish(robotsTxt)
	time.Sleep(5 * time.Millisecond)
}

func TestGraceLastsUntilTheCrawlerHasReadTheFile(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	const options = "grace 1h\nrefresh 1ms"
	c := front(t, options, o)
	c.get(gooru, "/private/").is(403) // the first file gets none

	change(o, noNews)
	c.get(gooru, "/private/").is(200)
	c.get(gooru, "/news/").is(200)
	c.get(gooru, "/robots.txt").equals(noNews)
	c.get(gooru, "/news/").is(403)

	c.reload(proxySite(options, o))
	change(o, noNews+"Disallow: /shop/\n")
	c.get(gooru, "/news/").is(403)
	c.get(gooru, "/shop/").is(200)
	c.get(fooBot, "/news/").is(200) // it may still hold the first file
	c.wantMetric(`caddy_robots_spared_total{cause="grace",client="Gooru-WebSpider"}`, 2)
}

func TestGraceEndsThoughReloadsKeepComing(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	site := func(rules string) string { return proxySite("grace 3s\n"+rules, o) }
	c := start(t, site(inlineRules))
	c.get(gooru, "/news/").is(200)

	stricter := site(strings.Replace(inlineRules, "private", "news", 1))
	c.reload(stricter)
	c.get(gooru, "/news/").is(200)
	expect.Eventually(t, "the period to end", func() bool {
		c.reload(stricter)
		time.Sleep(100 * time.Millisecond)
		return c.get(gooru, "/news/").status == 403
	})
}

func TestGraceCoversRulesThatObserveModeDidNotPublish(t *testing.T) {
	t.Parallel()
	for _, rules := range []string{inlineRules, "block GPTBot"} {
		o := newOrigin(t, noNews)
		c := front(t, "mode observe\ngrace 1h\n"+rules, o)
		c.get(gptBot, "/robots.txt").equals(noNews)
		c.get(gptBot, "/private/").is(200)
		c.wantLog(1, "would have refused")

		c.reload(proxySite("grace 1h\n"+rules, o))
		c.get(gptBot, "/private/").is(200)
		c.get(gptBot, "/robots.txt").is(200)
		c.get(gptBot, "/private/").is(403)
	}
}

func TestImpostorsCannotEndAVerifiedCrawlersGrace(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := setup{global: behindProxy}.start(t, proxySite(verifying(t, "dns foo.test")+"grace 1h\nrefresh 1ms", o))
	c.get(fooBot, "/news/", from(realAddr)...).is(200)
	change(o, noNews)
	c.get(fooBot, "/robots.txt", from(falseAddr)...).is(200)
	c.get(fooBot, "/robots.txt", from(darkAddr)...).is(200)
	c.get(fooBot, "/news/", from(realAddr)...).is(200)
}

func TestOnlyASuccessfulReadOfThatSchemeEndsGrace(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := setup{global: behindProxy}.start(t, proxySite("grace 1h\nrefresh 1ms", o))
	https := []string{"X-Forwarded-Proto", "https"}
	c.get(gooru, "/news/", https...).is(200)
	change(o, noNews)
	c.get(gooru, "/robots.txt").is(200)
	c.get(gooru, "/news/", https...).is(200)

	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		answer(map[bool]int{true: 503, false: 200}[r.UserAgent() == gooru], noNews)(w, r)
	})
	c.get(gooru, "/robots.txt", https...).is(503)
	c.get(gooru, "/news/", https...).is(200)
}

func TestANewDelayGetsGrace(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := front(t, "grace 1h\nrefresh 1ms\ncrawl_delay", o)
	c.get(gooru, "/").is(200)
	change(o, slowly)
	spend(c.endpoint, gooru)
	spend(c.endpoint, gooru)
	c.get(gooru, "/robots.txt").is(200)
	spend(c.endpoint, gooru)
	c.get(gooru, "/").is(429)
}

func TestRulesAreBackSoonAfterADeploy(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "grace 1d\nblock GPTBot", o)
	c.get(gooru, "/private/").is(403)
	o.handle("/robots.txt", serve("<html><p>Back soon", "Content-Type", "text/html"))
	c.get(fooBot, "/robots.txt").is(200).lacks("private")
	c.get(gooru, "/private/").is(200)
	c.wantLog(1, `"warn"`, "HTML page")

	o.publish(noPrivate)
	expect.Eventually(t, "the rules to be back, well before the next refresh", func() bool { return c.get(gooru, "/private/").status == 403 })
	c.get(fooBot, "/private/").is(200)
}

func TestACrawlerThatGotAFileServers404HasGrace(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"site/robots.txt": noPrivate, "site/private/index.html": page})
	c := setup{dir: dir}.start(t, "http://:PORT {\nroot site\nrobots {\ngrace 1d\nrefresh 1ms\n}\nfile_server\n}")
	c.get(gooru, "/private/").is(403)
	expect.NoError(t, os.Remove(dir+"/site/robots.txt"))
	time.Sleep(5 * time.Millisecond)
	c.get(fooBot, "/robots.txt").is(404)
	writeFile(t, dir+"/site/robots.txt", noPrivate)
	time.Sleep(5 * time.Millisecond)
	c.get(gooru, "/private/").is(403)
	c.get(fooBot, "/private/").is(200)
}

func TestGraceExceptBindsAtOnce(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "grace 1d", o)
	c.get(gptBot, "/").is(200)
	c.reload(proxySite("block GPTBot Gooru-WebSpider\ngrace 1d {\nexcept GPTBot\n}", o))
	c.get(gptBot, "/").is(403)
	c.get(gooru, "/").is(200)
}
