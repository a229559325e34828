package challenge

import (
	"fmt"
	"strings"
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

// escapeRaw percent-encodes the bytes that no browser sends as they are, and leaves the rest of a URL exact.
func escapeRaw(uri string) string {
	var b strings.Builder
	for i := range len(uri) {
		if c := uri[i]; c <= ' ' || c > '~' || c == '#' {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
