package challenge

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A probe's value starts with where the visitor came from.
const (
	fromInside  = "in"  // the address bar, or the site itself
	fromOutside = "out" // perhaps another site; the names of the cookies that came along follow
	spent       = "-"   // stands before either once the button was pressed, until the page is shown again
)

// stuck stands in a pressed cookie in place of a URL's digest, once a pass has failed.
const stuck = "stuck"

// justNow is how long after a press the request that it redirects to may come.
const justNow = 30 * time.Second

// Probe returns the cookie that the page sets, to learn whether the browser keeps any.
//
// A browser holds back its SameSite=Strict cookies when another site leads it here, but sends
// them with the press. So the probe notes which cookies came, and the origin gets no others.
func (v Visit) Probe() *http.Cookie {
	if v.isFromInside() {
		return v.cookie(probeCookie, fromInside)
	}
	return v.cookie(probeCookie, fromOutside+"."+string(namesBesides("", v.Header)))
}

func (v Visit) isFromInside() bool {
	if site := v.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "cross-site"
	}
	referrer, err := url.Parse(v.Header.Get("Referer"))
	return err == nil && referrer.Host != "" && strings.EqualFold(referrer.Hostname(), v.Host)
}

// An Answer is what a press gets. The zero Answer is the page itself, with no cookies.
type Answer struct {
	Cookies      []*http.Cookie
	Redirect     bool // to the same URL; otherwise the page is served in place
	KeepsFailing bool // this browser's passes have failed more than once

	withheld nameSet
}

// Press answers a press. It redirects only if the pass is likely to work, since it would otherwise make a loop.
// A pass fails if the servers of a fleet have different keys, or if a cache drops the cookies of each GET.
// Only the press can tell, because the page may never see a cookie.
func (k *Key) Press(v Visit, remember time.Duration) Answer {
	probe, came, keepsCookies := v.read(probeCookie)
	if !keepsCookies {
		return Answer{}
	}
	from, isSecondClick := strings.CutPrefix(probe, spent)
	// A pass that has had its time has not failed.
	last, _ := v.lastPress(max(remember, justNow))
	here := digest(v.URI)
	isAskedAgain := last == here && !isSecondClick
	a := Answer{Redirect: last != stuck && !isAskedAgain, KeepsFailing: last == stuck}
	if from != fromInside {
		a.withheld = namesBesides(came, v.Header)
	}
	if !a.Redirect {
		here = stuck
	}
	a.Cookies = []*http.Cookie{
		k.pass(v, remember),
		v.cookie(pressedCookie, here+":"+strconv.FormatInt(v.Now.Unix(), 10)+"."+string(a.withheld)),
		v.cookie(probeCookie, spent+from+"."+string(came)),
	}
	return a
}

// lastPress returns what the pressed cookie says, unless it is older than maxAge.
func (v Visit) lastPress(maxAge time.Duration) (urlDigest string, withheld nameSet) {
	press, withheld, _ := v.read(pressedCookie)
	urlDigest, at, _ := strings.Cut(press, ":")
	if seconds, _ := strconv.ParseInt(at, 10, 64); v.Now.Sub(time.Unix(seconds, 0)) >= maxAge {
		return "", ""
	}
	return urlDigest, withheld
}

// AsVisit turns the header of a press that is served in place into that of the visit which led to it.
func (a Answer) AsVisit(h http.Header) {
	for _, name := range []string{"Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Expect", "Referer", "Origin"} {
		delete(h, name)
	}
	h.Set("Sec-Fetch-Site", "cross-site")
	withhold(a.withheld, h)
}

// MayFollowPress is a quick test that most requests fail. The page sends no referrer.
func MayFollowPress(h http.Header) bool {
	return h["Referer"] == nil && slices.ContainsFunc(h["Cookie"], func(line string) bool { return strings.Contains(line, pressedCookie) })
}

// Arrive changes the header of a request if a press has just redirected to it. The browser says
// that it comes from the site itself. But any other site may have linked to the URL, and the
// origin's checks against forged requests must still see that.
func (v Visit) Arrive() {
	mode := v.Header.Get("Sec-Fetch-Mode")
	last, withheld := v.lastPress(justNow)
	if mode != "" && mode != "navigate" || last != digest(v.URI) {
		return
	}
	if v.Header.Get("Sec-Fetch-Site") == "same-origin" {
		v.Header.Set("Sec-Fetch-Site", "cross-site")
	}
	withhold(withheld, v.Header)
}
