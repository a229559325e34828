// Package response applies a policy.Rewrite to an HTTP response as it streams:
// the filter, and all that a changed body means for encodings, validators,
// ranges and caches.
package response

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/coding"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// An Observer hears what happens to a page.
type Observer interface {
	// Region is called for each region that was removed.
	Region(htmlfilter.Region)
	// Unfiltered is called for HTML that had to pass whole. The reason is one
	// of the constants below.
	Unfiltered(reason, detail string)
}

// The reasons why HTML passes unfiltered.
const (
	ReasonEncoding = "encoding"
	ReasonCharset  = "charset"
	ReasonPartial  = "partial"
)

// Reasons lists every reason that Observer.Unfiltered can be given.
var Reasons = []string{ReasonCharset, ReasonEncoding, ReasonPartial}

type state uint8

const (
	waiting    state = iota // for a final status
	sniffing                // for enough of a body that has no Content-Type
	passing                 // the body is not ours to change
	filtering               // the body goes through the filter
	discarding              // the client has been told 304
)

// A Writer is a ResponseWriter that rewrites the response. Call Finish when
// the handler has returned, and Release in any case.
type Writer struct {
	inner    http.ResponseWriter
	rewrite  policy.Rewrite
	observer Observer
	isHead   bool
	isStatic bool
	etags    etags

	state  state
	status int
	held   []byte // while sniffing
	body   *body  // while filtering
}

// Wrap returns the Writer for a request whose URL, as the client sent it, is
// uri. It edits the request's header so that the origin sends a whole page.
func Wrap(w http.ResponseWriter, r *http.Request, uri string, rewrite policy.Rewrite, observer Observer) *Writer {
	rw := &Writer{
		inner: w, rewrite: rewrite, observer: observer,
		isHead: r.Method == http.MethodHead, isStatic: policy.IsStatic(uri),
	}
	if rewrite.Filters() {
		rw.etags = translateConditions(r, rewrite.ID(), rw.isStatic)
		if !rw.isStatic {
			delete(r.Header, "Range")
			delete(r.Header, "If-Range")
			keepKnownCodings(r.Header)
		}
	}
	return rw
}

// Header implements http.ResponseWriter.
func (w *Writer) Header() http.Header { return w.inner.Header() }

// Unwrap lets http.ResponseController hijack connections and set deadlines.
func (w *Writer) Unwrap() http.ResponseWriter { return w.inner }

// WriteHeader implements http.ResponseWriter.
func (w *Writer) WriteHeader(status int) {
	switch {
	case w.state != waiting:
	case status < http.StatusOK:
		if status == http.StatusSwitchingProtocols {
			w.state = passing
		}
		w.inner.WriteHeader(status)
	default:
		w.status = status
		if media := declaredType(w.Header()); media.name != "" || !w.hasBody() || !w.rewrite.Filters() {
			w.begin(media)
		} else {
			w.state = sniffing
		}
	}
}

func (w *Writer) hasBody() bool {
	return !w.isHead && w.status != http.StatusNoContent && w.status != http.StatusNotModified
}

// begin settles what happens to the body, and sends the header.
func (w *Writer) begin(media mediaType) {
	h := w.Header()
	isPage := media.isHTML()
	// With no type it may be a page, or a 304 whose header updates a stored page's.
	if media.name == "" && (w.status == http.StatusNotModified || !w.rewrite.Filters()) {
		isPage = !w.isStatic || w.etags.hadOurs
	}
	MergeRobotsTags(h, w.rewrite.Headers)
	switch {
	case w.rewrite.OwnHeaders || isPage && w.rewrite.OwnBody:
		makePrivate(h)
	case isPage && w.rewrite.Vary:
		varyByUserAgent(h)
	}

	w.state = passing
	switch {
	case isPage && w.rewrite.Filters() && w.canFilter():
		w.beginFilter(media)
	case w.status == http.StatusOK && w.etags.clientHas(h.Get("Etag")):
		// The origin could not say so itself: we withheld the client's tag.
		w.state, w.status = discarding, http.StatusNotModified
		delete(h, "Content-Length")
	}
	w.inner.WriteHeader(w.status)
	if w.state == discarding {
		w.Flush() // the client need not wait for a body that it will not get
	}
}

func (w *Writer) canFilter() bool {
	if w.status == http.StatusPartialContent {
		w.observer.Unfiltered(ReasonPartial, "the origin sent a part of a page")
		return false
	}
	if c := coding.Of(w.Header()); !c.Known() {
		w.observer.Unfiltered(ReasonEncoding, fmt.Sprintf("Content-Encoding %.40q", c))
		return false
	}
	return true
}

func (w *Writer) beginFilter(media mediaType) {
	h := w.Header()
	if w.hasBody() {
		length, _ := strconv.ParseInt(h.Get("Content-Length"), 10, 64)
		w.state = filtering
		w.body = newBody(w.inner, coding.Of(h), length, htmlfilter.Options{
			Families: w.rewrite.Families, Meta: w.rewrite.Tags,
			XML: media.name == typeXHTML, Charset: media.charset,
			OnRegion: w.observer.Region,
		})
	}
	// These describe the origin's bytes.
	for _, name := range [...]string{"Content-Length", "Content-Encoding", "Accept-Ranges", "Content-Md5", "Digest", "Content-Digest", "Repr-Digest"} {
		delete(h, name)
	}
	w.etags.mark(h)
}

// Write implements http.ResponseWriter.
func (w *Writer) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch w.state {
	case filtering:
		return w.body.Write(p)
	case discarding:
		return len(p), nil
	case sniffing:
		if w.held = append(w.held, p...); len(w.held) >= sniffLen {
			if err := w.endSniffing(); err != nil {
				return 0, err
			}
		}
		return len(p), nil
	}
	return w.inner.Write(p)
}

func (w *Writer) endSniffing() error {
	held, media := w.held, sniffedType(w.Header(), w.held)
	if media.isHTML() {
		// The server's own guess would come from the changed bytes, and claim UTF-8.
		w.Header().Set("Content-Type", media.name)
	}
	w.held = nil
	if w.begin(media); len(held) == 0 {
		return nil
	}
	_, err := w.Write(held)
	return err
}

// ReadFrom keeps sendfile for bodies that pass, and pages in the filter.
func (w *Writer) ReadFrom(r io.Reader) (int64, error) {
	w.WriteHeader(http.StatusOK)
	if w.state == passing {
		return io.Copy(w.inner, r)
	}
	buf := copyBuffers.Get().(*[batchSize]byte)
	defer copyBuffers.Put(buf)
	return io.CopyBuffer(struct{ io.Writer }{w}, r, buf[:])
}

// FlushError sends on all that can be sent.
func (w *Writer) FlushError() error {
	w.WriteHeader(http.StatusOK)
	if w.state == sniffing {
		if !canSniff(w.Header(), w.held) {
			return nil // flushing now would send a 200 and no header of ours
		}
		if err := w.endSniffing(); err != nil {
			return err
		}
	}
	if w.state == filtering {
		if err := w.body.out.Flush(); err != nil {
			return err
		}
	}
	return http.NewResponseController(w.inner).Flush()
}

// Flush implements http.Flusher, for handlers that ask for nothing newer.
func (w *Writer) Flush() { _ = w.FlushError() }

// ErrBrokenPage marks a page that cannot be completed. The client must then
// see a broken transfer, or it would index a part as the whole.
var ErrBrokenPage = errors.New("the page is incomplete")

// Finish ends the response. It returns the handler's own error, or ErrBrokenPage.
func (w *Writer) Finish(handlerErr error) error {
	if w.state == waiting && handlerErr == nil {
		MergeRobotsTags(w.Header(), w.rewrite.Headers)
	}
	if w.state == sniffing {
		handlerErr = errors.Join(handlerErr, w.endSniffing())
	}
	if w.state != filtering {
		return handlerErr
	}
	err := handlerErr
	if err == nil {
		err = w.body.Close()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBrokenPage, err)
	}
	if why := w.body.filter.Skipped(); why != "" {
		w.observer.Unfiltered(ReasonCharset, why)
	}
	return nil
}

// Release frees what the Writer holds, and writes nothing.
// Defer it, since a proxy panics when its upstream breaks.
func (w *Writer) Release() {
	if w.body != nil {
		w.body.release()
		w.body, w.state = nil, discarding
	}
}
