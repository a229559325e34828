package challenge

import (
	"context"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// stuckFor is how long presses are answered in place once a pass has failed.
const stuckFor = 10 * time.Minute

// An Answer is what a press gets. The zero Answer is the page itself, with no cookies.
type Answer struct {
	Cookies      []*http.Cookie
	Redirect     bool // to the same URL; otherwise the page is served in place
	KeepsFailing bool // this browser's passes have failed more than once

	arrival Arrival
}

// press answers a press, given its form's token. It redirects only if the pass is likely to work, since it would otherwise
// make a loop. A pass fails if the servers of a fleet have different keys, or if a cache drops the cookies of each GET.
func (k *Key) press(v Visit, token string, c *policy.Challenge) Answer {
	probe, pressed := v.forURL(probeCookie), v.forURL(pressedCookie)
	arrival, known := k.unseal(v, token)
	// Another site can get a token for a click, and have a visitor's browser send it. It cannot set our cookie.
	if !known || !arrival.isElsewhere() && !v.isFromOurPage() {
		arrival, known = k.unseal(v, v.value(probe))
	}
	if !hasCookie(v.Header, cookiePrefix) {
		if !known {
			arrival.site = "none" // the browser has itself held back what another site must not send
		}
		return Answer{arrival: arrival}
	}

	// The request that follows a press deletes its cookie. If that is still there, and the page has been shown again, the pass failed.
	last, isOurs := k.unseal(v, v.value(pressed))
	failed := v.value(probe) != "" && v.value(pressed) != "" && (!isOurs || v.Now.Sub(last.at) < min(soon, c.Remember))
	stuck := v.value(stuckCookie) != ""
	a := Answer{Redirect: !failed && !stuck, KeepsFailing: stuck, arrival: arrival}
	a.Cookies = []*http.Cookie{k.pass(v, c), v.removal(probe)}
	switch {
	case a.Redirect:
		a.Cookies = append(a.Cookies, k.goOnWith(v, arrival))
	case failed:
		a.Cookies = append(a.Cookies, v.removal(pressed), v.lasting(min(stuckFor, c.Remember), v.cookie(stuckCookie, "1")))
	}
	return a
}

// goOnWith returns the cookie that gives an Arrival to the browser's next request for the URL.
func (k *Key) goOnWith(v Visit, a Arrival) *http.Cookie {
	a.at = v.Now
	return v.lasting(soon, v.cookie(v.forURL(pressedCookie), k.seal(v, a)))
}

// isFromOurPage reports whether the browser says that a press comes from the site itself.
func (v Visit) isFromOurPage() bool {
	if site := v.Header.Get("Sec-Fetch-Site"); site != "" {
		return site == "same-origin"
	}
	return v.arrival().isClick()
}

// inPlaceKey marks the GET that stands in for a press.
type inPlaceKey struct{}

// IsInPlace reports whether a request is the GET that stands in for a press, and so has been judged.
func (g *Guard) IsInPlace(ctx context.Context) bool {
	return g.takesPresses() && ctx.Value(inPlaceKey{}) != nil
}

// A Resender has the whole server answer a form's POST anew, as it arrived but for the given change.
type Resender func(w http.ResponseWriter, change func(*http.Request) *http.Request)

// AnswerPress answers a press with a redirect, or with the page itself. That page's GET goes through
// the whole server, because the routes and the authentication before us have only seen a POST.
func (g *Guard) AnswerPress(w http.ResponseWriter, req *request.Facts, a Answer, resend Resender) {
	asPress := &response.Tap{ResponseWriter: w, OnHeader: func(status int) int {
		response.NoStore(w.Header())
		for _, cookie := range a.Cookies {
			http.SetCookie(w, cookie)
		}
		if status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect {
			return http.StatusSeeOther // or the browser would press again at the new URL
		}
		return status
	}}
	if a.Redirect {
		w.Header().Set("Location", location(req.URI))
		asPress.WriteHeader(http.StatusSeeOther)
		return
	}
	clear(w.Header()) // the same handlers will set theirs again
	resend(asPress, func(r *http.Request) *http.Request {
		r.Method, r.Body, r.ContentLength, r.TransferEncoding = http.MethodGet, http.NoBody, 0, nil
		for _, name := range []string{"Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Expect", "Origin"} {
			delete(r.Header, name)
		}
		if !a.arrival.isClick() {
			r.Header.Set("Sec-Fetch-Site", "cross-site")
		}
		a.arrival.restore(r.Header, g.settings.Names.laxOn(req.Host.Hostname()))
		return r.WithContext(context.WithValue(r.Context(), inPlaceKey{}, true))
	})
}
