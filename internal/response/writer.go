// Package response applies a policy.Rewrite to an HTTP response as it streams:
// the filter, and all that a changed body means for encodings, validators,
// ranges and caches.
package response

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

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
	ReasonMemory   = "memory"
)

// Reasons lists every reason that Observer.Unfiltered can be given.
var Reasons = []string{ReasonCharset, ReasonEncoding, ReasonMemory, ReasonPartial}

type state uint8

const (
	waiting    state = iota // for a final status
	sniffing                // for enough of a body that has no Content-Type
	passing                 // the body is not ours to change
	changing                // the body is filtered, or its coding changes
	discarding              // the client has been told 304
)

// A Writer is a ResponseWriter that rewrites the response. Call Finish when
// the handler has returned, and Release in any case.
type Writer struct {
	Tap // leads to the client

	ctx      context.Context
	rewrite  policy.Rewrite
	observer Observer
	isHead   bool
	isStatic bool
	etags    etags
	offer    offer

	state     state
	status    int
	isPrivate bool   // people must not get the response
	held      []byte // while sniffing
	body      *body  // while changing
	window    slot   // while a decoder with a large window is at work
}

// Wrap returns the Writer for a request whose URL, as the client sent it, is
// uri. It edits the request in place, so that the origin sends a whole page in a
// coding that suits us.
func (rewriter *Rewriter) Wrap(w http.ResponseWriter, r *http.Request, uri string, rewrite policy.Rewrite, observer Observer) *Writer {
	rw := &Writer{
		Tap: Tap{ResponseWriter: w}, ctx: r.Context(), rewrite: rewrite, observer: observer,
		isHead: r.Method == http.MethodHead, isStatic: policy.IsStatic(uri), offer: offer{rewriter: rewriter},
	}
	if rewrite.Filters() {
		rw.offer.takesGzip = acceptsGzip(r.Header)
		rw.etags = translateConditions(r, rewrite.ID(), rw.isStatic, rw.offer.takesGzip)
		if !rw.isStatic {
			delete(r.Header, "Range")
			delete(r.Header, "If-Range")
			rw.offer.make(r)
		}
	}
	return rw
}

// WriteHeader implements http.ResponseWriter.
func (w *Writer) WriteHeader(status int) {
	switch {
	case w.state != waiting:
	case status < http.StatusOK:
		if status == http.StatusSwitchingProtocols {
			w.state = passing
		}
		w.Tap.WriteHeader(status)
	default:
		w.status = status
		if media := declaredType(w.Header()); media.Name != "" || !w.hasBody() || !w.rewrite.Filters() {
			w.begin(media)
		} else {
			w.state = sniffing
		}
	}
}

func (w *Writer) hasBody() bool {
	return !w.isHead && w.status != http.StatusNoContent && w.status != http.StatusNotModified
}

// Write implements http.ResponseWriter.
func (w *Writer) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch w.state {
	case changing:
		if w.body.coding == coding.Gzip && w.body.received == 0 {
			w.body.out.level = w.offer.learnLevel(p)
		}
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
	return w.Tap.Write(p)
}

func (w *Writer) endSniffing() error {
	held, media := w.held, sniffedType(w.Header(), w.held)
	if media.IsHTML() {
		// The server's own guess would come from the changed bytes, and claim UTF-8.
		w.Header().Set("Content-Type", media.Name)
	}
	w.held = nil
	w.begin(media)
	if len(held) == 0 {
		return nil
	}
	_, err := w.Write(held)
	return err
}

// ReadFrom keeps sendfile for bodies that pass, and pages in the filter.
func (w *Writer) ReadFrom(r io.Reader) (int64, error) {
	w.WriteHeader(http.StatusOK)
	if w.state == passing {
		return w.Tap.ReadFrom(r)
	}
	return io.Copy(struct{ io.Writer }{w}, r)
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
	if w.state == changing {
		if err := w.body.Flush(); err != nil {
			return err
		}
	}
	return w.Tap.FlushError()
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
	if w.state != changing {
		return handlerErr
	}
	err := handlerErr
	if err == nil {
		err = w.body.Close()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBrokenPage, err)
	}
	if filter := w.body.filter; filter != nil && filter.Skipped() != "" {
		w.observer.Unfiltered(ReasonCharset, filter.Skipped())
	}
	return nil
}

// LostPrivacy reports whether a response that had to stay out of shared caches was
// opened to them as its header left, by a handler that stands before us.
func (w *Writer) LostPrivacy() bool {
	return w.isPrivate && !slices.ContainsFunc(splitList(w.Header()["Cache-Control"]), func(directive string) bool {
		return strings.EqualFold(directive, "private") || strings.EqualFold(directive, "no-store")
	})
}

// Release frees what the Writer holds, and writes nothing.
// Defer it, since a proxy panics when its upstream breaks.
func (w *Writer) Release() {
	if w.body != nil {
		w.body.release()
		w.body, w.state = nil, discarding
	}
	w.window.release()
	w.offer.withdraw()
}
