// Package challenge asks a client that passes as a person to press one button
// before it gets a page that robots.txt disallows. Crawlers follow links and do
// not submit forms. A person presses once, and a signed cookie remembers that.
package challenge

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// A Purpose is what a request seems to be for, by its headers.
type Purpose uint8

// The purposes.
const (
	Other   Purpose = iota // nobody would see a button
	Part                   // it is a page's own request, as Fetch Metadata shows
	Click                  // it opens a page after a click inside the site
	Opening                // it opens a page in any other way, or is like nothing that real software sends
)

// A Row is one row of the table that says who is asked.
type Row struct {
	Purpose Purpose
	Text    string
}

// Asks reports whether the row's requests are asked.
func (r Row) Asks(strict bool) bool { return r.Purpose == Opening || r.Purpose == Click && strict }

var (
	fetchSites = []string{"cross-site", "same-origin", "same-site", "none"}
	fetchModes = []string{"cors", "navigate", "no-cors", "same-origin", "websocket"}
	frames     = []string{"iframe", "frame", "fencedframe", "embed", "object"}

	scriptHeaders = []string{"Range", "Turbo-Frame", "Hx-Request"}
	partTypes     = []string{
		"image/", "text/css", "audio/", "video/", "application/ogg", "text/calendar", "text/x-vcalendar", "application/calendar+",
		"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json",
	}
)

// Classify returns the first row that fits a request. A request is spared only when it looks like something
// that a real browser or program sends. Any header can be forged, so more rows would gain nothing.
func Classify(req *request.Facts) Row {
	h := req.Header
	if !req.IsRead() || h["Upgrade"] != nil {
		return Row{Other, "it is neither a GET nor a HEAD, or it has Upgrade"}
	}
	var row Row
	if site, mode := h.Get("Sec-Fetch-Site"), h.Get("Sec-Fetch-Mode"); site == "" || mode == "" {
		row = rowWithoutMetadata(req)
	} else {
		row = rowByMetadata(site, mode, h)
	}
	if row.Asks(true) && h["Authorization"] != nil {
		return Row{Other, "it has Authorization"}
	}
	return row
}

func rowByMetadata(site, mode string, h http.Header) Row {
	switch dest := h.Get("Sec-Fetch-Dest"); {
	case !slices.Contains(fetchSites, site) || !slices.Contains(fetchModes, mode):
		return Row{Opening, "Sec-Fetch-Site or Sec-Fetch-Mode has a value that the specification lacks"}
	case mode != "navigate" || slices.Contains(frames, dest):
		return Row{Part, "it is not a navigation, or it is a frame's"}
	case dest == "empty" && !namesHTML(h): // a navigation that a service worker passes on does name HTML
		return Row{Part, "Sec-Fetch-Dest is empty and Accept does not name HTML, as in a download"}
	case (site == "same-origin" || site == "same-site") && h.Get("Referer") != "":
		return Row{Click, "it is a click inside the site, with a Referer"}
	}
	return Row{Opening, "it is any other navigation"}
}

// rowWithoutMetadata is for plain HTTP, old browsers and scripts.
func rowWithoutMetadata(req *request.Facts) Row {
	h := req.Header
	accept, language := strings.ToLower(h.Get("Accept")), h.Get("Accept-Language")
	switch {
	case isScripts(h):
		return Row{Other, "it has Range, Turbo-Frame, HX-Request or X-Requested-With: XMLHttpRequest"}
	case strings.HasPrefix(accept, "application/json"):
		return Row{Other, "Accept starts with JSON, as an app's or a script's does"}
	case req.Host.HTTPS && isSafari(h.Get("User-Agent")) && refersFrom(h, req.Host.Hostname()):
		return Row{Click, "it is Safari's over HTTPS, with a Referer from the site, as in a download"}
	case namesHTML(h):
		return Row{Opening, "Accept names HTML"}
	case !claimsBrowser(h.Get("User-Agent")):
		return Row{Other, "User-Agent claims no well-known browser"}
	case slices.ContainsFunc(partTypes, func(start string) bool { return strings.HasPrefix(accept, start) }):
		return Row{Other, "Accept starts with an image, style sheet, sound, video, feed or calendar"}
	// Node's fetch sends a star. Our own cookies do not count, since the page hands them to any scraper.
	case language != "" && language != "*" && (h.Get("Referer") != "" || len(siteCookies(h)) > 0):
		return Row{Other, "it names a language, and has a Referer or a cookie"}
	case policy.IsStaticFile(req.URI):
		return Row{Other, "the URL has a static extension"}
	}
	return Row{Opening, "it claims a browser, and is like nothing that a browser sends"}
}

func isScripts(h http.Header) bool {
	return slices.ContainsFunc(scriptHeaders, func(name string) bool { return h[name] != nil }) ||
		strings.EqualFold(h.Get("X-Requested-With"), "XMLHttpRequest")
}

func namesHTML(h http.Header) bool {
	accept := strings.ToLower(strings.Join(h["Accept"], ","))
	return strings.Contains(accept, "text/html") || strings.Contains(accept, "application/xhtml+xml")
}

func claimsBrowser(agent string) bool {
	return strings.Contains(agent, "Chrome/") || strings.Contains(agent, "Firefox/") || strings.Contains(agent, "Safari/") ||
		strings.HasPrefix(agent, "Opera/") || strings.HasPrefix(agent, "Mozilla/5.0 (compatible; MSIE")
}

// isSafari reports whether a header is WebKit's own. Chrome's names Safari too.
func isSafari(agent string) bool {
	return strings.Contains(agent, "Safari/") && !strings.Contains(agent, "Chrome/")
}

func refersFrom(h http.Header, host string) bool {
	from, err := url.Parse(h.Get("Referer"))
	return err == nil && strings.EqualFold(from.Hostname(), host)
}

// showsAnswer reports whether the answer to a request becomes a browser's page, as that to a link or a form does.
func showsAnswer(h http.Header) bool {
	if mode := h.Get("Sec-Fetch-Mode"); mode != "" {
		return mode == "navigate"
	}
	return namesHTML(h) && !isScripts(h)
}

// isPrefetch reports whether a browser asks for a page in case somebody will click.
func isPrefetch(h http.Header) bool { return strings.HasPrefix(h.Get("Sec-Purpose"), "prefetch") }
