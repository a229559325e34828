package challenge

import (
	"crypto/sha256"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/securecookie"
)

const (
	passCookie  = "caddy-robots-pass"
	probeCookie = "caddy-robots-probe"

	// passFormat is signed with each pass, and names the form of its value: "<host> <expiry in Unix milliseconds>".
	passFormat = "caddy-robots-pass-v1"
	maxPass    = 1 << 10 // bytes; ours are shorter for any host
	maxPasses  = 4       // of one name in one request

	// justNow is how long after a press the request that it redirects to may come.
	justNow = 30 * time.Second
)

// A Key signs passes and checks them.
type Key struct{ codec *securecookie.SecureCookie }

// NewKey returns the Key for a secret of any length.
func NewKey(secret []byte) *Key {
	sum := sha256.Sum256(secret)
	// The library's own age limit reads the real clock, so a pass holds its expiry itself.
	return &Key{securecookie.New(sum[:], nil).MaxAge(0).MaxLength(maxPass).SetSerializer(securecookie.NopEncoder{})}
}

// A Visit is one request, as far as the cookies go.
type Visit struct {
	Host   string // without a port, which cookies ignore
	HTTPS  bool
	Header http.Header
	Now    time.Time
}

// A Standing is what a request's cookies show.
type Standing uint8

// The standings, from worst to best.
const (
	NoPass      Standing = iota // or an expired one, or another host's
	ForeignPass                 // one that another key signed, or nobody
	Passed
	JustPassed // the press was a moment ago
)

// Check returns the best standing that the request's passes give.
func (k *Key) Check(v Visit, remember time.Duration) Standing {
	best := NoPass
	passes := (&http.Request{Header: v.Header}).CookiesNamed(v.cookieName(passCookie))
	for _, pass := range passes[:min(len(passes), maxPasses)] {
		var content []byte
		if k.codec.Decode(passFormat, pass.Value, &content) != nil {
			best = max(best, ForeignPass)
			continue
		}
		host, expiry, _ := strings.Cut(string(content), " ")
		millis, _ := strconv.ParseInt(expiry, 10, 64)
		switch left := time.UnixMilli(millis).Sub(v.Now); {
		case host != v.Host || left <= 0:
		case (remember - left).Abs() < justNow:
			return JustPassed
		default:
			best = Passed
		}
	}
	return best
}

// Pass returns the cookie that remembers a press.
func (k *Key) Pass(v Visit, remember time.Duration) *http.Cookie {
	content := v.Host + " " + strconv.FormatInt(v.Now.Add(remember).UnixMilli(), 10)
	value, _ := k.codec.Encode(passFormat, []byte(content)) // it fails only past maxPass
	pass := v.cookie(passCookie, value)
	// The oldest browsers know only Expires.
	pass.MaxAge, pass.Expires = int(max(remember/time.Second, 1)), v.Now.Add(remember)
	return pass
}

// maxForeign is how many times in a row a pass may fail before a press stops relying on one.
const maxForeign = 2

// Probe returns the cookie that the page sets, to learn whether the browser keeps any.
// Its value counts how often in a row the browser was asked although it had a pass.
func (v Visit) Probe(standing Standing) *http.Cookie {
	foreign := 0
	if standing == ForeignPass {
		before, _ := v.probe()
		foreign = min(before+1, maxForeign)
	}
	return v.cookie(probeCookie, strconv.Itoa(foreign))
}

// PassWillWork reports whether a press can be answered with a pass and a redirect.
// It cannot if the browser keeps no cookies, or if passes keep failing, as they do
// when the servers of a fleet have different keys. A redirect would then be a loop.
func (v Visit) PassWillWork() (works, keepsCookies bool) {
	foreign, keepsCookies := v.probe()
	return keepsCookies && foreign < maxForeign, keepsCookies
}

func (v Visit) probe() (foreign int, found bool) {
	cookie, err := (&http.Request{Header: v.Header}).Cookie(v.cookieName(probeCookie))
	if err != nil {
		return 0, false
	}
	foreign, _ = strconv.Atoi(cookie.Value)
	return min(max(foreign, 0), maxForeign), true
}

// cookie gives the probe and the pass the same attributes, so that a browser
// which returns the one will return the other.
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
