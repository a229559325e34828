package site

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestGraceEndsWithAReadOrWithItsPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		s := w.site(withGrace)
		s.want(policy.Disallowed, fooBot, "/private/")
		w.change(answering(200, noNews))
		s.want(policy.Grace, fooBot, "/news/")
		s.read(fooBot, shop)
		s.want(policy.Disallowed, fooBot, "/news/")

		time.Sleep(23 * time.Hour)
		s.want(policy.Grace, barBot, "/news/")
		if periods := w.engine.Status().Hosts[0].Grace; len(periods) != 1 || time.Until(periods[0].Ends).Round(time.Minute) != time.Hour {
			t.Errorf("the status has the periods %+v", periods)
		}
		time.Sleep(time.Hour)
		s.want(policy.Disallowed, barBot, "/news/")
	})
}

func TestGraceExcept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.site(withGrace).want(policy.Permitted, gptBot, "/")
		s := w.site(withGrace, withBlock("GPTBot", "CCBot"), func(o *Options) {
			o.Policy.GraceExcept = must(policy.ParseSpared(o.Policy.Catalog, "GPTBot"))
		})
		s.want(policy.Disallowed, gptBot, "/")
		s.want(policy.Grace, "CCBot/2.0", "/")
	})
}

func TestADeployDoesNotDropTheRules(t *testing.T) {
	for name, interim := range map[string]http.HandlerFunc{
		"a 404":                  answering(404, "not found"),
		"a maintenance page":     answering(200, "<html><p>Back soon"),
		"a file that allows all": answering(200, "User-agent: *\nAllow: /"),
		"an empty answer":        answering(200, ""),
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://status.example/", http.StatusFound)
		},
	} {
		for _, options := range [][]option{{withGrace}, {withGrace, withBlock("GPTBot")}} {
			run(t, name, func(t *testing.T) {
				w := newWorld(t, noPrivate)
				s := w.site(options...)
				w.serving = s
				s.want(policy.Disallowed, barBot, "/private/")
				w.change(interim)
				s.read(fooBot, shop)
				s.want(policy.Permitted, barBot, "/private/")
				w.wantLog(map[bool]int{true: 1}[name == "a maintenance page"], "problem in robots.txt")

				w.publish(noPrivate)
				time.Sleep(3 * time.Second)
				s.want(policy.Disallowed, barBot, "/private/")
				s.want(policy.Grace, fooBot, "/private/") // it was told that there are no rules
				s.read(fooBot, shop)
				s.want(policy.Disallowed, fooBot, "/private/")
			})
		}
	}
}

func TestADeployDoesNotEndTheGraceOfARealChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		s := w.site(withGrace)
		for _, origin := range []http.HandlerFunc{answering(200, noPrivate), answering(404, ""), answering(200, noNews+"Disallow: /private/")} {
			w.change(origin)
			s.want(policy.Permitted, fooBot, "/")
		}
		s.want(policy.Grace, fooBot, "/news/")
		s.want(policy.Disallowed, fooBot, "/private/")
	})
}

func TestRulesThatWereLongGoneAreNewToEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		s := w.site(withGrace)
		s.want(policy.Disallowed, fooBot, "/private/")
		w.change(answering(404, ""))
		for range 3 {
			s.want(policy.Permitted, fooBot, "/private/")
			time.Sleep(time.Hour)
		}
		w.publish(noPrivate)
		s.want(policy.Grace, fooBot, "/private/")
	})
}

func TestAReadThroughAnotherHandlerEndsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		pages, file := w.site(withGrace), w.site()
		pages.want(policy.Permitted, fooBot, "/news/")
		w.change(answering(200, noNews))
		pages.want(policy.Grace, fooBot, "/news/")
		file.read(barBot, shop)
		pages.want(policy.Disallowed, barBot, "/news/")
		pages.want(policy.Grace, fooBot, "/news/")
	})
}

func TestRulesThatWereOnlyObservedGetGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noNews)
		w.site(withGrace, withRules(noPrivate), observing).want(policy.Disallowed, fooBot, "/private/")
		w.site(withGrace, withRules(noPrivate)).want(policy.Grace, fooBot, "/private/")
	})
}

func TestAnObservingSiblingDoesNotRenewGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		publisher := w.site(withGrace, withBlock("GPTBot"))
		w.serving = publisher
		sibling := w.site(withGrace, observing)
		for range 3 {
			publisher.want(policy.Disallowed, gptBot, "/")
			sibling.want(policy.Disallowed, gptBot, "/")
			time.Sleep(time.Hour)
		}
	})
}

func TestABlockBringsItsGraceToASibling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.site(withGrace).want(policy.Permitted, gptBot, "/")
		publisher := w.site(withGrace, withBlock("GPTBot"))
		w.serving = publisher
		sibling := w.site()
		sibling.want(policy.Grace, gptBot, "/")
		publisher.read(gptBot, shop)
		sibling.want(policy.Disallowed, gptBot, "/")
	})
}

func TestAReloadDoesNotMakeASiblingsBlockNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		w.healthChecks = "one proxy" // so that no fetch follows the reload
		old := w.site(withGrace, withBlock("GPTBot"))
		w.serving = old
		old.want(policy.Disallowed, gptBot, "/")
		w.change(answering(500, ""))
		old.want(policy.Disallowed, gptBot, "/")

		old.Close()
		publisher, sibling := w.site(withGrace, withBlock("GPTBot")), w.site(withGrace)
		sibling.want(policy.Disallowed, fooBot, "/private/")
		publisher.want(policy.Disallowed, gptBot, "/")
	})
}
