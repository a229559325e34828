package response

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/coding"
)

// begin settles what happens to the body, and sends the header.
func (w *Writer) begin(media MediaType) {
	h := w.Header()
	isPage := media.IsHTML()
	// With no type it may be a page, or a 304 whose header updates a stored page's.
	if media.Name == "" && (w.status == http.StatusNotModified || !w.rewrite.Filters()) {
		isPage = !w.isStatic || w.etags.hadOurs
	}
	MergeRobotsTags(h, w.rewrite.Headers)
	switch {
	case w.rewrite.OwnHeaders || isPage && w.rewrite.OwnBody:
		makePrivate(h)
		w.isPrivate = true
	case isPage && w.rewrite.Vary:
		varyBy(h, "User-Agent")
	}

	w.state = passing
	if w.rewrite.Filters() {
		if !w.isStatic {
			delete(h, "Accept-Ranges") // the origin will not see this client's Range
		}
		c := coding.Of(h)
		known := w.offer.settle(c, isPage)
		if isPage && w.canFilter(c) {
			w.beginPage(media, c, known)
		} else {
			w.beginOther(c, known)
		}
	}
	w.Tap.WriteHeader(w.status)
	if w.state == discarding {
		w.Flush() // the client need not wait for a body that it will not get
	}
}

// canFilter tells the observer when it says no.
func (w *Writer) canFilter(c coding.Coding) bool {
	switch {
	case w.status == http.StatusPartialContent:
		w.observer.Unfiltered(ReasonPartial, "the origin sent a part of a page")
	case !c.Known():
		w.observer.Unfiltered(ReasonEncoding, fmt.Sprintf("Content-Encoding %.40q", c))
	case c.HasLargeWindow() && w.hasBody() && !w.window.await(w.ctx, w.offer.rewriter.windows, windowWait):
		if w.ctx.Err() == nil { // or else nobody gets the page
			w.observer.Unfiltered(ReasonMemory, fmt.Sprintf(
				"%d pages in brotli or zstd are being decoded already; have the origin send gzip or plain pages", maxWindows))
		}
	default:
		return true
	}
	return false
}

// beginPage sends a page through the filter, and compresses it if the client
// would have had it compressed without us.
func (w *Writer) beginPage(media MediaType, c coding.Coding, known origin) {
	h := w.Header()
	gzips := (c != coding.Identity && w.offer.takesGzip || w.offer.owesGzip(known)) && !w.isEmpty()
	if w.status == http.StatusNotModified && w.etags.hadOurs {
		gzips = w.etags.clientHasGzipped(h.Get("Etag")) // a 304 names the copy that it confirms
	}
	if gzips || c != coding.Identity || known.compresses {
		varyBy(h, acceptEncoding)
	}
	w.etags.mark(h, gzips)
	opts := media.FilterOptions(&w.rewrite)
	opts.OnRegion = w.observer.Region
	w.changeBody(c, outlet{gzips: gzips, level: known.level}, &opts)
}

// beginOther passes a body that is not filtered. It only makes up for our edits
// of the request: the client gets the coding and the 304 that it would have had.
func (w *Writer) beginOther(c coding.Coding, known origin) {
	h := w.Header()
	gzips := c == coding.Identity && w.offer.owesGzip(known) && isCompressible(h)
	gunzips := c == coding.Gzip && w.offer.takesNothing
	recodes := (gzips || gunzips) && !w.isEmpty() && w.status != http.StatusPartialContent
	if recodes {
		varyBy(h, acceptEncoding)
		weakenTag(h)
	}
	switch {
	case w.status == http.StatusOK && w.etags.clientHas(h.Get("Etag")):
		// The origin could not say so itself: we withheld the client's tag.
		w.state, w.status = discarding, http.StatusNotModified
		delete(h, "Content-Length")
		delete(h, "Content-Encoding")
	case recodes:
		w.changeBody(c, outlet{gzips: gzips, level: known.level}, nil)
	}
}

// isCompressible reports whether a body that is not a page is text, and may be compressed.
func isCompressible(h http.Header) bool {
	return declaredType(h).isText() && !slices.Contains(splitList(h["Cache-Control"]), "no-transform")
}

func (w *Writer) isEmpty() bool {
	return w.status == http.StatusNoContent || w.Header().Get("Content-Length") == "0"
}

// changeBody opens the way for a body that will differ from the origin's bytes.
func (w *Writer) changeBody(c coding.Coding, out outlet, filter *htmlfilter.Options) {
	h := w.Header()
	if w.hasBody() {
		w.state, out.client = changing, &w.Tap
		w.body = &body{coding: c, forEncode: w.offer.takesGzip && !out.gzips, out: out}
		w.body.declared, _ = strconv.ParseInt(h.Get("Content-Length"), 10, 64)
		w.body.open(filter)
	}
	// These describe the origin's bytes.
	for _, name := range [...]string{"Content-Length", "Content-Encoding", "Accept-Ranges", "Content-Md5", "Digest", "Content-Digest", "Repr-Digest"} {
		delete(h, name)
	}
	if out.gzips && w.status != http.StatusNotModified {
		h["Content-Encoding"] = []string{"gzip"} // which also tells encode to leave the body alone
	}
}
