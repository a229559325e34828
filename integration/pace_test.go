package integration

import (
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const slowly = "User-agent: *\nDisallow: /private/\nCrawl-delay: 600\n"

// spend uses up a crawler's burst.
func spend(e endpoint, agent string, headers ...string) {
	e.t.Helper()
	for range 3 {
		e.get(agent, "/", headers...).is(200)
	}
}

func TestCrawlDelay(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, slowly)
	const options = "crawl_delay\nexempt GPTBot"
	c := front(t, options, o)

	c.get(gooru, "/private/").is(403) // and spends nothing
	spend(c.endpoint, gooru)
	throttled := c.get(gooru, "/").is(429).has("line 3", "Crawl-delay: 600").with("Cache-Control", "no-store")
	if wait, _ := strconv.Atoi(throttled.header.Get("Retry-After")); wait < 1 || wait > 30 {
		t.Errorf("Retry-After is %d, want the default cap of 30 at most", wait)
	}
	c.get(gooru, "/robots.txt").is(200)
	spend(c.endpoint, gooru, "Host", "other.test")
	spend(c.endpoint, fooBot)
	for _, agent := range []string{browser, curl, googlebot, gptBot} {
		spend(c.endpoint, agent)
		spend(c.endpoint, agent)
	}
	c.reload(proxySite(options, o))
	c.get(gooru, "/").is(429)
	c.wantMetric(`caddy_robots_requests_total{action="throttle",category="search",client="Gooru-WebSpider"}`, 2)
}

func TestACrawlerThatKeepsItsDelayIsNeverThrottled(t *testing.T) {
	t.Parallel()
	c := front(t, "crawl_delay", newOrigin(t, "User-agent: *\nCrawl-delay: 0.1\n"))
	for range 10 {
		c.get(gooru, "/").is(200)
		time.Sleep(100 * time.Millisecond)
	}
	expect.Eventually(t, "a 429 at full speed", func() bool { return c.get(gooru, "/").status == 429 })
}

func TestImpostorsCannotSpendAVerifiedBudget(t *testing.T) {
	t.Parallel()
	c := setup{global: behindProxy}.start(t, proxySite(verifying(t, "dns foo.test")+"crawl_delay", newOrigin(t, slowly)))
	for range 5 {
		c.get(fooBot, "/", from(falseAddr)...).is(403)
	}
	spend(c.endpoint, fooBot, from(darkAddr)...)
	c.get(fooBot, "/", from(darkAddr)...).is(429)
	spend(c.endpoint, fooBot, from(realAddr)...)
}

func TestRequestsThatWaitForOurFetchAreNotThrottled(t *testing.T) {
	t.Parallel()
	const requests = 6
	o, release := newOrigin(t, ""), make(chan struct{})
	o.handle("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { <-release; write(w, "User-agent: *\nCrawl-delay: 0.1\n") })
	c := front(t, "crawl_delay", o)
	var crawler sync.WaitGroup
	for range requests {
		crawler.Go(func() { c.get(gooru, "/").is(200) })
		time.Sleep(250 * time.Millisecond) // well over the delay, so that a busy server sees them apart too
	}
	close(release)
	crawler.Wait()
}
