package response

import (
	"net/http"
	"slices"
	"strings"
)

// NoStore keeps a response out of every cache, a CDN's included.
func NoStore(h http.Header) {
	h["Cache-Control"] = []string{"no-store"}
	dropCDNControls(h)
}

// makePrivate keeps a response that people must not get out of shared caches.
func makePrivate(h http.Header) {
	directives := slices.DeleteFunc(splitList(h["Cache-Control"]), func(directive string) bool {
		name, _, _ := strings.Cut(strings.ToLower(directive), "=")
		name = strings.TrimSpace(name)
		// "private" with a list of fields lets caches store the rest.
		return name == "public" || name == "s-maxage" || name == "private"
	})
	h["Cache-Control"] = []string{strings.Join(slices.Insert(directives, 0, "private"), ", ")}
	dropCDNControls(h)
	varyBy(h, "User-Agent")
}

// dropCDNControls removes the headers that outrank Cache-Control in a CDN.
func dropCDNControls(h http.Header) {
	for name := range h {
		// RFC 9213 names them all, such as CDN-Cache-Control.
		if strings.HasSuffix(name, "-Cache-Control") || name == "Surrogate-Control" || name == "X-Accel-Expires" {
			delete(h, name)
		}
	}
}

// varyBy names a request header in Vary, unless Vary covers it already.
func varyBy(h http.Header, header string) {
	covers := func(name string) bool { return name == "*" || strings.EqualFold(name, header) }
	if names := splitList(h["Vary"]); !slices.ContainsFunc(names, covers) {
		h["Vary"] = []string{strings.Join(append(names, header), ", ")}
	}
}

// splitList returns the members of a list header. A comma in quotes ends none.
func splitList(values []string) []string {
	var members []string
	for _, value := range values {
		start, quoted := 0, false
		for i := range len(value) + 1 {
			if i < len(value) && (value[i] != ',' || quoted) {
				quoted = quoted != (value[i] == '"')
				continue
			}
			if member := strings.TrimSpace(value[start:i]); member != "" {
				members = append(members, member)
			}
			start = i + 1
		}
	}
	return members
}
