package edge

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
)

func withCapacity(places int) option {
	return func(o *Options) { o.Name, o.Policy.Capacity = shop, places }
}

// A crowd keeps a world's origin full. The origin holds each URL that has "slow" in it until the test lets one go.
type crowd struct {
	*world
	letGo chan struct{}
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{newWorld(t, ""), make(chan struct{})}
	c.handle(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.RequestURI, "slow") {
			<-c.letGo
		}
		sessions(w, r)
	})
	t.Cleanup(func() { close(c.letGo) })
	return c
}

func (c *crowd) open(options ...option) *testSite {
	return c.site(append([]option{withRules(noPrivate), withChallenge(), withCapacity(1)}, options...)...)
}

func (c *crowd) places() capacity.Status { return c.engine.Capacity()[0].Status }

// start sends a request that will stay at the origin or in a line, and returns once it is there.
func (c *crowd) start(send func() *trip) <-chan *trip {
	c.t.Helper()
	inside := func() int { st := c.places(); return st.InUse + st.Waiting }
	before, done := inside(), make(chan *trip, 1)
	go func() { done <- send() }()
	expect.Eventually(c.t, "the request takes a place or waits", func() bool { return inside() > before || len(done) > 0 })
	if len(done) > 0 {
		c.t.Fatalf("the request was answered at once, with %d", (<-done).Code)
	}
	return done
}

func (c *crowd) fill(s *testSite) { c.start(func() *trip { return s.get(barBot, "/slow") }) }

func (c *crowd) want(got *trip, status int, cause string) {
	c.t.Helper()
	if got.Code != status || got.Cause.String() != cause {
		c.t.Errorf("%s: got %d (%s), want %d (%s)", got.live.RequestURI, got.Code, got.Cause, status, cause)
	}
}

var asImage = []string{"Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "no-cors", "Sec-Fetch-Dest", "image"}

func TestWhatTakesNoPlace(t *testing.T) {
	c := newCrowd(t)
	s := c.open(func(o *Options) {
		o.Policy.Exempt = must(policy.ParseExemptions(o.Policy.Catalog, false, "/health", "UptimeRobot"))
	})
	c.fill(s)
	for name, got := range map[string]*trip{
		"a saved edit":           s.do(request(http.MethodPost, browser, "/private/edit")),
		"an upgrade":             s.get(browser, "/private/socket", "Upgrade", "websocket"),
		"an exempt path":         s.get(fooBot, "/health"),
		"an exempt client":       s.get("UptimeRobot/2.0", "/"),
		"robots.txt":             s.get(fooBot, "/robots.txt"),
		"an ACME challenge":      s.get("Go-http-client/1.1", "/.well-known/acme-challenge/x"),
		"a static file":          s.get(fooBot, "/logo.png"),
		"a page's own request":   s.get(browser, "/load.php", asImage...),
		"a person, no challenge": c.open(func(o *Options) { o.Policy.Challenge = nil }).get(browser, "/private/x", "Accept", "text/html"),
	} {
		if got.Code != http.StatusOK {
			t.Errorf("%s got %d", name, got.Code)
		}
	}
	c.want(s.get(gptBot, "/private/x"), http.StatusForbidden, "disallowed")
}

func TestWhoWaitsHowLongAndForWhat(t *testing.T) {
	for name, x := range map[string]struct {
		agent, target string
		headers       []string
		seconds       time.Duration
		status        int
	}{
		"a browser":                   {browser, "/", []string{"Accept", "text/html"}, 2, 403},
		"a search engine":             {"Googlebot/2.1", "/", []string{"Accept", "text/html"}, 10, 429},
		"a made-up name":              {"Zq8/1.0", "/", []string{"Accept", "text/html"}, 10, 429},
		"a disallowed image":          {browser, "/private/a.png", asImage, 10, 429},
		"a generated archive":         {fooBot, "/snapshot.tar.gz", nil, 10, 429},
		"a script on a plain page":    {browser, "/api", []string{"X-Requested-With", "XMLHttpRequest"}, 10, 429},
		"a prefetch, with no watcher": {browser, "/", []string{"Accept", "text/html", "Sec-Purpose", "prefetch"}, 2, 403},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrowd(t)
			s := c.open()
			c.fill(s)
			done := c.start(func() *trip { return s.get(x.agent, x.target, x.headers...) })
			if c.advance(x.seconds*time.Second - 1); c.places().Waiting != 1 {
				t.Fatal("it has stopped waiting")
			}
			c.advance(1)
			got, asked := <-done, name == "a browser"
			if got.Code != x.status || got.Header().Get("Cache-Control") == "" || strings.Contains(got.Body.String(), "<form") != asked {
				t.Errorf("got %d %v\n%s", got.Code, got.Header(), got.Body)
			}
			if x.status == 429 && (got.Header().Get("Retry-After") != "10" || got.Action() != policy.Throttle || got.Cause.String() != "busy" ||
				!strings.Contains(got.Body.String(), "The site is busy")) {
				t.Errorf("got %s (%s) %v\n%s", got.Action(), got.Cause, got.Header(), got.Body)
			}
		})
	}
}

// beBusy starts a spell on allowed URLs, and leaves the origin full.
func (c *crowd) beBusy(s *testSite) {
	c.fill(s)
	done := c.start(func() *trip { return s.user().open("/", typed).trip })
	c.advance(2 * time.Second)
	c.want(<-done, http.StatusForbidden, "busy")
}

func TestInABusySpellAPersonPressesOnceAndIsServed(t *testing.T) {
	c := newCrowd(t)
	s := c.open()
	c.beBusy(s)
	c.letGo <- struct{}{}

	ann := s.user().signIn()
	page := ann.open("/news", clicked).because(policy.BusyAsked)
	if text := page.Body.String(); strings.Contains(text, "Disallow") || !strings.Contains(text, "busy") || page.Line() != 0 {
		t.Errorf("the page blames robots.txt:\n%s", text)
	}
	page.press().shows(`GET by ann, from "same-origin" with "http://shop.example/"`)
	ann.open("/more", typed).is(http.StatusOK)

	// A second try needs no press, and a press needs no cookies and no second place.
	bob := s.user()
	bob.open("/news", typed).is(http.StatusForbidden)
	bob.open("/news", typed).is(http.StatusOK)
	(&user{site: s}).open("/news", typed).submit().is(http.StatusOK)

	c.want(s.get("Googlebot/2.1", "/news", "Accept", "text/html"), http.StatusOK, "permitted")
	if st := c.engine.Status(); st.Hosts[0].Challenges.Asked != 4 || len(st.Hosts[0].Refusals) != 0 || len(st.Capacity[0].Busy) != 1 {
		t.Errorf("the status is %+v", st)
	}
	c.advance(time.Minute)
	s.user().open("/news", typed).is(http.StatusOK)
}

func TestWithoutAKeyABrowserWaitsLikeAnyOther(t *testing.T) {
	c := newCrowd(t)
	s := c.open(func(o *Options) {
		o.Secret, o.Storage = "", &remotetest.Disk{Files: map[string]string{"robots/challenge/key.json": "damaged"}}
	})
	c.fill(s)
	done := c.start(func() *trip { return s.user().open("/", typed).trip })
	c.advance(2 * time.Second)
	expect.Eventually(t, "it waits again", func() bool { return c.places().Waiting == 1 })
	c.letGo <- struct{}{}
	c.want(<-done, http.StatusOK, "unbound")
}

func TestAPassGetsItsOwnLineAfterAMinute(t *testing.T) {
	for age, own := range map[time.Duration]bool{59 * time.Second: false, 61 * time.Second: true} {
		c := newCrowd(t)
		s := c.open()
		ann := s.user()
		ann.open("/private/a", typed).press()
		c.advance(age)
		c.fill(s)
		for range 3 {
			presser := &user{site: s}
			c.start(func() *trip { return presser.open("/private/slow", typed).submit().trip })
		}
		done := c.start(func() *trip { return ann.open("/private/b", typed).trip })
		ahead := map[bool]int{true: 2, false: 4}[own]
		for range ahead {
			if len(done) > 0 {
				t.Fatalf("a pass of %s was served too early", age)
			}
			waiting := c.places().Waiting
			c.letGo <- struct{}{}
			expect.Eventually(t, "the next turn", func() bool { return c.places().Waiting < waiting })
		}
		c.want(<-done, http.StatusOK, "remembered")
	}
}

func TestMadeUpNamesShareOneLineAndOneTally(t *testing.T) {
	c := newCrowd(t)
	s := c.open()
	c.fill(s)
	for i := range 100 {
		go s.get("Made"+strconv.Itoa(i)+"/1.0", "/slow")
	}
	expect.Eventually(t, "the line is full", func() bool { return c.places().Waiting == 100 })
	for i := range 5 {
		c.want(s.get("Late"+strconv.Itoa(i)+"Bot/1.0", "/"), http.StatusTooManyRequests, "busy")
	}
	if rows := c.engine.Status().Hosts[0].Refusals; len(rows) != 1 || rows[0].Client != "" || rows[0].Count != 5 {
		t.Errorf("the refusals are %+v", rows)
	}
	c.wantLog(1, "throttled a client")
	done := c.start(func() *trip { return s.get("Googlebot/2.1", "/") })
	c.letGo <- struct{}{}
	c.letGo <- struct{}{}
	c.want(<-done, http.StatusOK, "permitted")
}

func TestAClientThatHangsUpInLineNeverReachesTheOrigin(t *testing.T) {
	c := newCrowd(t)
	s := c.open()
	c.fill(s)
	ctx, hangUp := context.WithCancel(t.Context())
	done := c.start(func() *trip {
		return s.do(request(http.MethodGet, browser, "/", "Accept", "text/html").WithContext(ctx))
	})
	hangUp()
	c.want(<-done, http.StatusTooManyRequests, "busy")
}

func TestOurOwnFetchNeedsNoPlace(t *testing.T) {
	c := newCrowd(t)
	s := c.site(withCapacity(1))
	c.serving = s
	c.fill(s)
	c.wantFetches(1)
	c.start(func() *trip { return s.get(fooBot, "other.example/") })
	c.wantFetches(2)
}

func TestAReloadKeepsThePlacesAndThoseWhoWait(t *testing.T) {
	c := newCrowd(t)
	old := c.open()
	c.fill(old)
	early := c.start(func() *trip { return old.get(fooBot, "/") })
	c.open(withCapacity(1), withDelay).Close() // a load that fails
	renewed := c.open()
	old.Close()
	late := c.start(func() *trip { return renewed.get(fooBot, "/") })
	if st := c.places(); st.InUse != 1 || st.Waiting != 2 {
		t.Errorf("after the reload: %+v", st)
	}
	c.letGo <- struct{}{}
	c.want(<-early, http.StatusOK, "permitted")
	c.want(<-late, http.StatusOK, "permitted")

	if c.open(withCapacity(8)).Close(); c.places().Places != 1 {
		t.Error("a failed load has left its number")
	}
	if renewed.Close(); len(c.engine.Capacity()) != 0 {
		t.Error("the places have outlived their site")
	}
}

func TestObserveModeCountsEveryoneAndHoldsNobody(t *testing.T) {
	c := newCrowd(t)
	s := c.open(observing, func(o *Options) { o.Policy.Challenge = nil })
	for _, agent := range []string{browser, gptBot, fooBot} {
		c.start(func() *trip { return s.get(agent, "/private/slow") })
	}
	if st := c.places(); st.MostInUse != 3 || st.Waiting != 0 || !st.Observing {
		t.Errorf("got %+v", st)
	}
}
