package challenge

import (
	"crypto/sha256"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/securecookie"
)

const (
	// passFormat is signed with each pass, and names the form of its value: "<host> <expiry in Unix milliseconds>".
	passFormat = "caddy-robots-pass-v1"
	maxPass    = 1 << 10 // bytes; ours are shorter for any host
	maxPasses  = 4       // of one name in one request
)

// A Key signs passes and checks them.
type Key struct{ codec *securecookie.SecureCookie }

// NewKey returns the Key for a secret of any length.
func NewKey(secret []byte) *Key {
	sum := sha256.Sum256(secret)
	// The library's own age limit reads the real clock, so a pass holds its expiry itself.
	return &Key{securecookie.New(sum[:], nil).MaxAge(0).MaxLength(maxPass).SetSerializer(securecookie.NopEncoder{})}
}

// Admits reports whether the request has a pass for its host that has not expired.
func (k *Key) Admits(v Visit) bool {
	passes := (&http.Request{Header: v.Header}).CookiesNamed(v.cookieName(passCookie))
	return slices.ContainsFunc(passes[:min(len(passes), maxPasses)], func(pass *http.Cookie) bool {
		var content []byte
		if k.codec.Decode(passFormat, pass.Value, &content) != nil {
			return false
		}
		host, expiry, _ := strings.Cut(string(content), " ")
		millis, _ := strconv.ParseInt(expiry, 10, 64)
		return host == v.Host && v.Now.Before(time.UnixMilli(millis))
	})
}

// pass returns the cookie that remembers a press.
func (k *Key) pass(v Visit, remember time.Duration) *http.Cookie {
	content := v.Host + " " + strconv.FormatInt(v.Now.Add(remember).UnixMilli(), 10)
	value, _ := k.codec.Encode(passFormat, []byte(content)) // it fails only past maxPass
	pass := v.cookie(passCookie, value)
	// The oldest browsers know only Expires.
	pass.MaxAge, pass.Expires = int(max(remember/time.Second, 1)), v.Now.Add(remember)
	return pass
}
