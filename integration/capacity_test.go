package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const onePlace = keyedChallenge + "\ncapacity 1"

type placesStatus struct {
	Site            string
	Places, Waiting int
	InUse           int `json:"in_use"`
	MostInUse       int `json:"most_in_use"`
	TurnedAway      int `json:"turned_away"`
	Busy            []struct{ URLs string }
}

// places returns the state of each site's places, as an admin endpoint gives it.
func (e endpoint) places() []placesStatus {
	e.t.Helper()
	var status struct{ Capacity []placesStatus }
	expect.NoError(e.t, json.Unmarshal([]byte(e.get("", "/robots/status").is(http.StatusOK).body), &status))
	return status.Capacity
}

func (e endpoint) awaitPlaces(inUse, waiting int) {
	e.t.Helper()
	expect.Eventually(e.t, fmt.Sprintf("%d places in use and %d waiting", inUse, waiting), func() bool {
		used, waits := 0, 0
		for _, site := range e.places() {
			used, waits = used+site.InUse, waits+site.Waiting
		}
		return used == inUse && waits == waiting
	})
}

// holdAt makes the origin work on a path until it is released, as PHP would even with the client gone.
func (o *origin) holdAt(t *testing.T, path string) (release func()) {
	released := make(chan struct{})
	o.handle(path, func(http.ResponseWriter, *http.Request) { <-released })
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

// begin sends a tool's request, and does not wait for the answer.
func (e endpoint) begin(method, target string, headers ...string) (hangUp func()) {
	return e.beginAs(curl, method, target, headers...)
}

func (e endpoint) beginAs(agent, method, target string, headers ...string) (hangUp func()) {
	ctx, cancel := context.WithCancel(e.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if resp, err := e.client.Do(e.request(method, agent, target, "", headers...).WithContext(ctx)); err == nil {
			<-ctx.Done()
			resp.Body.Close()
		}
	}()
	return func() { cancel(); <-ended }
}

var networks atomic.Uint32

// stranger returns the header of a client from a network that has not been here. The server must trust loopback as a proxy.
func stranger() []string {
	n := networks.Add(1)
	return from(fmt.Sprintf("10.%d.%d.1", n>>8&255, n&255))
}

func later(ask func() reply) <-chan reply {
	answered := make(chan reply, 1)
	go func() { answered <- ask() }()
	return answered
}

func TestAPlaceOutlastsAClientThatHangsUp(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	release := o.holdAt(t, "/slow")
	c := setup{global: behindProxy}.start(t, "http://:PORT {\nlog\nrobots {\n"+onePlace+"\n}\nreverse_proxy "+o.addr+"\n}")
	hangUp := c.begin(http.MethodGet, "/slow")
	expect.Eventually(t, "the origin works", func() bool { return len(o.requests("/slow")) == 1 })
	hangUp()
	hangUp = c.begin(http.MethodGet, "/impatient", stranger()...)
	c.admin.awaitPlaces(1, 1)
	hangUp()
	c.waitLog("handled request", "/impatient", `"action":"throttle","cause":"busy"`, `"waited":`, `"visitor":"new"`)

	patient := later(func() reply { return c.get(curl, "/patient", stranger()...) })
	c.admin.awaitPlaces(1, 1)
	c.send(http.MethodPost, browser, "/save", "text=1").equals(page)
	c.get(browser, "/logo.png").is(http.StatusOK)
	release()
	(<-patient).equals(page)
	if c.admin.awaitPlaces(0, 0); len(o.requests("/impatient")) != 0 {
		t.Error("a client that hung up in line reached the origin")
	}
	c.wantLog(0, `"level":"error"`)
}

func TestNoEndingLeaksAPlace(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	o.handle("/aborted", dies("<P>half", "Content-Type", "text/html"))
	o.handle("/timeout", hangs)
	o.handle("/ws", websocket.Handler(func(conn *websocket.Conn) { _, _ = conn.Read(make([]byte, 1)) }).ServeHTTP)
	dir := folder(t, map[string]string{"outer.html": `<P>{{httpInclude "/inner"}}`})
	c := setup{dir: dir}.start(t, fmt.Sprintf(`http://:PORT {
		robots {
			%s
		}
		handle /outer.html {
			templates
			file_server
		}
		handle /failing {
			error 503
		}
		handle /old {
			rewrite /new?from=old
			respond {uri}
		}
		handle /timeout {
			reverse_proxy %[2]s {
				transport http {
					response_header_timeout 50ms
				}
			}
		}
		handle {
			reverse_proxy %[2]s
		}
		handle_errors {
			respond "sorry" {err.status_code}
		}
	}`, onePlace, o.addr))

	c.get(curl, "/aborted").isBroken()
	c.get(gooru, "/aborted").isBroken() // the filter panics to leave the page unfinished
	c.get(curl, "/timeout").is(http.StatusGatewayTimeout).has("sorry")
	c.get(curl, "/failing").is(http.StatusServiceUnavailable).has("sorry")
	c.get(curl, "/old").equals("/new?from=old")
	conn, err := websocket.Dial("ws://"+c.addr+"/ws", "", "http://"+c.addr)
	expect.NoError(t, err)
	defer conn.Close()

	// With one place, these would wait for themselves if their inner requests needed another.
	c.get(curl, "/outer.html").equals("<P>" + page)
	c.visitor().withoutCookies().press("/private/page").equals(page)
	if c.admin.awaitPlaces(0, 0); c.admin.places()[0].TurnedAway != 0 {
		t.Errorf("got %+v", c.admin.places())
	}
}

func TestLongAnswersGiveTheirPlaceBack(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	ended := make(chan string, 2)
	for path, first := range map[string]http.HandlerFunc{
		"/events":   serve("data: 1\n\n", "Content-Type", "text/event-stream"),
		"/download": serve(strings.Repeat("x", mebibyte), "Content-Type", "application/zip"),
	} {
		o.handle(path, func(w http.ResponseWriter, r *http.Request) {
			first(w, r)
			flushed(w, "")
			hangs(w, r)
			ended <- path
		})
	}
	o.handle("/large", serve(strings.Repeat("x", mebibyte-1)))
	c := setup{global: "servers {\nprotocols h1 h2c\n}"}.start(t, proxySite(onePlace, o))
	for _, path := range []string{"/events", "/download"} {
		hangUp := c.begin(http.MethodGet, path)
		expect.Eventually(t, "the origin answers", func() bool { return len(o.requests(path)) == 1 })
		c.get(curl, "/next").equals(page)
		if hangUp(); <-ended != path {
			t.Errorf("the origin has not learnt that the client of %s has gone", path)
		}
	}

	// Over HTTP/2, a reader can stall an answer that the kernel's buffers would have taken.
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	slow := c.endpoint
	slow.client = &http.Client{Transport: &http.Transport{Protocols: protocols, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 16}}}
	defer slow.client.CloseIdleConnections()
	defer slow.begin(http.MethodGet, "/large")()
	expect.Eventually(t, "the origin answers", func() bool { return len(o.requests("/large")) == 1 })
	c.get(curl, "/next").equals(page)
}

func TestAReloadKeepsPlacesAndLines(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	release := o.holdAt(t, "/slow")
	site := func(host string) string {
		return strings.Replace(proxySite(onePlace, o), ":PORT", host+":PORT", 1) + "\n"
	}
	c := setup{global: behindProxy}.start(t, site("wiki.test"))
	ask := func(target string) <-chan reply {
		return later(func() reply { return c.get(googlebot, target, append(stranger(), "Host", "wiki.test")...) })
	}
	first := ask("/slow")
	c.admin.awaitPlaces(1, 0)
	second := ask("/second")
	c.admin.awaitPlaces(1, 1)

	c.reload(site("a-new-site-that-sorts-first.test") + site("wiki.test"))
	third := ask("/third")
	c.admin.awaitPlaces(1, 2)
	c.get(googlebot, "/", "Host", "a-new-site-that-sorts-first.test").equals(stripped)
	release()
	(<-first).is(http.StatusOK)
	(<-second).equals(stripped)
	(<-third).equals(stripped)
	if all := c.admin.places(); len(all) != 2 || all[1].Site != "wiki.test on "+c.addr || all[1].MostInUse != 1 {
		t.Errorf("got %+v", all)
	}
}

// beBusy has one new browser take a site's only place at /slow, and the next start a busy spell.
func (c *caddy) beBusy(headers ...string) {
	c.t.Helper()
	asBrowser := func() []string {
		return slices.Concat([]string{"Accept", "text/html"}, stranger(), headers)
	}
	c.t.Cleanup(c.beginAs(browser, http.MethodGet, "/slow", asBrowser()...))
	c.admin.awaitPlaces(1, 0)
	c.get(browser, "/", asBrowser()...).is(http.StatusTooManyRequests).has(challengeTitle)
}

func TestSitesThatGiveOneNameShareTheirPlaces(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	release := o.holdAt(t, "/slow")
	site := func(host, capacity string) string {
		return strings.Replace(proxySite("capacity "+capacity, o), ":PORT", host+":PORT", 1) + "\n"
	}
	c := setup{global: behindProxy}.start(t, site("wiki.test", "1 php")+site("blog.test", "1 php")+site("git.test", "1"))
	defer c.begin(http.MethodGet, "/slow", append(stranger(), "Host", "wiki.test")...)()
	c.admin.awaitPlaces(1, 0)
	blog := later(func() reply { return c.get(curl, "/", append(stranger(), "Host", "blog.test")...) })
	c.admin.awaitPlaces(1, 1)
	c.get(curl, "/", append(stranger(), "Host", "git.test")...).equals(page)
	if out, _ := run(t, c.dir, "robots", "status", "--address", c.admin.addr, "--host", "blog.test"); !strings.Contains(out, " php ") || strings.Contains(out, "git.test") {
		t.Errorf("the status of one host is\n%s", out)
	}
	release()
	(<-blog).equals(page)
	c.wantMetric(`caddy_robots_places{site="php"}`, 1)
	c.tryReload(site("wiki.test", "1 php") + site("blog.test", "2 php")).has("must give the same number")
}

func TestAClientThatHangsUpDuringVerifyNeverReachesTheOrigin(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer silent.Close()
	expect.NoError(t, silent.SetDeadline(time.Now().Add(time.Minute)))
	o := newOrigin(t, "")
	options := fmt.Sprintf("capacity 4\nverify {\nresolver %s\n}\nclient FooBot {\ndns foo.test\n}", silent.LocalAddr())
	c := setup{global: behindProxy}.start(t, "http://:PORT {\nlog\nrobots {\n"+options+"\n}\nreverse_proxy "+o.addr+"\n}")
	hangUp := c.beginAs(fooBot, http.MethodGet, "/for-nobody", from(falseAddr)...)
	_, _, err = silent.ReadFrom(make([]byte, 512)) // the look-up has begun
	expect.NoError(t, err)
	hangUp()
	c.waitLog("handled request", "/for-nobody")
	if len(o.requests("/for-nobody")) > 0 {
		t.Error("the origin has made the page")
	}
}

func TestOperatorsSeeABusySpell(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	release := o.holdAt(t, "/slow")
	c := setup{global: behindProxy}.start(t, proxySite(onePlace, o))
	c.awaitRules("/private/")
	status := func() (string, int) { return run(t, c.dir, "robots", "status", "--address", c.admin.addr) }
	if out, code := status(); code != 0 || !containsAll(out, []string{"Capacity", c.addr}) {
		t.Errorf("on a quiet day, status ends with %d:\n%s", code, out)
	}
	c.beBusy()
	// An indexer with a browser's header must not take the page for one that is gone.
	c.visitor(stranger()...).open("/news").is(http.StatusTooManyRequests).with("Retry-After", "10").with("X-Robots-Tag", "").
		has(challengeTitle, "busy").lacks("Disallow").lacks("noindex")
	c.get(browser, "/api", append(stranger(), "Accept", "application/json")...).equals(page)

	of := func(metric string) string { return fmt.Sprintf(`caddy_robots_%s{site="%s"}`, metric, c.addr) }
	c.wantMetric(of("places"), 1)
	c.wantMetric(of("places_in_use"), 1)
	c.wantMetric(of("waiting_requests"), 0)
	c.wantMetric(of("wait_seconds_count"), 1)
	c.wantMetric(`caddy_robots_busy{site="`+c.addr+`",urls="allowed"}`, 1)
	c.wantMetric(`caddy_robots_busy{site="`+c.addr+`",urls="disallowed"}`, 0)
	c.wantMetric(`caddy_robots_crowded{kind="page",site="`+c.addr+`",visitor="new"}`, 1)
	c.wantMetric(`caddy_robots_turned_away_total{kind="page",site="`+c.addr+`",visitor="regular"}`, 0)
	c.wantLog(0, "http.handlers.robots", `"10.0.`)
	c.wantLog(1, "busy spell starts", `"urls":"allowed"`, c.addr)
	c.wantLog(1, "challenged a client", `"cause":"busy"`)
	if out, code := status(); code != 1 || !containsAll(out, []string{"busy spell", "on allowed URLs", "(2 so far)", "new browsers that open allowed pages come faster", "Floods", "/slow"}) {
		t.Errorf("in a spell, status ends with %d:\n%s", code, out)
	}

	release()
	v := c.visitor(stranger()...)
	v.open("/news").is(http.StatusTooManyRequests)
	v.ask(http.MethodPost, "/news", pressBody, "Content-Type", formType).is(http.StatusSeeOther)
	v.open("/news").equals(page)
	c.get(googlebot, "/news", "Accept", "text/html").equals(stripped)
}

func TestFullClassesTakeBoundedMemory(t *testing.T) {
	measuring(t)
	o := newOrigin(t, "")
	o.holdAt(t, "/slow")
	c := setup{global: behindProxy}.start(t, proxySite("capacity 1", o))
	defer c.begin(http.MethodGet, "/slow")()
	c.admin.awaitPlaces(1, 0)
	before := c.peakMemory()

	// Those who wait keep their connections, and the others hang up once they have their answer.
	var swarm sync.WaitGroup
	defer swarm.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	sent := 0
	for _, total := range []int{2_000, 20_000} {
		for ; sent < total; sent++ {
			// Clients with one set of credentials return, and the others are new.
			agent, headers := []string{curl, gooru, googlebot, browser, "UptimeRobot/2.0"}[sent%5], stranger()
			if sent%2 == 0 {
				headers = append(headers, "Authorization", "Bearer "+agent)
			}
			req := c.request(http.MethodGet, agent, fmt.Sprint("/slow?", sent), "", headers...).WithContext(ctx)
			swarm.Go(func() {
				if resp, err := c.client.Do(req); err == nil {
					resp.Body.Close()
				}
			})
			if sent%200 == 199 {
				expect.Eventually(t, "they have come", func() bool { st := c.admin.places()[0]; return st.Waiting+st.TurnedAway > sent-200 }) // some get a place
			}
		}
		wantGrowth(t, fmt.Sprintf("after %d requests, with %d waiting, memory", total, c.admin.places()[0].Waiting), before, c.peakMemory(), 250)
	}
}
