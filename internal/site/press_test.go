package site

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules"
)

func strict(o *Options) { o.Policy.Challenge.Strict = true }

func guardedSite(t *testing.T, options ...option) *testSite {
	w := newWorld(t, "")
	w.handle(sessions)
	return w.site(append([]option{withRules(noPrivate), withChallenge()}, options...)...)
}

const (
	asClicked = `GET by ann, from "same-origin" with "http://shop.example/"`
	asTyped   = `GET by ann, from "cross-site" with ""`
	asLinked  = `GET by guest, from "cross-site" with ""`
	stillIn   = `GET by ann, from "same-origin" with "http://shop.example/list"`
)

func TestTheOriginGetsTheVisitThatWasAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for from, want := range map[string]string{clicked: asClicked, typed: asTyped, linked: asLinked} {
			for _, https := range []bool{true, false} {
				u := guardedSite(t, strict).user().signIn()
				want, after := want, stillIn
				if u.https = https; !https {
					unsaid := strings.NewReplacer("same-origin", "", "cross-site", "")
					want, after = unsaid.Replace(want), unsaid.Replace(after)
				}
				u.open("/private/a?b", from).press().because(policy.Remembered).shows(want)
				u.open("/private/a?b", clicked).shows(after)
			}
		}
	})
}

func TestOnlyOneRequestFollowsAPress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t).user().signIn()
		page := u.open("/private/a", linked)
		page.submit().is(http.StatusSeeOther)
		u.send(http.MethodPost, "/private/a", clicked, "", "edit=1").shows(`POST by ann, from "same-origin" with ""`)
		u.send(http.MethodGet, "/private/a", clicked, "", "").shows(asLinked)
		u.send(http.MethodGet, "/private/a", clicked, "", "").shows(`GET by ann, from "same-origin" with ""`)
	})
}

func TestTabsDoNotAffectEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t, strict).user().signIn()
		first, second, third := u.open("/private/a", clicked), u.open("/private/b", linked), u.open("/private/c", typed)
		time.Sleep(time.Hour)
		again := u.open("/private/a", linked)
		first.press().shows(asClicked)
		second.press().shows(asLinked)
		third.press().shows(asTyped)
		again.press().shows(asLinked)
	})
}

// setting is sessions for an origin whose session cookie has the given attributes.
func setting(attributes ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			sessions(w, r)
			return
		}
		for _, a := range attributes {
			w.Header().Add("Set-Cookie", "session=ann"+a)
		}
	}
}

func TestASessionThatBeganAfterTheLinkGoesOnUnlessItMayBeStrict(t *testing.T) {
	for name, tt := range map[string]struct {
		host   string
		origin http.HandlerFunc
		want   string
	}{
		"with no SameSite":       {"", setting(""), asTyped},
		"Lax":                    {"", setting("; SameSite=Lax"), asTyped},
		"Strict":                 {"", setting("; samesite=STRICT"), asLinked},
		"set both ways":          {"", setting("; SameSite=Strict", "; SameSite=Lax"), asLinked},
		"only ever deleted":      {"", setting("; Max-Age=0", "; Expires=Thu, 01 Jan 1970 00:00:01 GMT"), asLinked},
		"set before a restart":   {"", setting(), asLinked},
		"set so by another host": {"other.example", setting(""), asLinked},
	} {
		run(t, name, func(t *testing.T) {
			s := guardedSite(t)
			s.w.handle(tt.origin)
			u := s.user()
			page := u.open("/private/a", linked)
			s.get(browser, tt.host+"/login")
			u.signIn()
			page.press().shows(tt.want)
		})
	}
}

func TestTheOriginsNewSessionReachesTheBrowser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t).user().signIn()
		got := u.open("/private/login", linked).press().shows(asLinked)
		u.open("/", clicked).shows(strings.Replace(stillIn, "ann", "guest", 1)) // as after that link without us
		if got.Header()["Cache-Control"] != nil {
			t.Errorf("the answer has %v", got.Header())
		}
	})
}

func TestAnotherSiteCannotUseAFormOfItsOwnVisit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, https := range []bool{true, false} {
			s := guardedSite(t, strict)
			form := s.user().open("/private/delete", clicked).form()
			victim := s.user().signIn()
			victim.https = https
			victim.open("/private/delete", linked)
			victim.send(http.MethodPost, "/private/delete", linked, "", form).shows(asLinked)
		}
	})
}

func TestAFormHoldsForItsOwnURLOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t, strict).user().signIn()
		page := u.open("/private/a", clicked)
		page.target = "/private/delete"
		page.press().shows(asLinked)
	})
}

func TestAPressWithoutCookiesIsAnsweredInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t, strict).user()
		u.jar = nil
		u.open("/private/a", clicked).submit().because(policy.Pressed).shows(strings.Replace(asClicked, "ann", "guest", 1))
		u.open("/private/a", typed).submit().shows(asLinked)
		u.send(http.MethodPost, "/private/a", clicked, "", "caddy-robots-continue=1").shows(asLinked)
	})
}

func TestABarePressTakesTheVisitFromTheCookie(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t, strict).user().signIn()
		u.open("/private/a", clicked)
		u.send(http.MethodPost, "/private/a", clicked, "", "caddy-robots-continue=1").is(http.StatusSeeOther)
		u.send(http.MethodGet, "/private/a", clicked, "", "").shows(asClicked)
	})
}

func TestAPressIsRedirectedAfterThePassHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := guardedSite(t)
		u := s.user()
		page := u.open("/private/a", typed)
		page.submit().is(http.StatusSeeOther) // the first click of two
		page.press()
		time.Sleep(time.Hour)
		u.open("/private/a", typed).press().is(http.StatusOK)

		u.site = s.w.site(withRules(noPrivate), withChallenge(), func(o *Options) { o.Secret = "another" })
		page = u.open("/private/a", typed)
		u.site = s.w.site(withRules(noPrivate), withChallenge(), func(o *Options) { o.Secret = "a third" })
		page.press().is(http.StatusOK)
	})
}

func TestAPassThatFailsMakesNoLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t).user().signIn()
		u.mangle = func(r *http.Request) {
			if r.Method == http.MethodGet {
				r.Header.Del("Cookie")
			}
		}
		u.open("/private/a", typed).press().submit().shows(asLinked)
		u.site.w.wantLog(0, "keep failing")
		for _, target := range []string{"/private/b", "/private/c"} {
			u.open(target, typed).submit().shows(asTyped)
		}
		u.site.w.wantLog(1, "keep failing")
	})
}

func TestASecondTryGetsThatPageForTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t, strict).user().signIn()
		u.open("/private/a", clicked).is(http.StatusForbidden)
		u.open("/private/b", clicked).is(http.StatusForbidden)
		time.Sleep(2*time.Minute - time.Second)
		for _, target := range []string{"/private/a", "/private/b", "/private/a"} {
			u.open(target, clicked).because(policy.Retried).shows(stillIn)
		}
		u.open("/private/c", clicked).is(http.StatusForbidden)
		u.site.user().open("/private/c", clicked).is(http.StatusForbidden)
		time.Sleep(time.Second)
		u.open("/private/a", clicked).is(http.StatusForbidden)
	})
}

func TestASecondTryIsNoWayToForgeARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t, strict).user().signIn()
		u.open("/private/delete", linked).is(http.StatusForbidden)
		u.open("/private/delete", typed).shows(`GET by guest, from "none" with ""`) // as some browsers reload
		u.open("/private/delete", clicked).shows(stillIn)

		u.open("/private/a", clicked).is(http.StatusForbidden)
		u.open("/private/a", linked).shows(`GET by guest, from "cross-site" with "http://other.example/"`)
	})
}

func TestManyTabsLeaveFewCookies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t).user().signIn()
		first := u.open("/private/first", typed)
		for i := range 50 {
			u.open(fmt.Sprint("/private/", i), typed)
		}
		if len(u.jar) != 1+8 {
			t.Errorf("the browser holds %d cookies", len(u.jar))
		}
		u.open("/private/49", typed).because(policy.Retried)
		first.press().shows(asTyped)
	})
}

func TestOneAnswerRemovesTwelveProbesAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := guardedSite(t)
		u := s.user()
		for i := range 40 { // as tabs do that open together
			u.keep(s.user().open(fmt.Sprint("/private/", i), typed).cookies()[0])
		}
		got := u.open("/private/more", typed).cookies()
		if len(got) != 12+1 || got[12].MaxAge != 24*60*60 || len(u.jar) != 40-12+1 {
			t.Errorf("the answer sets %v", got)
		}
	})
}

func TestAPrefetchIsDeclinedAndNotCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := guardedSite(t).user()
		u.mangle = func(r *http.Request) { r.Header.Set("Sec-Purpose", "prefetch;prerender") }
		got := u.open("/private/a", typed).is(http.StatusForbidden).because(policy.Prefetched)
		if h := u.site.w.engine.Status().Hosts[0]; len(u.jar) > 0 || got.form() != "" || h.Challenges != (rules.ChallengeStatus{}) || len(h.Refusals) > 0 {
			t.Errorf("the browser has %v, and the status %+v", u.jar, h)
		}
		u.open("/private/a", clicked).is(http.StatusOK)
	})
}

func TestAnOriginsRedirectOfAPressDoesNotRepeatIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for status, want := range map[int]int{301: 301, 302: 302, 307: 303, 308: 303, 404: 404} {
			u := guardedSite(t).user()
			u.site.w.handle(answering(status, ""))
			u.jar = nil
			u.open("/private/a", typed).submit().is(want)
		}
	})
}
