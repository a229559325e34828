package capacity

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// A place is given back early when the origin is unlikely to be working on a page any more.
const (
	maxHold  = 30 * time.Second
	maxSent  = 1 << 20
	maxStall = time.Second // spent in all on waiting for the client to read
)

// A Place lets one request go to the origin. An excused request's Place counts for none, and only watches what it gets.
type Place struct {
	queue    *Queue
	request  Request
	taken    time.Time
	observe  bool
	log      *zap.Logger
	released atomic.Bool
	attach   func() // lets the client's hanging up end the request again
}

func (q *Queue) newPlace(r Request, now time.Time) *Place {
	return &Place{queue: q, request: r, taken: now, observe: q.settings.Observe, log: q.settings.Log}
}

// Use has serve answer a request, and gives the place back however that ends.
//
// PHP and CGI go on working when their connection closes. So until the place is given back,
// serve does not learn that the client has gone. The request is changed in place, since
// Caddy's placeholders read the same Request that later handlers rewrite.
func (p *Place) Use(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter) error) error {
	client := r.Context()
	if !p.observe {
		ctx, cancel := context.WithCancel(context.WithoutCancel(client))
		defer cancel()
		p.attach = func() { context.AfterFunc(client, cancel) }
		*r = *r.WithContext(ctx)
		defer func() { *r = *r.WithContext(client) }()
	}
	defer p.release()
	defer p.queue.clock.AfterFunc(maxHold, p.expire)()
	return serve(&writer{ResponseWriter: w, place: p, client: client})
}

// release gives the place back, and reports whether it was still held.
func (p *Place) release() bool {
	held := !p.released.Swap(true)
	if held {
		p.queue.vacate(p)
	}
	return held
}

// releaseEarly is release for a request that goes on.
func (p *Place) releaseEarly() bool {
	held := p.release()
	if held && p.attach != nil {
		p.attach()
	}
	return held
}

func (p *Place) expire() {
	if p.releaseEarly() && p.request.Excuse == "" {
		p.log.Warn(`a request held its place for 30 seconds; if it is a long poll, add its path to "exempt"`, zap.String("uri", p.request.URL))
	}
}

// A writer watches an answer for the moment to give its place back.
type writer struct {
	http.ResponseWriter
	place   *Place
	client  context.Context
	begun   bool
	sent    int
	stalled time.Duration
}

func (w *writer) WriteHeader(status int) {
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		w.begin(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *writer) begin(status int) {
	if w.begun {
		return
	}
	w.begun = true
	p, contentType := w.place, strings.ToLower(w.Header().Get("Content-Type"))
	if p.request.Excuse != "" && status == http.StatusOK { // the answer for a missing image is HTML too
		p.queue.answered(p.request.Excuse, strings.Contains(contentType, "html"))
	}
	if p.request.Excuse != "" || status == http.StatusSwitchingProtocols || strings.HasPrefix(contentType, "text/event-stream") {
		p.releaseEarly()
	}
}

func (w *writer) Write(data []byte) (n int, err error) {
	if w.sent += len(data); w.sent >= maxSent {
		w.place.releaseEarly()
	}
	if !w.send(func() { n, err = w.ResponseWriter.Write(data) }) {
		return len(data), nil
	}
	return n, err
}

// FlushError is what http.ResponseController calls.
func (w *writer) FlushError() (err error) {
	w.send(func() { err = http.NewResponseController(w.ResponseWriter).Flush() })
	return err
}

// send takes a step that may wait for the client. It reports false and does nothing
// if the client has gone, so that the origin's answer is still read to its end.
func (w *writer) send(step func()) bool {
	w.begin(http.StatusOK)
	p, clock := w.place, w.place.queue.clock
	switch {
	case p.released.Load() || p.observe:
		step()
	case w.client.Err() != nil:
		return false
	default:
		start := clock.Now()
		defer clock.AfterFunc(maxStall-w.stalled, func() { p.releaseEarly() })()
		step()
		w.stalled += clock.Now().Sub(start)
	}
	return true
}

// Flush implements http.Flusher, for handlers that ask for nothing newer.
func (w *writer) Flush() { _ = w.FlushError() }

// Unwrap lets http.ResponseController hijack connections and set deadlines.
func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }
