package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func checkedSite(options, routes string, o *origin) string {
	return fmt.Sprintf("http://:PORT {\nrobots {\n%s\n}\n%s\nreverse_proxy %s {\nfail_duration 500ms\nunhealthy_status 5xx\n}\n}", options, routes, o.addr)
}

func TestOurFetchesDoNotKeepAnUpstreamDown(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", answer(500, ""))
	site := checkedSite("mode observe\nrefresh 1ms", "", o)
	c := start(t, site)
	c.get(gooru, "/")
	c.wantLog(1, "passive health checks", "separate reverse_proxy", `\"file\"`)
	expect.Eventually(t, "the one failure to be forgotten", func() bool { return c.get(browser, "/").status == 200 })
	c.reload(site)
	for i := range 30 { // long enough for the usual back-off to have tried again
		c.get(gooru, "/").is(200)
		c.get(gooru, "/", "Host", "127.0.0.1.:"+c.port()).is(200)
		c.get(browser, fmt.Sprint("/", i)).is(200)
		time.Sleep(50 * time.Millisecond)
	}
	if n := o.ownFetches(); n != 1 {
		t.Errorf("%d fetches, want 1", n)
	}

	o.publish(noPrivate)
	c.reload(checkedSite("", "reverse_proxy /robots.txt "+o.addr, o))
	c.get(gooru, "/private/").is(403)
}

func TestAFetchThatHangsDoesNotCountAgainstTheUpstream(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", hangs)
	c := start(t, strings.Replace(checkedSite("", "", o), "500ms", "1h", 1))
	c.get(gooru, "/").is(200)
	c.waitLog("did not arrive in time")
	c.get(browser, "/").is(200)
}

func TestSitesThatShareAnUpstreamRestTogether(t *testing.T) {
	t.Parallel()
	failing, sound := newOrigin(t, ""), newOrigin(t, noPrivate)
	failing.handle("/robots.txt", answer(500, ""))
	site := func(host string, o *origin) string {
		return strings.Replace(checkedSite("", "", o), ":PORT", host+":PORT", 1) + "\n"
	}
	c := start(t, site("a.test", failing)+site("b.test", failing)+site("c.test", sound))
	c.get(gooru, "/", "Host", "a.test")
	expect.Eventually(t, "the one failure to be forgotten", func() bool { return c.get(browser, "/", "Host", "a.test").status == 200 })
	c.get(gooru, "/", "Host", "b.test").is(200)
	c.get(gooru, "/private/", "Host", "c.test").is(403)
	if n := failing.ownFetches(); n != 1 {
		t.Errorf("%d fetches, want 1", n)
	}
}

func TestAVisitorsFailureIsNotBlamedOnOurFetch(t *testing.T) {
	t.Parallel()
	o, fetching, release := newOrigin(t, ""), make(chan struct{}), make(chan struct{})
	o.handle("/broken", answer(500, ""))
	o.handle("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { close(fetching); <-release; write(w, noPrivate) })
	c := start(t, strings.Replace(checkedSite("refresh 1ms", "", o), "500ms", "1h\nmax_fails 9", 1))
	var crawler sync.WaitGroup
	crawler.Go(func() { c.get(gooru, "/").is(200) })
	<-fetching
	c.get(browser, "/broken").is(500)
	o.publish("User-agent: *\nDisallow: /news/\n")
	close(release)
	crawler.Wait()
	c.awaitRules("/news/")
	c.wantLog(0, "passive health checks")
}
