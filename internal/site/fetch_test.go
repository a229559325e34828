package site

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

func TestPeopleCauseNoFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		if d := w.site(withGrace, withDelay).judge(browser, "/private/"); d.Cause != policy.Unbound {
			t.Errorf("the decision is %+v", d)
		}
		w.wantFetches(0)
	})
}

func TestTheLastGoodCopyOutlivesAnOutageAndAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		s := w.site()
		s.want(policy.Disallowed, fooBot, "/private/")
		w.change(answering(503, ""))
		s.Close()
		s = w.site()
		s.want(policy.Disallowed, fooBot, "/private/")
		s.want(policy.Permitted, fooBot, "other.example/private/")
		w.wantLog(1, "the last good copy stands")
		w.wantLog(1, "everyone passes")

		w.change(answering(200, noNews))
		s.want(policy.Disallowed, fooBot, "/news/")
		w.wantLog(1, "available again")
	})
}

func TestEverySpellingOfAHostHasItsCopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, usual := range []string{shop, shop + ":8080"} {
			w := newWorld(t, noPrivate)
			s := w.site()
			s.want(policy.Disallowed, fooBot, usual+"/private/")
			w.change(answering(500, ""))
			for _, host := range []string{shop, "SHOP.example.", shop + ":80", shop + ".:443", shop + ":", shop + ":08080", shop + ":1234"} {
				s.want(policy.Disallowed, fooBot, host+"/private/")
			}
		}
	})
}

func TestAnOriginWithHealthChecksIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.healthChecks = "one proxy"
		s := w.site(observing)
		s.want(policy.Disallowed, fooBot, "sound.example/private/")
		w.handle(func(rw http.ResponseWriter, r *http.Request) {
			answering(map[bool]int{true: 200, false: 500}[r.Host == "sound.example"], noPrivate)(rw, r)
		})
		for i := range 59 {
			s.want(policy.Permitted, fooBot, "/private/")
			s.read(fooBot, shop)
			w.site().want(policy.Permitted, fooBot, fmt.Sprint(i, ".example/private/"))
			time.Sleep(10 * time.Second)
		}
		w.wantFetches(2)
		w.wantLog(1, "separate reverse_proxy")
		w.wantLimit("health_checks")

		s.want(policy.Disallowed, fooBot, "sound.example/private/")
		w.wantFetches(3)
		w.site().want(policy.Permitted, fooBot, "/private/") // a reload is no reason to try again
		w.wantFetches(3)

		w.publish(noPrivate)
		w.healthChecks = "a separate proxy too"
		w.site().want(policy.Disallowed, fooBot, "/private/")
	})
}

func TestARestingOriginDoesNotMakeRobotsTxtFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.healthChecks = "one proxy"
		s := w.site(withBlock("GPTBot"))
		w.serving = s
		s.want(policy.Disallowed, fooBot, "/private/")
		w.change(answering(500, ""))
		for _, host := range []string{shop, "new.example"} {
			if status, _ := s.read(fooBot, host); status != 500 {
				t.Errorf("%s: the origin's own failure became %d", host, status)
			}
		}
		w.publish(noPrivate)
		for _, host := range []string{shop, "new.example"} {
			if status, body := s.read(fooBot, host); status != 200 || !strings.HasPrefix(body, noPrivate) || !strings.Contains(body, "GPTBot") {
				t.Errorf("%s: got %d and %q", host, status, body)
			}
		}
		w.wantFetches(2)
	})
}

func TestAFullQueueDoesNotMakeRobotsTxtFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		s := w.site(withBlock("GPTBot"))
		w.serving = s
		var begun, readers sync.WaitGroup
		release := make(chan struct{})
		w.handle(func(rw http.ResponseWriter, r *http.Request) {
			if rules.OwnFetchOf(r.Context()) != nil {
				begun.Done()
				<-release
			}
			answering(200, noPrivate)(rw, r)
		})
		begun.Add(source.MaxFetches)
		for i := range source.MaxFetches {
			readers.Go(func() { s.read(fooBot, fmt.Sprint(i, ".example")) })
		}
		begun.Wait()
		if status, body := s.read(fooBot, shop); status != 200 || !strings.HasPrefix(body, noPrivate) {
			t.Errorf("got %d and %q", status, body)
		}
		close(release)
		readers.Wait()
		w.wantLimit("fetches")
	})
}

func TestABlockBindsTheOtherHandlersOfItsHost(t *testing.T) {
	for name, tt := range map[string]struct {
		publisher, sibling []option
		want               policy.Cause
	}{
		"on the origin's file":   {want: policy.Disallowed},
		"on its own rules":       {publisher: []option{withRules(noNews)}, want: policy.Disallowed},
		"beside another block":   {sibling: []option{withBlock("CCBot")}, want: policy.Disallowed},
		"but not if observed":    {publisher: []option{observing}, want: policy.Permitted},
		"unless both observe":    {publisher: []option{observing}, sibling: []option{observing}, want: policy.Disallowed},
		"and is added only once": {sibling: []option{withBlock("GPTBot")}, want: policy.Disallowed},
	} {
		run(t, name, func(t *testing.T) {
			w := newWorld(t, noPrivate)
			publisher := w.site(append(tt.publisher, withBlock("GPTBot"))...)
			w.serving = publisher
			sibling := w.site(tt.sibling...)
			const blockLine = 6
			if d := sibling.judge(gptBot, "/"); d.Cause != tt.want || d.Cause == policy.Disallowed && d.Line() != blockLine {
				t.Errorf("%s: %s", d.Cause, d.Explain())
			}
		})
	}
}

func TestABlockEndsWithItsHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.serving = w.site(withBlock("GPTBot"))
		sibling := w.site()
		sibling.want(policy.Disallowed, gptBot, "/")
		w.serving.Close()
		sibling.want(policy.Permitted, gptBot, "/")
	})
}

func TestRulesThatAreNotPublishedAreWarnedOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.site(withRules(noPrivate)).want(policy.Disallowed, fooBot, "/private/")
		expect.Eventually(t, "the warning", func() bool { return w.logs.FilterMessageSnippet("not published").Len() == 1 })
	})
}

func TestALocalFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, path := newWorld(t, ""), filepath.Join(t.TempDir(), "robots.txt")
		if _, err := w.engine.NewSite(Options{Policy: policy.Default(), Log: w.log, Local: rules.Local{File: "none.txt"}}); err == nil ||
			!strings.Contains(err.Error(), "working directory") {
			t.Errorf("a missing file: %v", err)
		}
		expect.NoError(t, os.WriteFile(path, []byte(noPrivate), 0o600))
		s := w.site(func(o *Options) { o.Local.File = path })
		w.serving = s
		s.want(policy.Disallowed, fooBot, "/private/")
		expect.NoError(t, os.WriteFile(path, []byte(noNews), 0o600))
		if _, body := s.read(fooBot, shop); body != noNews {
			t.Errorf("the file is served as %q", body)
		}
		s.want(policy.Disallowed, fooBot, "/news/")
		w.wantFetches(0)
	})
}

func TestDisallowedUsesOnlyTheCopyInHand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate+"User-agent: FooBot\nAllow: /\n")
		s := w.site()
		if _, known := s.get(browser, "/private/").x.Disallowed(); known {
			t.Error("there is a verdict without a copy")
		}
		w.wantFetches(0)
		s.want(policy.Permitted, fooBot, "/private/")
		for uri, want := range map[string]bool{"/private/": false, "//private/": false, "/": true, "/robots.txt": true} {
			if v, known := s.get(browser, uri).x.Disallowed(); !known || v == want {
				t.Errorf("%s: got %+v, %v", uri, v, known)
			}
		}
	})
}

func TestHostsThatFailTogetherRestTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.healthChecks = "one proxy"
		s := w.site()
		s.visit("example", 10, policy.Disallowed, "/private/")
		w.change(answering(500, ""))
		s.visit("example", 10, policy.Disallowed, "/private/")
		w.wantFetches(10 + 2)
	})
}

func TestOwnRulesEndHarmfulFetchesInObserveModeToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.healthChecks = "one proxy"
		w.handle(answering(500, ""))
		s := w.site(observing, withGrace, withRules(noPrivate))
		for range 3 {
			s.want(policy.Disallowed, fooBot, "/private/")
			time.Sleep(time.Hour)
		}
		w.wantFetches(1)
		w.wantLog(1, "health checks")
	})
}

func TestMadeUpPortsShareOneFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		s := w.site()
		for port := range 300 {
			s.want(policy.Disallowed, fooBot, fmt.Sprint(shop, ":", 8000+port, "/private/"))
		}
		s.want(policy.Disallowed, fooBot, "/private/")
		w.wantFetches(3) // for the listener's port, for none, and for all the others
	})
}

func TestAMadeUpPortCannotSpoilTheUsualCopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.handle(func(rw http.ResponseWriter, r *http.Request) {
			answering(map[bool]int{true: 200, false: 404}[r.Host == shop], noPrivate)(rw, r)
		})
		s := w.site()
		s.judge(fooBot, shop+":1234/")
		s.want(policy.Disallowed, fooBot, "/private/")
	})
}

// answeringOnly is a server whose routes leave every other request unanswered.
func answeringOnly(meets func(*http.Request) bool, status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if meets(r) {
			answering(status, noPrivate)(w, r)
		}
	}
}

func TestAFetchThatNoRouteAnswersTriesThePeersAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for status, want := range map[int]string{200: "found", 404: "missing", 403: "failed"} {
			w := newWorld(t, "")
			w.handle(answeringOnly(func(r *http.Request) bool { return r.RemoteAddr == clientAddr }, status))
			refused := w.site().judge(fooBot, "/private/").Cause == policy.Disallowed
			if got := w.engine.Status().Hosts[0].Result; got != want || refused != (status == 200) {
				t.Errorf("after a %d the result is %s, and the crawler was refused: %v", status, got, refused)
			}
		}
	})
}

func TestAFetchThatNoRouteAnswersIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.healthChecks = "one proxy"
		w.handle(answeringOnly(func(r *http.Request) bool { return r.Header.Get("X-Cdn") != "" }, 200))
		s := w.site(withBlock("GPTBot"))
		w.serving = s
		s.want(policy.Permitted, fooBot, "/private/")
		if h := w.engine.Status().Hosts[0]; h.Result != "failed" || !strings.Contains(h.LastError, "matchers") {
			t.Errorf("the status is %+v", h)
		}
		w.wantLog(1, "everyone passes")
		w.wantLog(0, "health checks") // they saw nothing

		if body := s.get(fooBot, "/robots.txt", "X-Cdn", "1").Body.String(); !strings.HasPrefix(body, noPrivate) || !strings.Contains(body, "GPTBot") {
			t.Errorf("a client that meets the matcher gets %q", body)
		}
		if status, body := s.read(fooBot, shop); status != http.StatusBadGateway {
			t.Errorf("another gets %d and %q", status, body)
		}
	})
}

func TestThePublishedFileKeepsTheOriginsCacheControl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.handle(func(rw http.ResponseWriter, r *http.Request) {
			rw.Header()["Cache-Control"] = []string{"public", "max-age=300"}
			answering(200, noPrivate)(rw, r)
		})
		w.serving = w.site(withBlock("GPTBot"))
		if got := w.serving.get(fooBot, "/robots.txt").Header().Get("Cache-Control"); got != "public, max-age=300" {
			t.Errorf("it has %q", got)
		}
	})
}
