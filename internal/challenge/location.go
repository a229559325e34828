package challenge

import (
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/printable"
)

// location returns a reference to the request's own URL. It is relative, so that
// it works behind a proxy that strips a prefix, and cannot lead off the site.
func location(uri string) string {
	uri = exact(uri)
	path, _, _ := strings.Cut(uri, "?")
	return "./" + uri[strings.LastIndexByte(path, '/')+1:]
}

// exact spells a URL as a browser does that follows our redirect. Browsers read a backslash in a path as a slash.
func exact(uri string) string {
	uri = escapeRaw(uri)
	path, _, _ := strings.Cut(uri, "?")
	return strings.ReplaceAll(path, `\`, "%5C") + uri[len(path):]
}

// escapeRaw also hides a #, which would start a fragment.
func escapeRaw(uri string) string { return strings.ReplaceAll(printable.URL(uri), "#", "%23") }
