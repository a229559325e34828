package challenge

import (
	"net/http"
	"time"
)

// soon is how long after the page a second try may come, and after a press the request that it redirects to.
const soon = 2 * time.Minute

// A CookieState is what a request's cookies show of its sender's dealings with the challenge.
type CookieState struct {
	PassEnds time.Time // zero without a pass
	Retries  bool      // the page for this URL was shown a moment ago

	// After a press, or on a second try, the request goes on with the Arrival that was asked.
	FollowsPress bool
	arrival      Arrival
}

// HasPass reports whether the sender has pressed the button.
func (c *CookieState) HasPass() bool { return !c.PassEnds.IsZero() }

// cookieState reads a request's cookies.
func (k *Key) cookieState(v Visit) CookieState {
	c := CookieState{PassEnds: k.passEnds(v)}
	if mode := v.Header.Get("Sec-Fetch-Mode"); v.Method != http.MethodGet || mode != "" && mode != "navigate" {
		return c
	}
	c.arrival, c.FollowsPress = k.lately(v, pressedCookie)
	if !c.FollowsPress {
		c.arrival, c.Retries = k.lately(v, probeCookie)
	}
	return c
}

func (k *Key) lately(v Visit, cookie string) (Arrival, bool) {
	a, ok := k.unseal(v, v.value(v.forURL(cookie)))
	return a, ok && v.Now.Sub(a.at) < soon
}

// resumes reports whether the request goes on with an earlier one's Arrival. Otherwise the browser's own headers are right.
func (c *CookieState) resumes(v Visit) bool {
	return c.FollowsPress || c.Retries && !c.HasPass() && c.arrival.isElsewhere() && !v.arrival().isClick()
}
