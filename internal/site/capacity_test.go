package site

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
)

func TestWhatTakesAPlace(t *testing.T) {
	for name, tt := range map[string]struct {
		r    *http.Request
		want int
	}{
		"a saved edit":         {newRequest(http.MethodPost, browser, "/slow"), 1},
		"an upgrade":           {newRequest(http.MethodGet, browser, "/slow", "Upgrade", "h2c"), 1},
		"a static file":        {newRequest(http.MethodGet, fooBot, "/slow.png"), 1},
		"a page's own request": {newRequest(http.MethodGet, browser, "/slow", asImage...), 1},
		"a person's page":      {newRequest(http.MethodGet, browser, "/slow", asPage...), 1},
		"an exempt path":       {newRequest(http.MethodGet, fooBot, "/health/slow"), 0},
		"an exempt client":     {newRequest(http.MethodGet, "UptimeRobot/2.0", "/slow"), 0},
		"robots.txt":           {newRequest(http.MethodGet, fooBot, "/robots.txt?slow"), 0},
		"an ACME challenge":    {newRequest(http.MethodGet, "Go-http-client/1.1", "/.well-known/acme-challenge/slow"), 0},
	} {
		run(t, name, func(t *testing.T) {
			c := newCrowd(t)
			s := c.site(withCapacity(1), func(o *Options) {
				o.Policy.Exempt = must(policy.ParseExemptions(o.Policy.Catalog, false, "/health", "UptimeRobot"))
			})
			if done := begin(func() *trip { return s.do(tt.r) }); len(done) > 0 {
				t.Fatal("it is not at the origin")
			}
			c.wantPlaces(tt.want, 0)
		})
	}
}

func TestThePageThatRobotsTxtRedirectsToTakesAPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.handle(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/robots.txt" {
				http.Redirect(rw, r, "/", http.StatusFound)
			}
			_, _ = io.WriteString(rw, "<html>")
		})
		if got := w.site(withCapacity(1)).get(fooBot, "/"); got.Cause != policy.Open || got.x.Turn.Place == nil {
			t.Errorf("the cause is %s, and the turn %+v", got.Cause, got.x.Turn)
		}
	})
}

func TestWhoWaitsHowLongAndForWhat(t *testing.T) {
	const button, waitingPage, unsaved, sentence = "<form", "will try again", "Nothing was saved", "please try again in a few seconds"
	for name, tt := range map[string]struct {
		method, agent string
		headers       []string
		option        option
		seconds       time.Duration
		kind, says    string
	}{
		"a browser":              {"GET", browser, asPage, withChallenge(), 2, "page", button},
		"a browser, with no key": {"GET", browser, asPage, withDamagedKey, 10, "page", waitingPage},
		"one with no challenge":  {"GET", browser, asPage, withoutChallenge, 10, "page", waitingPage},
		"a form":                 {"POST", browser, asPage, withChallenge(), 10, "write", unsaved},
		"an image":               {"GET", browser, asImage, withChallenge(), 10, "part", sentence},
		"an app that wants JSON": {"GET", browser, []string{"Accept", "application/json"}, withChallenge(), 10, "part", sentence},
		"a client with no name":  {"GET", "", nil, withChallenge(), 10, "part", sentence},
		"a search engine":        {"GET", "Googlebot/2.1", asPage, withChallenge(), 10, "search", sentence},
		"another crawler":        {"GET", gptBot, asPage, withChallenge(), 10, "crawler", sentence},
		"a monitor":              {"GET", "UptimeRobot/2.0", nil, withChallenge(), 10, "service", sentence},
		"a tool":                 {"GET", "curl/8.5.0", nil, withChallenge(), 10, "program", sentence},
	} {
		run(t, name, func(t *testing.T) {
			c := newCrowd(t)
			s := c.open(tt.option)
			first := c.stranger(tt.method, tt.agent, "/slow", tt.headers...)
			begin(func() *trip { return s.do(first) })
			got := s.do(c.stranger(tt.method, tt.agent, "/", tt.headers...))
			h, turn := got.Header(), got.x.Turn
			if got.Code != http.StatusTooManyRequests || got.Cause.String() != "busy" || turn.Waited != tt.seconds*time.Second || turn.Visitor != "new" {
				t.Errorf("got %d (%s) after %+v", got.Code, got.Cause, turn)
			}
			if body := got.Body.String(); !strings.Contains(body, tt.says) || strings.Contains(body, "noindex") || h["X-Robots-Tag"] != nil ||
				h.Get("Retry-After") != "10" || h.Get("Cache-Control") != "no-store" || (h["Refresh"] != nil) != (tt.says == waitingPage) {
				t.Errorf("got %v\n%s", h, body)
			}
			st := c.places()
			if (len(st.Busy) == 1) != (tt.says == button) || st.TurnedAway != 1 {
				t.Errorf("the status is %+v", st)
			}
			for _, class := range st.Classes {
				if class.Crowded != (class.Visitor == "new" && class.Kind == tt.kind) {
					t.Errorf("the status has %+v", class)
				}
			}
		})
	}
}

func withDamagedKey(o *Options) {
	o.Secret, o.Storage = "", &remotetest.Disk{Files: map[string]string{"robots/challenge/key.json": "damaged"}}
}

func TestAPrefetchStartsNoSpell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		c.send(s, browser, "/slow", asPage...)
		c.want(<-c.send(s, browser, "/", "Accept", "text/html", "Sec-Purpose", "prefetch"), http.StatusForbidden, "prefetch")
		if busy := c.places().Busy; len(busy) > 0 {
			t.Errorf("the status has %+v", busy)
		}
	})
}

func TestInABusySpellAPersonPressesOnceAndIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		c.beBusy(s)
		c.letGo()

		ann := s.user().signIn()
		page := ann.open("/news", clicked).because(policy.BusyAsked)
		if text := page.Body.String(); strings.Contains(text, "Disallow") || !strings.Contains(text, "busy") || page.Line() != 0 || page.x.Turn.Waited != 0 {
			t.Errorf("the page blames robots.txt, or came late:\n%s", text)
		}
		page.press().shows(asClicked)
		ann.open("/more", typed).is(http.StatusOK)

		// A second try needs no press, and a press needs no cookies and no second place.
		elsewhere := func(addr string) func(*http.Request) { return func(r *http.Request) { r.RemoteAddr = addr } }
		bob := s.user()
		bob.mangle = elsewhere("192.0.2.1:1")
		bob.open("/news", typed).is(http.StatusTooManyRequests)
		bob.open("/news", typed).is(http.StatusOK)
		(&user{site: s, mangle: elsewhere("198.51.100.1:1")}).open("/news", typed).submit().is(http.StatusOK)

		c.want(s.get("Googlebot/2.1", "/news", asPage...), http.StatusOK, "permitted")
		if st := c.engine.Status(); st.Hosts[0].Challenges.Asked != 4 || len(st.Hosts[0].Refusals) != 0 || st.Capacity[0].Busy[0].Asked != 4 {
			t.Errorf("the status is %+v", st)
		}
		time.Sleep(time.Minute)
		c.wantLog(1, "spell has ended")
		c.want(<-c.send(s, browser, "/", asPage...), http.StatusOK, "unbound")
	})
}

func TestAnEditorWhoHasJustComeIsNotAskedInASpell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		editor := s.user().signIn()
		editor.open("/edit", typed).is(http.StatusOK)
		c.beBusy(s)
		editor.send(http.MethodPost, "/edit", clicked, "http://shop.example/edit", "preview=1").is(http.StatusOK)
		editor.open("/edit", clicked).is(http.StatusOK)
		editor.send(http.MethodPost, "/edit", clicked, "http://shop.example/edit", "save=1").is(http.StatusOK)
		editor.open("/saved", clicked).is(http.StatusOK)
	})
}

func TestTheWaitingPageIsNoWayToForgeARequest(t *testing.T) {
	for name, set := range map[string]option{"with no challenge": withoutChallenge, "with one": withChallenge()} {
		run(t, name, func(t *testing.T) {
			c := newCrowd(t)
			s := c.open(set)
			ann := s.user().signIn()
			ann.mangle = func(r *http.Request) { r.Header.Set("Authorization", fmt.Sprint("Basic ", time.Now().UnixNano())) } // so never asked, and never known
			c.send(s, browser, "/slow", asImage...)
			page := ann.open("/delete", linked).is(http.StatusTooManyRequests)
			refresh := func() tab { return ann.send(http.MethodGet, "/delete", clicked, page.referrer(), "") }
			page = refresh().is(http.StatusTooManyRequests)
			c.letGo()
			refresh().shows(asLinked)
		})
	}
}

func TestHowAClientBecomesKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		want := func(visitor, addr, agent string, headers ...string) {
			t.Helper()
			r := newRequest(http.MethodGet, agent, "/", headers...)
			r.RemoteAddr = addr + ":1"
			if got := s.do(r).x.Turn.Visitor; got != visitor {
				t.Errorf("%s with %s is %s, want %s", addr, agent, got, visitor)
			}
		}
		want("new", "192.0.2.1", fooBot)
		want("returning", "192.0.2.200", fooBot)
		want("new", "192.0.3.1", fooBot)
		want("new", "192.0.2.1", barBot)
		want("new", "[2001:db8:1:1::1]", fooBot)
		want("returning", "[2001:db8:1:2::1]", fooBot)
		want("new", "192.0.2.1", fooBot, "Authorization", "Bearer a")
		want("returning", "198.51.100.1", barBot, "Authorization", "Bearer a")

		time.Sleep(time.Minute)
		want("regular", "192.0.2.1", fooBot)
		want("new", "203.0.113.1", fooBot) // just before a flood, so perhaps its first comer
		time.Sleep(50 * time.Second)
		c.beBusy(s)
		want("new", "203.0.114.1", fooBot)
		c.letGo()
		time.Sleep(time.Hour)
		want("returning", "203.0.113.1", fooBot)
		want("returning", "203.0.114.1", fooBot)
		want("regular", "192.0.2.1", fooBot)
	})
}

func TestMadeUpNamesShareOneLineAndOneTally(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		for i := range 101 {
			c.send(s, fmt.Sprint("Made", i, "Bot/1.0"), "/slow")
		}
		for i := range 5 {
			c.want(<-c.send(s, fmt.Sprint("Late", i, "Bot/1.0"), "/"), http.StatusTooManyRequests, "busy")
		}
		if rows := c.engine.Status().Hosts[0].Refusals; len(rows) != 1 || rows[0].Client != "" || rows[0].Count != 5 {
			t.Errorf("the refusals are %+v", rows)
		}
		// A crawler in the catalogue has a line of its own, so the full class turns away another.
		done := c.send(s, gptBot, "/")
		c.wantPlaces(1, 100)
		c.letGo()
		c.want(<-done, http.StatusOK, "permitted")
	})
}

func TestAClientThatHasGoneNeverReachesTheOrigin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		ctx, hangUp := context.WithCancel(t.Context())
		c.send(s, fooBot, "/slow")
		inLine := c.stranger(http.MethodGet, fooBot, "/").WithContext(ctx)
		done := begin(func() *trip { return s.do(inLine) })
		hangUp()
		c.want(<-done, http.StatusTooManyRequests, "busy")

		// This one hung up in an earlier step, such as a look-up of "verify", and would find a place at once.
		c.want(s.do(newRequest(http.MethodGet, "Googlebot/2.1", "/").WithContext(ctx)), http.StatusTooManyRequests, "busy")
		if st := c.places(); st.TurnedAway != 0 || len(st.Floods) > 0 {
			t.Errorf("the status blames us: %+v", st)
		}
		if hosts := c.engine.Status().Hosts; len(hosts) != 1 || len(hosts[0].Refusals) > 0 {
			t.Errorf("the status lists a refusal: %+v", hosts)
		}
	})
}

func TestOurOwnFetchNeedsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.site(withCapacity(1))
		c.serving = s
		c.send(s, fooBot, "/slow")
		c.wantFetches(1)
		c.send(s, fooBot, "other.example/")
		c.wantFetches(2)
	})
}

func TestAReloadKeepsThePlacesTheWaitersAndTheRegulars(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		old := c.open()
		old.get(browser, "/")
		time.Sleep(time.Minute)
		c.send(old, fooBot, "/slow")
		early := c.send(old, fooBot, "/")
		c.open(withDelay).Close() // a load that fails
		renewed := c.open()
		old.Close()
		late := c.send(renewed, fooBot, "/")
		c.wantPlaces(1, 2)
		if turn := renewed.get(browser, "/").x.Turn; turn.Visitor != "regular" {
			t.Errorf("the regular's turn is %+v", turn)
		}
		c.letGo()
		c.want(<-early, http.StatusOK, "permitted")
		c.want(<-late, http.StatusOK, "permitted")

		c.open(withCapacity(8)).Close()
		if c.places().Places != 1 {
			t.Error("a failed load has left its number")
		}
		renewed.Close()
		if len(c.engine.Origins.Status()) != 0 {
			t.Error("the places have outlived their site")
		}
	})
}

func TestAStopAnswersThoseWhoWaitAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		inside, waiting, began := c.send(s, fooBot, "/slow"), c.send(s, fooBot, "/"), time.Now()
		c.engine.Origins.Stop()
		c.want(<-waiting, http.StatusTooManyRequests, "busy")
		c.want(<-c.send(s, fooBot, "/"), http.StatusTooManyRequests, "busy")
		c.want(<-c.send(s, "UptimeRobot/2.0", "/"), http.StatusOK, "permitted")
		c.letGo()
		c.want(<-inside, http.StatusOK, "permitted")
		if took := time.Since(began); took > time.Millisecond {
			t.Errorf("it took %v", took)
		}
	})
}

func TestObserveModeCountsEveryoneAndHoldsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open(observing)
		for _, agent := range []string{browser, browser, gptBot, fooBot} {
			c.send(s, agent, "/private/slow", asPage...)
		}
		if st := c.places(); st.MostInUse != 4 || st.Waiting != 0 || !st.Observing {
			t.Errorf("got %+v", st)
		}
	})
}

func TestTheStatusNamesWhoUsesTheOriginAndKeepsTenFloods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t)
		s := c.open()
		c.handle(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(must(time.ParseDuration(r.URL.RawQuery)))
			_, _ = io.WriteString(w, "page")
		})
		for range 12 {
			time.Sleep(5 * time.Minute)
			c.send(s, "Googlebot/2.1", "/export?20s")
			c.want(<-c.send(s, "Googlebot/2.1", "/?1s"), http.StatusTooManyRequests, "busy")
		}
		s.get("curl/8.5.0", "/small?1s")
		st := c.places()
		if top := st.Lines; len(top) != 2 || top[0].Client != "Googlebot" || top[0].Example != "/export?20s" || top[0].Share < 0.85 || top[1].Example != "/small?1s" {
			t.Errorf("the lines are %+v", top)
		}
		if len(st.Floods) != 10 || st.Floods[8].Ended.Sub(st.Floods[8].Began) != 9*time.Second || st.Floods[8].SearchEngines != 1 || !st.Floods[9].Ended.IsZero() {
			t.Errorf("the floods are %+v", st.Floods)
		}
		c.wantLog(12, "is crowded")
		c.wantLog(12, "search engine was turned away")
	})
}
