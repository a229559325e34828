package challenge

import (
	"crypto/sha256"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/securecookie"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	// passFormat is signed with each pass, and names the form of its value: "<host> <expiry in Unix milliseconds>".
	// A pass for a domain has a dot and that domain for its host.
	passFormat = "caddy-robots-pass-v1"
	maxToken   = 1 << 10 // bytes, of a pass or an Arrival; ours are shorter for any host
	maxPasses  = 4       // of one name in one request
)

// A Key signs passes and Arrivals, and checks them.
type Key struct{ codec *securecookie.SecureCookie }

// NewKey returns the Key for a secret of any length.
func NewKey(secret []byte) *Key {
	sum := sha256.Sum256(secret)
	// The library's own age limit reads the real clock, so a pass holds its expiry itself.
	return &Key{securecookie.New(sum[:], nil).MaxAge(0).MaxLength(maxToken).SetSerializer(securecookie.NopEncoder{})}
}

// passEnds returns the expiry of the request's pass for its host, or the zero Time if it has no good one.
func (k *Key) passEnds(v Visit) time.Time {
	r := http.Request{Header: v.Header}
	passes := r.CookiesNamed(v.cookieName(passCookie))
	if v.HTTPS {
		passes = append(passes, r.CookiesNamed(domainPassCookie)...)
	}
	for _, pass := range passes[:min(len(passes), maxPasses)] {
		var content []byte
		if k.codec.Decode(passFormat, pass.Value, &content) != nil {
			continue
		}
		host, expiry, _ := strings.Cut(string(content), " ")
		millis, _ := strconv.ParseInt(expiry, 10, 64)
		if ends := time.UnixMilli(millis); covers(host, v.Host) && v.Now.Before(ends) {
			return ends
		}
	}
	return time.Time{}
}

// covers reports whether a pass's host, which may be a dot and a domain, takes in a request's.
func covers(signed, host string) bool {
	return signed == host || strings.HasPrefix(signed, ".") && strings.HasSuffix("."+host, signed)
}

// pass returns the cookie that remembers a press.
func (k *Key) pass(v Visit, c *policy.Challenge) *http.Cookie {
	cookie, host := v.lasting(c.Remember, v.cookie(passCookie, "")), v.Host
	if c.Domain != "" && covers("."+c.Domain, v.Host) {
		cookie.Domain, host = c.Domain, "."+c.Domain
		if v.HTTPS {
			cookie.Name = domainPassCookie
		}
	}
	content := host + " " + strconv.FormatInt(v.Now.Add(c.Remember).UnixMilli(), 10)
	cookie.Value, _ = k.codec.Encode(passFormat, []byte(content)) // it fails only past maxToken
	return cookie
}
