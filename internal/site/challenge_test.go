package site

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const headlessChrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) HeadlessChrome/126.0.0.0 Safari/537.36"

func withChallenge(patterns ...string) option {
	return func(o *Options) {
		o.Secret, o.Policy.Challenge = "secret", &policy.Challenge{Remember: time.Hour}
		for _, text := range patterns {
			pattern, _ := matcher.NewPattern(text, false)
			o.Policy.Challenge.Patterns = append(o.Policy.Challenge.Patterns, pattern)
		}
	}
}

func challengeExempting(word string) option {
	return func(o *Options) { o.Policy.Exempt = must(policy.ParseExemptions(o.Policy.Catalog, false, word)) }
}

// opening returns the request of a browser that opens a page.
func opening(agent, target string, cookies ...*http.Cookie) *http.Request {
	r := newRequest(http.MethodGet, agent, target, "Accept", "text/html")
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	return r
}

func (s *testSite) wantOpening(cause policy.Cause, agent, target string, cookies ...*http.Cookie) {
	s.w.t.Helper()
	got := s.do(opening(agent, target, cookies...))
	if got.Cause != cause {
		s.w.t.Errorf("%s on %s: the cause is %s, want %s", agent, target, got.Cause, cause)
	}
}

func (t *trip) cookies() []*http.Cookie { return (&http.Response{Header: t.Header()}).Cookies() }

// pressButton opens a page, presses its button, and returns the cookies that the press sets.
func (s *testSite) pressButton(target string) []*http.Cookie {
	s.w.t.Helper()
	const body = "caddy-robots-continue=1"
	r := opening(browser, target, s.do(opening(browser, target)).cookies()...)
	r.Method, r.Body, r.ContentLength = http.MethodPost, io.NopCloser(strings.NewReader(body)), int64(len(body))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	got := s.do(r)
	if got.Cause != policy.Pressed {
		s.w.t.Errorf("the cause of a press is %s", got.Cause)
	}
	return got.cookies()
}

func TestWhoIsChallenged(t *testing.T) {
	const text = noPrivate + "Allow: /private/open\nDisallow: /*?s=\nDisallow: /*?f[\nDisallow: /Talk%3A\nDisallow: /robots\nDisallow: /.well-known/\n\nUser-agent: BarBot\nDisallow: /news/\n"
	for _, tt := range []struct {
		name, agent, target string
		option              option
		want                policy.Cause
	}{
		{name: "a person on a disallowed URL", want: policy.Challenged},
		{name: "on a disallowed query", target: "/?s=1", want: policy.Challenged},
		{name: "on another spelling", target: "/x/..//private/", want: policy.Challenged},
		{name: "on a bracket that the link escapes", target: "/s?f%5b0%5D=a", want: policy.Challenged},
		{name: "on a colon that the rule escapes", target: "/Talk:a", want: policy.Challenged},
		{name: "a pattern in the other spelling", target: "/Talk%3Aa", option: withChallenge("/Talk:"), want: policy.Challenged},
		{name: "an exempt path in the other spelling", target: "/Talk%3Aa", option: challengeExempting("/Talk:a"), want: policy.Exempt},
		{name: "on an allowed URL", target: "/private/open", want: policy.Unbound},
		{name: "on a URL that only a named group disallows", target: "/news/", want: policy.Unbound},
		{name: "on robots.txt", target: "/robots.txt", want: policy.Unbound},
		{name: "on an ACME token", target: "/.well-known/acme-challenge/a", want: policy.Unbound},
		{name: "on a line that the site adds", target: "/tmp/", option: func(o *Options) { o.Policy.Disallow = []string{"/tmp/"} }, want: policy.Challenged},
		{name: "Lynx", agent: "Lynx/2.9.0dev.12 libwww-FM/2.14 SSL-MM/1.4.1 GNUTLS/3.7.8", want: policy.Challenged},
		{name: "headless Chrome", agent: headlessChrome, want: policy.Challenged},
		{name: "a crawler is refused", agent: fooBot, want: policy.Disallowed},
		{name: "a crawler with a group of its own", agent: barBot, want: policy.Permitted},

		{name: "inside a pattern", option: withChallenge("/tmp", "/private/a"), want: policy.Challenged},
		{name: "another spelling of a pattern", target: "//private/a", option: withChallenge("/private/a"), want: policy.Challenged},
		{name: "outside the patterns", option: withChallenge("/private/b"), want: policy.Unbound},
		{name: "a pattern does not widen", target: "/news/", option: withChallenge("/news/"), want: policy.Unbound},

		{name: "an exempt path", option: challengeExempting("/private/a"), want: policy.Exempt},
		{name: "a way out of an exempt path", target: "/private/a/../b", option: challengeExempting("/private/a"), want: policy.Challenged},
		{name: "an exempt network", option: challengeExempting("203.0.113.0/24"), want: policy.Exempt},
		{name: "another network", option: challengeExempting("192.0.2.0/24"), want: policy.Challenged},
		{name: "an exempt headless Chrome", agent: headlessChrome, option: challengeExempting("HeadlessChrome"), want: policy.Exempt},
		{name: "without the option", option: func(o *Options) { o.Policy.Challenge = nil }, want: policy.Unbound},
	} {
		run(t, tt.name, func(t *testing.T) {
			options := []option{withRules(text), withChallenge()}
			if tt.option != nil {
				options = append(options, tt.option)
			}
			newWorld(t, "").site(options...).wantOpening(tt.want, cmp.Or(tt.agent, browser), cmp.Or(tt.target, "/private/a"))
		})
	}
}

func TestProgramsAreJudgedAsWithoutAChallenge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		with, without := w.site(withRules(noPrivate), withChallenge()), w.site(withRules(noPrivate))
		for _, agent := range []string{
			"curl/8.5.0", "git/2.39.5", "Zephyr/2.0", gptBot, "Mozilla/5.0 (compatible; Miniflux/2.1.4; +https://miniflux.app)",
			"Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)", headlessChrome + " Chrome-Lighthouse",
		} {
			with.wantOpening(without.do(opening(agent, "/private/")).Cause, agent, "/private/")
		}
	})
}

func TestAPressIsRememberedOnItsHostUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		s := w.site(withRules(noPrivate), withChallenge())
		cookies := s.pressButton("/private/a")
		time.Sleep(time.Hour - time.Second)
		s.wantOpening(policy.Remembered, browser, "/private/b", cookies...)
		s.wantOpening(policy.Remembered, browser, shop+":8443/private/b", cookies...)
		s.wantOpening(policy.Challenged, browser, "other.example/private/b", cookies...)
		s.wantOpening(policy.Disallowed, fooBot, "/private/b", cookies...)
		time.Sleep(time.Second)
		s.wantOpening(policy.Challenged, browser, "/private/b", cookies...)
	})
}

func TestAChallengeNeverWaitsForTheRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, release := newWorld(t, ""), make(chan struct{})
		w.handle(func(rw http.ResponseWriter, r *http.Request) {
			if rules.OwnFetchOf(r.Context()) != nil {
				<-release
			}
			answering(http.StatusOK, noPrivate)(rw, r)
		})
		s := w.site(withChallenge())
		// A request that waited would see the rules.
		timer := time.AfterFunc(time.Second, func() { close(release) })
		s.wantOpening(policy.Unbound, browser, "/private/")
		if timer.Stop() {
			close(release)
		}
		expect.Eventually(t, "the fetch that the person started", func() bool {
			_, known := s.get(browser, "/").x.Disallowed()
			return known
		})
		s.wantOpening(policy.Challenged, browser, "/private/")
		w.wantFetches(1)
	})
}

func TestNobodyIsChallengedWithoutAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		s := w.site(withRules(noPrivate), withChallenge(), func(o *Options) {
			o.Secret, o.Storage = "", &remotetest.Disk{Files: map[string]string{"robots/challenge/key.json": "damaged"}}
		})
		s.wantOpening(policy.Unbound, browser, "/private/")
		if cookies := s.pressButton("/private/"); len(cookies) > 0 {
			t.Errorf("a press set %v", cookies)
		}
		expect.Eventually(t, "the warning", func() bool { return w.logs.FilterMessageSnippet("nobody is challenged").Len() == 1 })
	})
}

func TestEveryStepHasOneAnswerOnAURL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newWorld(t, "").site(withRules(noPrivate+"Disallow: /wiki/Special:\n"), withChallenge("/wiki/"))
		got := s.do(opening(browser, "/wiki/Special%3ALog"))
		if disallowed, known := got.x.Disallowed(); got.Cause != policy.Challenged || !disallowed || !known {
			t.Errorf("the cause is %s, and the log has disallowed: %t", got.Cause, disallowed)
		}
		// Replay goes by the cause, so it must show the pass on a URL that the challenge's patterns leave out.
		s.wantOpening(policy.Remembered, browser, "/private/", s.pressButton("/wiki/Special:Log")...)
		s.wantOpening(policy.Unbound, browser, "/private/")
		if got := s.w.engine.Status().Hosts[0].Challenges.Unasked; got != 1 {
			t.Errorf("the status counts %d as unasked", got)
		}
	})
}

func TestARuleAndALinkMayEachEscapeOnlyBracketsOrOnlyColons(t *testing.T) {
	spellings := []string{"f[0]=a:", "f%5B0%5D=a:", "f[0]=a%3A", "f%5B0%5D=a%3A"}
	for _, rule := range spellings {
		run(t, rule, func(t *testing.T) {
			s := newWorld(t, "").site(withRules("User-agent: *\nDisallow: /find?"+rule), withChallenge())
			for _, link := range spellings {
				s.wantOpening(policy.Challenged, browser, "/find?"+link+"oak")
				s.wantOpening(policy.Unbound, browser, "/shop?"+link+"oak")
			}
		})
	}
}

func TestChallengesAreCountedApartFromRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		observer, s := w.site(withRules(noPrivate), withChallenge(), observing), w.site(withRules(noPrivate), withChallenge())
		for range 3 {
			observer.wantOpening(policy.Challenged, browser, "/private/")
		}
		s.wantOpening(policy.Challenged, browser, "/private/")
		s.want(policy.Permitted, "curl/8.5.0", "/private/")
		s.want(policy.Permitted, "curl/8.5.0", "/")
		s.get(browser, "/private/", "Accept", "image/png")
		s.wantOpening(policy.Remembered, browser, "/private/", s.pressButton("/private/")...)
		w.wantLog(1, "would have challenged a client")
		w.wantLog(2, "challenged a client")
		hosts := w.engine.Status().Hosts
		if got := hosts[len(hosts)-1]; got.Challenges != (rules.ChallengeStatus{Asked: 2, Pressed: 1, Unasked: 2, Observed: 3}) || len(got.Refusals) != 0 {
			t.Errorf("the status is %+v", hosts)
		}
	})
}
