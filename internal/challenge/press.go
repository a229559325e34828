package challenge

import (
	"net/http"
	"time"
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

// Press answers a press, given its form's token. It redirects only if the pass is likely to work, since it would otherwise
// make a loop. A pass fails if the servers of a fleet have different keys, or if a cache drops the cookies of each GET.
func (k *Key) Press(v Visit, token string, remember time.Duration) Answer {
	probe, pressed := v.forURL(probeCookie), v.forURL(pressedCookie)
	arrival, known := k.unseal(v, token)
	// Another site can get a token for a click, and have a visitor's browser send it. It cannot set our cookie.
	if !known || !arrival.isElsewhere() && !v.isFromOurPage() {
		arrival, known = k.unseal(v, v.value(probe))
	}
	if !HasCookies(v.Header) {
		if !known {
			arrival.site = "none" // the browser has itself held back what another site must not send
		}
		return Answer{arrival: arrival}
	}

	// The request that follows a press deletes its cookie. If that is still there, and the page has been shown again, the pass failed.
	last, isOurs := k.unseal(v, v.value(pressed))
	failed := v.value(probe) != "" && v.value(pressed) != "" && (!isOurs || v.Now.Sub(last.at) < min(soon, remember))
	stuck := v.value(stuckCookie) != ""
	arrival.at = v.Now
	a := Answer{Redirect: !failed && !stuck, KeepsFailing: stuck, arrival: arrival}
	a.Cookies = []*http.Cookie{k.pass(v, remember), v.removal(probe)}
	switch {
	case a.Redirect:
		a.Cookies = append(a.Cookies, v.lasting(soon, v.cookie(pressed, k.seal(v, arrival))))
	case failed:
		a.Cookies = append(a.Cookies, v.removal(pressed), v.lasting(min(stuckFor, remember), v.cookie(stuckCookie, "1")))
	}
	return a
}

// isFromOurPage reports whether the browser says that a press comes from the site itself.
func (v Visit) isFromOurPage() bool {
	if site := v.Header.Get("Sec-Fetch-Site"); site != "" {
		return site == "same-origin"
	}
	return v.arrival().isClick()
}

// AsVisit turns the header of a press that is served in place into that of the visit
// which led to it. It returns the names of the cookies that it withheld.
func (a Answer) AsVisit(h http.Header) (withheld []string) {
	for _, name := range []string{"Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Expect", "Origin"} {
		delete(h, name)
	}
	if !a.arrival.isClick() {
		h.Set("Sec-Fetch-Site", "cross-site")
	}
	return a.arrival.Restore(h)
}

// SeeOther returns the status to send for the origin's answer to a press that is
// served in place. After a 307 or 308, the browser would press again at the new URL.
func SeeOther(status int) int {
	if status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect {
		return http.StatusSeeOther
	}
	return status
}
