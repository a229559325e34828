// Package challenge asks a client that passes as a person to press one button
// before it gets a page that robots.txt disallows. Crawlers follow links and do
// not submit forms. A person presses once, and a signed cookie remembers that.
package challenge

import (
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// CanAsk reports whether a request opens a page in such a way that a person
// would see the button, and could press it. A page's own scripts, images and frames cannot.
// Unless strict is set, a click inside the site is not asked either.
func CanAsk(method, uri string, h http.Header, strict bool) bool {
	if method != http.MethodGet && method != http.MethodHead || h["Authorization"] != nil || h["Upgrade"] != nil {
		return false
	}
	if site, mode := h.Get("Sec-Fetch-Site"), h.Get("Sec-Fetch-Mode"); site != "" && mode != "" {
		// A navigation that a service worker passes on has the destination "empty".
		dest := h.Get("Sec-Fetch-Dest")
		return mode == "navigate" && (dest == "document" || dest == "empty" || dest == "") &&
			(strict || site != "same-origin" && site != "same-site")
	}
	// Browsers send those headers only over HTTPS, and old browsers and scripts never do.
	if strings.EqualFold(h.Get("X-Requested-With"), "XMLHttpRequest") {
		return false
	}
	if strings.Contains(strings.ToLower(strings.Join(h["Accept"], ",")), "text/html") {
		return true
	}
	// A real browser always gives its language. Node's fetch sends a star.
	language := h.Get("Accept-Language")
	return (language == "" || language == "*") && claimsBrowser(h.Get("User-Agent")) && !policy.IsStatic(uri)
}

func claimsBrowser(agent string) bool {
	return strings.Contains(agent, "Chrome/") || strings.Contains(agent, "Firefox/") || strings.Contains(agent, "Safari/")
}
