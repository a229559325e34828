package site

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func (s *testSite) sightings() (n int) {
	for i := range s.recent {
		if s.recent[i].Load() != nil {
			n++
		}
	}
	return n
}

func TestOnlyAPersonIsRememberedAndOnlyForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newWorld(t, "").site(withRules(noPrivate), withChallenge())
		x := s.get(browser, "/").x
		s.lookUp(&x, func() { t.Error("the same header on the same host was looked up again") })
		s.wantOpening(policy.Challenged, browser, "/private/")
		time.Sleep(2 * recentFor)
		s.want(policy.Disallowed, gptBot, "/private/")
		s.want(policy.Unbound, browser, "/robots.txt") // which is looked up without rules
		if n := s.sightings(); n != 0 {
			t.Errorf("%d sightings are held", n)
		}
	})
}

func TestASightingIsOfOneHeaderOnOneHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newWorld(t, "").site(withRules(noPrivate), withChallenge())
		x := s.get(browser, "/").x
		// With this one in every slot, only the key tells the others from it.
		seen := &sighting{who: x.who, view: x.view}
		for i := range s.recent {
			if last := s.recent[i].Load(); last != nil {
				seen.key = last.key
			}
		}
		for i := range s.recent {
			s.recent[i].Store(seen)
		}
		s.want(policy.Disallowed, gptBot, "/private/")
		s.wantOpening(policy.Challenged, browser, "blog.example/private/")
		if hosts := s.w.engine.Status().Hosts; hosts[0].Host != "blog.example" || hosts[0].Challenges.Asked != 1 {
			t.Errorf("the challenge was not counted for its own host: %+v", hosts)
		}
	})
}

func TestASightingNeitherOutlivesItsRulesNorPutsOffAFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, noPrivate)
		s := w.site(withChallenge())
		s.want(policy.Disallowed, gptBot, "/private/")
		time.Sleep(time.Minute - recentFor/2)
		s.wantOpening(policy.Challenged, browser, "/private/")

		w.publish(noNews)
		time.Sleep(recentFor * 3 / 4)
		s.get(browser, "/") // the copy is due, so this starts a fetch
		synctest.Wait()
		w.wantFetches(2)
		s.wantOpening(policy.Unbound, browser, "/private/")
		s.wantOpening(policy.Challenged, browser, "/news/")
	})
}
