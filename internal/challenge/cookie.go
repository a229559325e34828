package challenge

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	cookiePrefix = "caddy-robots-"

	passCookie  = cookiePrefix + "pass"  // remembers a press
	stuckCookie = cookiePrefix + "stuck" // says that passes have failed in this browser

	// domainPassCookie is the pass for a domain over HTTPS, where browsers keep a __Host- cookie to one host.
	domainPassCookie = "__Secure-" + passCookie

	// A checksum of the URL follows each of these names, so that tabs do not affect each other. They hold an Arrival.
	probeCookie   = cookiePrefix + "probe-"   // comes with the page: it allows a second try, and shows that the browser keeps cookies
	pressedCookie = cookiePrefix + "pressed-" // marks the one request that follows a press, or the waiting page

	// maxProbes keeps many open tabs from filling the browser's store of cookies, or a server's limit on headers.
	maxProbes = 8
	// maxRemovals keeps an answer's header within the 4 KB that nginx allows.
	maxRemovals = 12
	probeLife   = 24 * time.Hour
	// soon is how long after the page a second try may come, and after a press the request that it redirects to.
	soon = 2 * time.Minute
)

// A Visit is one request, as far as the cookies go.
type Visit struct {
	Method string
	Host   string // without a port, which cookies ignore
	HTTPS  bool
	URI    string
	Header http.Header
	Now    time.Time
}

// cookie gives all our cookies the same attributes, so that a browser which returns one will return the others.
func (v Visit) cookie(name, value string) *http.Cookie {
	return &http.Cookie{Name: v.cookieName(name), Value: value, Path: "/", HttpOnly: true, Secure: v.HTTPS, SameSite: http.SameSiteLaxMode}
}

// cookieName differs by scheme, because a browser lets no plain HTTP page replace a Secure cookie.
func (v Visit) cookieName(name string) string {
	if v.HTTPS {
		return "__Host-" + name
	}
	return name
}

// removal returns the cookie that deletes one.
func (v Visit) removal(name string) *http.Cookie {
	cookie := v.cookie(name, "")
	cookie.MaxAge, cookie.Expires = -1, time.Unix(0, 0)
	return cookie
}

// lasting gives a cookie a lifetime. The oldest browsers know only Expires.
func (v Visit) lasting(d time.Duration, cookie *http.Cookie) *http.Cookie {
	cookie.MaxAge, cookie.Expires = int(max(d/time.Second, 1)), v.Now.Add(d)
	return cookie
}

// value returns that of one of our cookies, or "".
func (v Visit) value(name string) string {
	cookie, err := (&http.Request{Header: v.Header}).Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// forURL returns the name of the probe or the pressed cookie for the request's URL.
func (v Visit) forURL(prefix string) string { return prefix + digest(exact(v.URI)) }

// oldProbes deletes the oldest probes for other URLs, to make room for one more. Browsers send the oldest first.
func (v Visit) oldProbes() (removals []*http.Cookie) {
	var old []string
	for _, pair := range pairs(v.Header) {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		sum, isProbe := strings.CutPrefix(name, v.cookieName(probeCookie))
		if isProbe && value != "" && len(sum) == digestLength && probeCookie+sum != v.forURL(probeCookie) {
			old = append(old, probeCookie+sum)
		}
	}
	for i := range min(len(old)-(maxProbes-1), maxRemovals) {
		removals = append(removals, v.removal(old[i]))
	}
	return removals
}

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

// hasCookie is a quick test of whether a request has a cookie whose name starts so.
func hasCookie(h http.Header, prefix string) bool {
	return slices.ContainsFunc(h["Cookie"], func(line string) bool { return strings.Contains(line, prefix) })
}

const digestLength = 4

// digest returns a short checksum that fits in a cookie.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:3])
}

// pairs returns a request's cookies as they were sent. net/http would drop the odd ones, which an origin may read.
func pairs(h http.Header) []string { return strings.Split(strings.Join(h["Cookie"], "; "), ";") }

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return strings.TrimSpace(name)
}

// siteCookies returns the names of a request's cookies that are not ours.
func siteCookies(h http.Header) (names []string) {
	for _, pair := range pairs(h) {
		if name := nameOf(pair); name != "" && !strings.Contains(name, cookiePrefix) {
			names = append(names, name)
		}
	}
	return names
}
