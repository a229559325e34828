package challenge

import (
	"net/http"
	"time"
)

// soon is how long after the page a second try may come, and after a press the request that it redirects to.
const soon = 2 * time.Minute

// A Proof is what a request's cookies show of its sender's dealings with the challenge.
type Proof struct {
	PassEnds time.Time // zero without a pass
	Retries  bool      // the page for this URL was shown a moment ago

	// After a press, or on a second try, the request goes on with the Arrival that was asked.
	FollowsPress bool
	arrival      Arrival
}

// HasPass reports whether the sender has pressed the button.
func (p *Proof) HasPass() bool { return !p.PassEnds.IsZero() }

// Proof reads a request's cookies.
func (k *Key) Proof(v Visit) Proof {
	p := Proof{PassEnds: k.passEnds(v)}
	if mode := v.Header.Get("Sec-Fetch-Mode"); v.Method != http.MethodGet || mode != "" && mode != "navigate" {
		return p
	}
	if p.arrival, p.FollowsPress = k.lately(v, pressedCookie); !p.FollowsPress {
		p.arrival, p.Retries = k.lately(v, probeCookie)
	}
	return p
}

func (k *Key) lately(v Visit, cookie string) (Arrival, bool) {
	a, ok := k.unseal(v, v.value(v.forURL(cookie)))
	return a, ok && v.Now.Sub(a.at) < soon
}

// Resume gives a request that goes on with an earlier one that one's standing, and returns the cookies that it withheld.
// It adds to the response what ends a press, so that no later request is changed.
func (p *Proof) Resume(v Visit, w http.ResponseWriter) (withheld []string) {
	switch {
	case p.FollowsPress:
		http.SetCookie(w, v.removal(v.forURL(pressedCookie)))
	case !p.Retries || p.HasPass() || !p.arrival.isElsewhere() || v.arrival().isClick():
		return nil // the browser's own headers are right, as they are unless it reloads a link from another site
	}
	return p.arrival.Restore(v.Header)
}
