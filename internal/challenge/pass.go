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
	// passFormat is signed with each pass, and names the form of its value: "<host> <expiry in Unix milliseconds>".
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
	passes := (&http.Request{Header: v.Header}).CookiesNamed(v.cookieName(passCookie))
	for _, pass := range passes[:min(len(passes), maxPasses)] {
		var content []byte
		if k.codec.Decode(passFormat, pass.Value, &content) != nil {
			continue
		}
		host, expiry, _ := strings.Cut(string(content), " ")
		millis, _ := strconv.ParseInt(expiry, 10, 64)
		if ends := time.UnixMilli(millis); host == v.Host && v.Now.Before(ends) {
			return ends
		}
	}
	return time.Time{}
}

// pass returns the cookie that remembers a press.
func (k *Key) pass(v Visit, remember time.Duration) *http.Cookie {
	content := v.Host + " " + strconv.FormatInt(v.Now.Add(remember).UnixMilli(), 10)
	value, _ := k.codec.Encode(passFormat, []byte(content)) // it fails only past maxToken
	return v.lasting(remember, v.cookie(passCookie, value))
}
