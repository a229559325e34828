package challenge

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// A jar is a browser's cookies of ours, and its clock.
type jar struct {
	cookies map[string]string
	now     time.Time
}

func newJar() *jar { return &jar{cookies: map[string]string{}, now: start} }

func (j *jar) keep(cookies ...*http.Cookie) {
	for _, c := range cookies {
		j.cookies[c.Name] = c.Value
	}
}

// visit returns a request that has the site's own cookies, and then ours.
func (j *jar) visit(uri, own string, headers ...string) Visit {
	h := header(headers...)
	if own != "" {
		h.Add("Cookie", own)
	}
	for _, name := range slices.Sorted(maps.Keys(j.cookies)) {
		h.Add("Cookie", name+"="+j.cookies[name])
	}
	return Visit{Host: shop, URI: uri, Header: h, Now: j.now}
}

func (j *jar) seePage(uri string) { j.keep(j.visit(uri, "").Probe()) }

func (j *jar) press(uri, own string) Answer {
	a := testKey.Press(j.visit(uri, own), month)
	j.keep(a.Cookies...)
	return a
}

func TestPress(t *testing.T) {
	// The steps: "page" and "press" take the URL /a unless another follows.
	for _, tt := range []struct{ name, steps, want string }{
		{"a browser with cookies", "page press", "redirect"},
		{"a browser without", "press press", "bare bare"},
		{"a double click", "page press press press", "redirect redirect redirect"},
		{"two tabs", "page page/b press press/b", "redirect redirect"},
		{"a pass that fails", "page press page press", "redirect in-place"},
		{"passes that keep failing", "page press page press page/b press/b", "redirect in-place failing"},
		{"a slow reader whose pass fails", "page press page hour press", "redirect in-place"},
		{"a pass that has expired", "page press month page press", "redirect redirect"},
		{"a failure long ago", "page press page press month page press", "redirect in-place redirect"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			j := newJar()
			var got []string
			for step := range strings.FieldsSeq(tt.steps) {
				verb, path, named := strings.Cut(step, "/")
				if !named {
					path = "a"
				}
				switch verb {
				case "page":
					j.seePage("/" + path)
				case "press":
					got = append(got, describe(j.press("/"+path, "")))
				default:
					j.now = j.now.Add(map[string]time.Duration{"hour": time.Hour, "month": month}[verb])
				}
			}
			if strings.Join(got, " ") != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
			if admitted := testKey.Admits(j.visit("/c", "")); admitted == strings.HasSuffix(tt.want, "bare") {
				t.Errorf("afterwards it is admitted: %t", admitted)
			}
		})
	}
}

func describe(a Answer) string {
	switch {
	case a.Redirect:
		return "redirect"
	case a.Cookies == nil:
		return "bare"
	case a.KeepsFailing:
		return "failing"
	}
	return "in-place"
}

// ownCookies returns a request's cookies without ours.
func ownCookies(h http.Header) string {
	own, _, _ := strings.Cut(strings.Join(h["Cookie"], "; "), cookiePrefix)
	return strings.TrimSuffix(own, "; ")
}

func TestTheOriginGetsOnlyTheCookiesThatAnotherSiteCouldSend(t *testing.T) {
	const lax, all = `lax={"a": 1};bare`, `strict=1; lax={"a": 1};bare`
	for _, tt := range []struct {
		name    string
		headers []string
		want    string
	}{
		{"a link on another site", []string{"Sec-Fetch-Site", "cross-site"}, lax},
		{"the same over plain HTTP", []string{"Referer", "http://other.example/"}, lax},
		{"the same with its referrer hidden", nil, lax},
		{"a typed URL", []string{"Sec-Fetch-Site", "none"}, all},
		{"a click inside the site", []string{"Sec-Fetch-Site", "same-origin"}, all},
		{"the same over plain HTTP", []string{"Referer", "http://shop.example:8080/"}, all},
	} {
		t.Run(tt.name, func(t *testing.T) {
			j := newJar()
			j.keep(j.visit("/a", lax, tt.headers...).Probe())
			for range 2 { // a double click changes nothing
				answer := j.press("/a", all)
				redirected, inPlace := j.visit("/a", all), j.visit("/a", all)
				redirected.Arrive()
				answer.AsVisit(inPlace.Header)
				if a, b := ownCookies(redirected.Header), ownCookies(inPlace.Header); a != tt.want || b != tt.want {
					t.Errorf("after a redirect %q, in place %q, want %q", a, b, tt.want)
				}
			}
		})
	}
}

func TestArriveChangesOnlyTheRequestThatFollowsAPress(t *testing.T) {
	for _, tt := range []struct {
		name, uri, site, mode string
		wait                  time.Duration
		referrer              []string
		want                  string
	}{
		{name: "that request", uri: "/a", site: "same-origin", mode: "navigate", want: "cross-site "},
		{name: "a typed URL", uri: "/a", site: "none", mode: "navigate", want: "none "},
		{name: "another URL", uri: "/b", site: "same-origin", mode: "navigate", want: "same-origin strict=1"},
		{name: "the page's own fetch", uri: "/a", site: "same-origin", mode: "cors", want: "same-origin strict=1"},
		{name: "a click", uri: "/a", site: "same-origin", mode: "navigate", referrer: []string{"Referer", "/"}, want: "same-origin strict=1"},
		{name: "a later visit", uri: "/a", site: "same-origin", mode: "navigate", wait: justNow, want: "same-origin strict=1"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			j := newJar()
			j.seePage("/a")
			j.press("/a", "strict=1")
			j.now = j.now.Add(tt.wait)
			v := j.visit(tt.uri, "strict=1", append(tt.referrer, "Sec-Fetch-Site", tt.site, "Sec-Fetch-Mode", tt.mode)...)
			if MayFollowPress(v.Header) {
				v.Arrive()
			}
			if got := v.Header.Get("Sec-Fetch-Site") + " " + ownCookies(v.Header); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAsVisitHidesThePress(t *testing.T) {
	h := header("Content-Type", "x", "Content-Length", "23", "Expect", "100-continue", "Origin", "null", "Referer", "/a",
		"Sec-Fetch-Site", "same-origin", "Accept", "text/html", "Cookie", "a=1")
	Answer{}.AsVisit(h)
	if want := header("Sec-Fetch-Site", "cross-site", "Accept", "text/html", "Cookie", "a=1"); !reflect.DeepEqual(h, want) {
		t.Errorf("got %v", h)
	}
}

func TestOurCookiesStaySmall(t *testing.T) {
	j, many := newJar(), strings.Repeat("a=1; ", 10_000)
	j.keep(j.visit("/", many).Probe())
	j.cookies[probeCookie] += strings.Repeat("A", 10_000)
	answer := j.press("/", "")
	for _, c := range append(answer.Cookies, j.visit("/", many).Probe()) {
		if len(c.Value) > 1024 {
			t.Errorf("%s has %d bytes", c.Name, len(c.Value))
		}
	}
}
