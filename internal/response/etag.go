package response

import (
	"net/http"
	"slices"
	"strings"
)

// etags keeps a rewritten page's entity tag apart from the origin's.
type etags struct {
	suffix   string
	hadOurs  bool     // the client sent a tag with the suffix
	withheld []string // its other tags, which the origin did not get
}

// translateConditions turns the client's entity tags into the origin's.
//
// A tag without our suffix is either that of a page as it was before this
// rewrite, which must not get a 304, or that of something else, which should.
// Only the response can tell, so the origin does not see such a tag.
func translateConditions(r *http.Request, id string, isStatic bool) etags {
	e := etags{suffix: "-robots-" + id}
	for i, value := range r.Header["If-Match"] {
		r.Header["If-Match"][i] = strings.ReplaceAll(value, e.suffix, "")
	}
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	var kept []string
	for _, tag := range splitList(r.Header["If-None-Match"]) {
		switch {
		case strings.Contains(tag, e.suffix):
			kept, e.hadOurs = append(kept, strings.Replace(tag, e.suffix, "", 1)), true
		case tag == "*" || isStatic || !reads:
			kept = append(kept, tag)
		default:
			e.withheld = append(e.withheld, strings.TrimPrefix(tag, "W/"))
		}
	}
	if len(kept) > 0 {
		r.Header.Set("If-None-Match", strings.Join(kept, ", "))
	} else if len(e.withheld) > 0 {
		// The date does not count beside a tag (RFC 9110, section 13.1.3).
		delete(r.Header, "If-None-Match")
		delete(r.Header, "If-Modified-Since")
	}
	return e
}

// clientHas reports whether one of the withheld tags matches the origin's.
func (e *etags) clientHas(tag string) bool {
	return slices.Contains(e.withheld, strings.TrimPrefix(tag, "W/"))
}

// mark adds the suffix to a response's tag.
func (e *etags) mark(h http.Header) {
	tag := h.Get("Etag")
	if opaque, quoted := strings.CutSuffix(tag, `"`); quoted {
		h.Set("Etag", opaque+e.suffix+`"`)
	} else if tag != "" {
		h.Set("Etag", tag+e.suffix)
	}
}
