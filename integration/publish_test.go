package integration

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
)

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

func TestDisallowAddsToEveryGroup(t *testing.T) {
	t.Parallel()
	const robotsTxt = noPrivate + "\nUser-agent: Googlebot\nDisallow: /old/\n"
	c := front(t, "disallow /*do=diff /tmp/\ndisallow /*do=edit", newOrigin(t, robotsTxt))
	c.get(browser, "/robots.txt").has(robotsTxt, "Disallow: /*do=edit")
	c.get(googlebot, "/old/").is(403).has("line 5 ")
	c.get(googlebot, "/private/").is(200)
	for agent, status := range map[string]int{googlebot: 403, fooBot: 403, curl: 200, browser: 200} {
		c.get(agent, "/doku.php?id=a&do=diff").is(status)
	}
}

func TestThePublishedFileKeepsTheOriginsCacheControl(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", serve(noPrivate, "Cache-Control", "max-age=300"))
	front(t, "disallow /tmp/", o).get(gooru, "/robots.txt").has("/tmp/").with("Cache-Control", "max-age=300")
}
