package response

import (
	"net/http"
	"slices"
	"strings"
)

// gzipMark follows the suffix on a page that we compress. It is not "-gzip",
// which Caddy's encode would take off a request's tags before we saw them.
const gzipMark = "-gz"

// etags keeps a rewritten page's entity tag apart from the origin's.
type etags struct {
	suffix   string
	hadOurs  bool     // the client sent a tag with the suffix
	gzipped  []string // the origin's tags for those that it holds compressed
	withheld []string // its other tags, which the origin did not get
}

// translateConditions turns the client's entity tags into the origin's.
//
// A tag without our suffix is either that of a page as it was before this
// rewrite, which must not get a 304, or that of something else, which should.
// Only the response can tell, so the origin does not see such a tag.
func translateConditions(r *http.Request, id string, isStatic, takesGzip bool) etags {
	e := etags{suffix: "-robots-" + id}
	for i, value := range r.Header["If-Match"] {
		r.Header["If-Match"][i] = e.unmarked(value)
	}
	var kept []string
	for _, tag := range splitList(r.Header["If-None-Match"]) {
		isGzipped := strings.Contains(tag, e.suffix+gzipMark)
		switch {
		case strings.Contains(tag, e.suffix) && (takesGzip || !isGzipped):
			kept, e.hadOurs = append(kept, e.unmarked(tag)), true
			if isGzipped {
				e.gzipped = append(e.gzipped, opaque(e.unmarked(tag)))
			}
		case tag == "*" || isStatic || !isRead(r):
			kept = append(kept, tag)
		default:
			e.withheld = append(e.withheld, opaque(tag))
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

func (e *etags) unmarked(tags string) string {
	return strings.ReplaceAll(strings.ReplaceAll(tags, e.suffix+gzipMark, ""), e.suffix, "")
}

// opaque returns the part of a tag that If-None-Match compares.
func opaque(tag string) string { return strings.TrimPrefix(tag, "W/") }

// clientHas reports whether one of the withheld tags matches the origin's.
func (e *etags) clientHas(tag string) bool { return slices.Contains(e.withheld, opaque(tag)) }

// clientHasGzipped reports whether the client holds our compressed copy of the origin's page.
func (e *etags) clientHasGzipped(tag string) bool { return slices.Contains(e.gzipped, opaque(tag)) }

// mark adds the suffix to a page's tag.
func (e *etags) mark(h http.Header, gzipped bool) {
	tag, suffix := h.Get("Etag"), e.suffix
	if gzipped {
		suffix += gzipMark
	}
	if start, quoted := strings.CutSuffix(tag, `"`); quoted {
		h.Set("Etag", start+suffix+`"`)
	} else if tag != "" {
		h.Set("Etag", tag+suffix)
	}
}

// weakenTag is for a body whose content stays the same, while its coding changes.
func weakenTag(h http.Header) {
	if tag := h.Get("Etag"); strings.HasPrefix(tag, `"`) {
		h.Set("Etag", "W/"+tag)
	}
}
