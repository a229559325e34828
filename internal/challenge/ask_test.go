package challenge

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

const (
	chrome  = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36"
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	safari  = "Mozilla/5.0 (Macintosh; Intel Mac OS X 14_5) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Safari/605.1.15"
)

// header takes name, value, name…
func header(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

func fetching(site, mode, dest string, more ...string) http.Header {
	h := header(append(more, "Sec-Fetch-Site", site, "Sec-Fetch-Mode", mode, "Accept", "text/html", "User-Agent", chrome)...)
	if dest != "" {
		h.Set("Sec-Fetch-Dest", dest)
	}
	return h
}

func TestWhoIsAsked(t *testing.T) {
	const (
		never = iota
		ifStrict
		always
	)
	for _, tt := range []struct {
		name        string
		method, uri string
		header      http.Header
		asked       int
	}{
		{name: "a typed URL", header: fetching("none", "navigate", "document"), asked: always},
		{name: "a link on another site", header: fetching("cross-site", "navigate", "document"), asked: always},
		{name: "a navigation through a service worker", header: fetching("cross-site", "navigate", "empty"), asked: always},
		{name: "a navigation with no destination", header: fetching("cross-site", "navigate", ""), asked: always},
		{name: "a navigation to a static file", uri: "/a.tar.gz", header: fetching("none", "navigate", "document"), asked: always},
		{name: "a made-up site value", header: fetching("nearby", "navigate", "document"), asked: always},
		{name: "a click inside the site", header: fetching("same-origin", "navigate", "document", "Referer", "https://a/"), asked: ifStrict},
		{name: "a claimed click with no Referer", header: fetching("same-site", "navigate", "document"), asked: always},
		{name: "a made-up mode", header: fetching("same-origin", "document", "image"), asked: always},
		{name: "a made-up destination", header: fetching("none", "navigate", "page"), asked: always},
		{name: "a download in Chromium", header: header("Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "empty")},
		{name: "an embedded PDF", header: fetching("same-origin", "navigate", "embed")},
		{name: "a click on a sibling host", header: fetching("same-site", "navigate", "document", "Referer", "https://a/"), asked: ifStrict},
		{name: "an iframe", header: fetching("cross-site", "navigate", "iframe")},
		{name: "a frame", header: fetching("same-origin", "navigate", "frame")},
		{name: "an image", header: fetching("cross-site", "no-cors", "image")},
		{name: "a page's fetch of HTML", header: fetching("same-origin", "cors", "empty")},

		{name: "a HEAD", method: http.MethodHead, header: fetching("none", "navigate", "document"), asked: always},
		{name: "a POST", method: http.MethodPost, header: fetching("none", "navigate", "document")},
		{name: "an OPTIONS", method: http.MethodOptions, header: header("Accept", "text/html")},
		{name: "credentials", header: fetching("none", "navigate", "document", "Authorization", "Basic YTpi")},
		{name: "an upgrade", header: header("Accept", "text/html", "Upgrade", "websocket")},

		{name: "a page over plain HTTP", header: header("Accept", "text/html,*/*;q=0.8", "Accept-Language", "pl"), asked: always},
		{name: "HTML on a second Accept line, in capitals", header: header("Accept", "text/plain", "Accept", "TEXT/HTML"), asked: always},
		{name: "a static file opened as a page", uri: "/a.zip", header: header("Accept", "text/html"), asked: always},
		{name: "an XHR for HTML", header: header("Accept", "text/html", "X-Requested-With", "xmlhttprequest")},
		{name: "a page in an app's web view", header: header("Accept", "text/html", "X-Requested-With", "com.example.app"), asked: always},
		{name: "an image over plain HTTP", header: header("Accept", "image/*", "Accept-Language", "en", "User-Agent", chrome)},
		{name: "Chrome with no language", header: header("Accept", "*/*", "User-Agent", chrome), asked: always},
		{name: "Firefox with no language", header: header("User-Agent", firefox), asked: always},
		{name: "Safari with no language", header: header("User-Agent", safari), asked: always},
		{name: "Node, which sends a mode and a star", header: header("Sec-Fetch-Mode", "cors", "Accept-Language", "*", "User-Agent", chrome), asked: always},
		{name: "a site without a mode", header: header("Sec-Fetch-Site", "same-origin", "User-Agent", chrome), asked: always},
		{name: "a media player with no language", uri: "/a.MP4?t=1", header: header("User-Agent", safari)},
		{name: "a static extension in the query", uri: "/diff?f=a.css", header: header("User-Agent", chrome), asked: always},
		{name: "no claim to be a browser", header: header("Accept", "*/*", "User-Agent", "Mozilla/5.0")},
		{name: "no header"},
		{name: "a language alone", header: header("Accept", "*/*", "Accept-Language", "en", "User-Agent", chrome), asked: always},
		{name: "a language and a Referer", header: header("Accept-Language", "en", "Referer", "http://a/", "User-Agent", chrome)},
		{name: "a language and a cookie", header: header("Accept-Language", "en", "Cookie", "a=1", "User-Agent", chrome)},
		{name: "a language and the page's own cookie", header: header("Accept-Language", "en", "Cookie", probeCookie+"abcd=1", "User-Agent", chrome), asked: always},
		{name: "a Referer with no language", header: header("Referer", "http://a/", "User-Agent", chrome), asked: always},
		{name: "a Turbo frame", header: header("Accept", "text/html", "Turbo-Frame", "stock")},
		{name: "htmx", header: header("Accept", "text/html", "HX-Request", "true")},
		{name: "a download manager", header: header("Accept", "text/html", "Range", "bytes=0-", "User-Agent", chrome)},
		{name: "a calendar", header: header("Accept", "text/calendar", "User-Agent", chrome)},
		{name: "a calendar in JSON", header: header("Accept", "application/calendar+json", "User-Agent", chrome)},
		{name: "a feed", header: header("Accept", "application/atom+xml, */*", "User-Agent", chrome)},
		{name: "an app that wants JSON", header: header("Accept", "application/json, text/plain, */*", "User-Agent", chrome)},
		{name: "an app that prefers JSON to HTML", header: header("Accept", "application/json, text/html", "User-Agent", chrome)},
		{name: "a download link in WebKit", header: header("Accept", "text/html", "User-Agent", safari, "Referer", "https://shop.example/a"), asked: ifStrict},
		{name: "the same over plain HTTP", header: header("Accept", "text/html", "User-Agent", safari, "Referer", "http://shop.example/a"), asked: always},
		{name: "the same from another site", header: header("Accept", "text/html", "User-Agent", safari, "Referer", "https://other.example/"), asked: always},
		{name: "the same with Chrome's header", header: header("Accept", "text/html", "User-Agent", chrome, "Referer", "https://shop.example/a"), asked: always},
		{name: "a generated archive", uri: "/snapshot/a.tar.GZ", header: header("User-Agent", chrome), asked: always},
		{name: "a view of TypeScript", uri: "/blame/a.ts", header: header("User-Agent", chrome), asked: always},
		{name: "a generated Opera", header: header("User-Agent", "Opera/9.90.(Windows NT 6.0; mt-MT) Presto/2.9.173"), asked: always},
		{name: "a generated MSIE", header: header("User-Agent", "Mozilla/5.0 (compatible; MSIE 7.0; Windows 98; Trident/3.1)"), asked: always},
	} {
		t.Run(tt.name, func(t *testing.T) {
			req := request.Facts{Method: cmp.Or(tt.method, http.MethodGet), URI: cmp.Or(tt.uri, "/diff"), Header: tt.header}
			req.Host = source.Key{Host: shop, HTTPS: !strings.Contains(tt.name, "plain HTTP")}
			for strict, want := range map[bool]bool{false: tt.asked == always, true: tt.asked != never} {
				if got := Classify(&req).Asks(strict); got != want {
					t.Errorf("with strict %t: got %t", strict, got)
				}
			}
		})
	}
}
