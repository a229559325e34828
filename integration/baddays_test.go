package integration

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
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

func TestABurstOfRequestsForRobotsTxtIsServed(t *testing.T) {
	t.Parallel()
	const hosts = 150
	o, release := newOrigin(t, ""), make(chan struct{})
	var asked sync.Once
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		// Our own fetches hang until the queue is full and a client's request comes in their place.
		if r.UserAgent() != "caddy-robots" {
			asked.Do(func() { close(release) })
		}
		<-release
		write(w, noPrivate)
	})
	c := front(t, "block GPTBot", o)
	var clients sync.WaitGroup
	for i := range hosts {
		clients.Go(func() { c.get(gooru, "/robots.txt", "Host", fmt.Sprint(i, ".test")).is(200).has(noPrivate, "GPTBot") })
	}
	clients.Wait()
	c.wantLog(1, `"limit":"fetches"`)
	if n := c.metric(`caddy_robots_limits_reached_total{limit="fetches"}`); n < 1 {
		t.Errorf("the full queue was counted %v times", n)
	}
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

func TestEverySpellingOfAHostIsOneHost(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "", o)
	c.get(gooru, "/private/", "Host", "shop.example").is(403)
	o.handle("/robots.txt", answer(503, ""))
	for _, host := range []string{"shop.example:80", "shop.example.", "SHOP.example.:80", "shop.example:1234"} {
		c.get(gooru, "/private/", "Host", host).is(403)
	}
}

func TestASiblingHandlerEnforcesAPublishedBlock(t *testing.T) {
	t.Parallel()
	proxy := "reverse_proxy " + newOrigin(t, noPrivate).addr
	c := start(t, "http://:PORT {\nhandle /shop/* {\nrobots\n"+proxy+"\n}\nhandle {\nrobots {\nblock GPTBot\ndisallow /*?sort=\n}\n"+proxy+"\n}\n}")
	c.get(gptBot, "/shop/a").is(403).has("line 10 ")
	c.get(gptBot, "/").is(403).has("line 10 ")
	c.get(gooru, "/shop/a?sort=1").is(403)
	c.get(gooru, "/shop/a").is(200)
	c.wantLog(0, "second robots block")
}

func TestRedirectsToAnotherSiteWithStrictSNI(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/secret", serve("User-agent: *\nDisallow: /the-secret\n"))
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		if path, ok := map[string]string{"alias.test": "/robots.txt", "prying.test": "/secret"}[r.Host]; ok {
			redirect("https://named.test"+path)(w, r)
			return
		}
		write(w, noPrivate)
	})
	c := setup{global: "servers {\nstrict_sni_host on\n}"}.start(t,
		"alias.test:PORT, prying.test:PORT, named.test:PORT {\ntls internal\nrobots\nreverse_proxy "+o.addr+"\n}")
	as := func(host string) endpoint {
		c.waitLog("certificate obtained successfully", host)
		e := newEndpoint(t)
		e.scheme, e.addr = "https", c.addr
		e.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{ServerName: host, InsecureSkipVerify: true}
		expect.Eventually(t, "the certificate to be in use", func() bool { return e.get(browser, "/", "Host", host).err == nil })
		return e
	}
	as("alias.test").get(gooru, "/private/", "Host", "alias.test").is(403)
	as("prying.test").get(gooru, "/the-secret", "Host", "prying.test").is(200)
	if n := len(o.requests("/secret")); n != 0 {
		t.Errorf("a redirect led %d fetches to another site's page", n)
	}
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

func TestEveryKindOfHealthCheckIsHeeded(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		check   string
		handler http.HandlerFunc
	}{
		"a slow answer":            {"unhealthy_latency 1s", func(w http.ResponseWriter, _ *http.Request) { time.Sleep(1100 * time.Millisecond); write(w, noPrivate) }},
		"a status that is no 5xx":  {"unhealthy_status 403", answer(403, "")},
		"a failure that is hidden": {"unhealthy_status 5xx\n@bad status 5xx\nhandle_response @bad {\nrespond sorry 200\n}", answer(500, "")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t, "")
			o.handle("/robots.txt", tt.handler)
			c := start(t, strings.NewReplacer("unhealthy_status 5xx", tt.check, "500ms", "1h\nmax_fails 9").Replace(checkedSite("refresh 1ms", "", o)))
			for range 5 {
				c.get(gooru, "/").is(200)
				time.Sleep(5 * time.Millisecond)
			}
			if c.wantLog(1, "passive health checks"); o.ownFetches() != 1 {
				t.Errorf("%d fetches, want 1", o.ownFetches())
			}
		})
	}
}

func TestASiteThatIsWrittenWithAFinalDot(t *testing.T) {
	t.Parallel()
	c := start(t, strings.Replace(proxySite("", newOrigin(t, noPrivate)), ":PORT", "shop.example.:PORT", 1))
	c.get(gooru, "/private/", "Host", "shop.example.").is(403)
}
