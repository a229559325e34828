package challenge

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// arrivalFormat is signed with each Arrival, and names the form of its value: its fields, with spaces between them.
	arrivalFormat = "caddy-robots-arrival-v1"

	maxNoted    = 40  // cookies' names; any more are withheld as if they had not come
	maxReferrer = 100 // bytes
)

// An Arrival is what the page knows of the request that it stands in for. The press seems to come from the
// site itself, and has all the browser's cookies, though any other site may have linked to the URL. So the
// origin gets the request much as it first arrived. The zero Arrival is one from elsewhere, with no cookies.
type Arrival struct {
	at       time.Time
	site     string // Sec-Fetch-Site, or what it would have been; empty if it may have been another site
	referrer string // the scheme and host of a click inside the site
	came     string // the digests of the names of the cookies that came from another site
}

func (v Visit) arrival() Arrival {
	a := Arrival{at: v.Now, site: v.Header.Get("Sec-Fetch-Site")}
	from, err := url.Parse(v.Header.Get("Referer"))
	isClick := err == nil && from.Host != "" &&
		(a.site == "same-origin" || a.site == "same-site" || a.site == "" && strings.EqualFold(from.Hostname(), v.Host))
	switch {
	case isClick && len(from.Scheme)+len(from.Host) <= maxReferrer:
		a.site, a.referrer = cmp.Or(a.site, "same-origin"), from.Scheme+"://"+from.Host+"/"
	case a.site != "none":
		a.site = ""
		// A request that follows a press shows nothing of what the visitor came with.
		if v.value(v.forURL(pressedCookie)) == "" {
			names := siteCookies(v.Header)
			for _, name := range names[:min(len(names), maxNoted)] {
				a.came += digest(name)
			}
		}
	}
	return a
}

func (a Arrival) isClick() bool     { return a.referrer != "" }
func (a Arrival) isElsewhere() bool { return a.site == "" }

// seal signs an Arrival for the request's host and URL.
func (k *Key) seal(v Visit, a Arrival) string {
	content := strings.Join([]string{strconv.FormatInt(a.at.UnixMilli(), 10), a.site, a.came, a.referrer}, " ")
	token, _ := k.codec.Encode(v.scope(), []byte(content)) // it fails only past maxToken
	return token
}

func (v Visit) scope() string { return arrivalFormat + " " + v.Host + " " + exact(v.URI) }

// unseal reports false, with the zero Arrival, for a token that was not made for the request's host and URL.
func (k *Key) unseal(v Visit, token string) (Arrival, bool) {
	var content []byte
	if token == "" || k.codec.Decode(v.scope(), token, &content) != nil {
		return Arrival{}, false
	}
	fields := strings.SplitN(string(content), " ", 4)
	millis, _ := strconv.ParseInt(fields[0], 10, 64)
	return Arrival{time.UnixMilli(millis), fields[1], fields[3], fields[2]}, true
}

// restore gives a request the header that it would have if the visitor came in the same way now. After a link from
// another site, a cookie that did not come then is either SameSite=Strict or new. It stays only if it is known to be lax.
func (a Arrival) restore(h http.Header, isLax func(name string) bool) {
	site := h.Get("Sec-Fetch-Site")
	if a.isClick() {
		if site != "cross-site" {
			h.Set("Referer", a.referrer)
		}
		if site == "same-origin" {
			h.Set("Sec-Fetch-Site", a.site)
		}
		return
	}
	delete(h, "Referer")
	if site == "same-origin" {
		h.Set("Sec-Fetch-Site", "cross-site")
	}
	if !a.isElsewhere() {
		return
	}
	all := pairs(h)
	kept := slices.DeleteFunc(all, func(pair string) bool {
		name := nameOf(pair)
		return name != "" && !strings.Contains(name, cookiePrefix) && !a.cameWith(name) && !isLax(name)
	})
	if len(kept) < len(all) {
		h.Set("Cookie", strings.TrimSpace(strings.Join(kept, ";")))
	}
}

func (a Arrival) cameWith(name string) bool {
	for d, came := digest(name), a.came; len(came) >= digestLength; came = came[digestLength:] {
		if came[:digestLength] == d {
			return true
		}
	}
	return false
}
