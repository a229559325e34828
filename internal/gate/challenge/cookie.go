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

	passCookie    = cookiePrefix + "pass"    // remembers a press
	probeCookie   = cookiePrefix + "probe"   // comes with the page, and shows whether the browser keeps cookies
	pressedCookie = cookiePrefix + "pressed" // says where and when the last press was; the page leaves it alone
)

// A Visit is one request, as far as the cookies go.
type Visit struct {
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

// read returns the two parts of a probe or a pressed cookie, which a dot divides.
func (v Visit) read(name string) (first string, names nameSet, found bool) {
	cookie, err := (&http.Request{Header: v.Header}).Cookie(v.cookieName(name))
	if err != nil {
		return "", "", false
	}
	first, rest, _ := strings.Cut(cookie.Value, ".")
	return first, nameSet(rest[:min(len(rest), maxNames*digestLength)]), true
}

const (
	digestLength = 4
	maxNames     = 180 // the cookies that browsers keep for one site
)

// digest returns a short checksum that fits in a cookie.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:3])
}

// A nameSet is the digests of some cookies' names, one after the other.
type nameSet string

func (s nameSet) has(name string) bool {
	for d := digest(name); len(s) >= digestLength; s = s[digestLength:] {
		if string(s[:digestLength]) == d {
			return true
		}
	}
	return false
}

// pairs returns a request's cookies as they were sent. net/http would drop the odd ones, which an origin may read.
func pairs(h http.Header) []string { return strings.Split(strings.Join(h["Cookie"], "; "), ";") }

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return strings.TrimSpace(name)
}

// namesBesides returns the names of the site's own cookies in a request, except the known ones.
func namesBesides(known nameSet, h http.Header) nameSet {
	var names strings.Builder
	all := pairs(h)
	for _, pair := range all[:min(len(all), maxNames)] {
		if name := nameOf(pair); name != "" && !strings.Contains(name, cookiePrefix) && !known.has(name) {
			names.WriteString(digest(name))
		}
	}
	return nameSet(names.String())
}

// withhold takes the named cookies out of a request.
func withhold(names nameSet, h http.Header) {
	if names == "" {
		return
	}
	kept := slices.DeleteFunc(pairs(h), func(pair string) bool { return names.has(nameOf(pair)) })
	h.Set("Cookie", strings.TrimSpace(strings.Join(kept, ";")))
}
