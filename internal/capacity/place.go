package capacity

import (
	"container/list"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// A place is given back early when the origin is unlikely to be working on a page any more.
const (
	maxHold  = 30 * time.Second
	maxSent  = 1 << 20
	maxStall = time.Second // spent in all on waiting for the client to read
)

// A Place lets one request go to the origin.
type Place struct {
	queue     *queue
	line      *line
	client    clientID
	host, uri string
	observe   bool
	log       *zap.Logger
	sent      time.Duration
	counted   *list.Element // nil once it has stopped counting; the queue's lock guards it
	givenBack atomic.Bool

	// These are set by Watch.
	request   *http.Request
	clientCtx context.Context
	cancel    context.CancelFunc
	timer     *time.Timer
	tap       response.Tap

	gotPage          bool
	written          int
	stalled, entered time.Duration
}

// Watch returns the writer for the request's answer, which watches for the moment to give the place back early.
//
// PHP and CGI go on working when their connection closes. So until the place is given back,
// the next handler does not learn that the client has gone. The request is changed in place, since
// Caddy's placeholders read the same Request that later handlers rewrite.
func (p *Place) Watch(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
	p.request, p.clientCtx = r, r.Context()
	p.tap = response.Tap{ResponseWriter: w, OnHeader: p.readHeader}
	if !p.observe {
		var detached context.Context
		detached, p.cancel = context.WithCancel(context.WithoutCancel(p.clientCtx))
		*r = *r.WithContext(detached)
		p.tap.Gate = (*gate)(p)
	}
	p.timer = time.AfterFunc(maxHold, p.expire)
	return &p.tap
}

// Release gives the place back at the end of the request, unless that has happened already.
func (p *Place) Release() {
	if !p.givenBack.Swap(true) {
		p.queue.vacate(p, p.gotPage)
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.cancel != nil {
		p.cancel()
		*p.request = *p.request.WithContext(p.clientCtx)
	}
}

// giveBack is Release for a request that goes on, and whose client can then end it again. It reports whether the place still counted.
func (p *Place) giveBack() bool {
	if p.givenBack.Swap(true) {
		return false
	}
	if p.cancel != nil {
		context.AfterFunc(p.clientCtx, p.cancel)
	}
	return p.queue.vacate(p, false)
}

func (p *Place) age() time.Duration { return time.Since(p.queue.start) - p.sent }

func (p *Place) expire() {
	if p.giveBack() && p.age() >= maxHold {
		p.log.Warn(`a request held its place for 30 seconds; if it is a long poll, add its path to "exempt"`, zap.String("uri", printable.Excerpt(p.uri)))
	}
}

func (p *Place) readHeader(status int) int {
	// A front server may send a static file, a redirect or an error while the application has no worker free.
	p.gotPage = status/100 == 2 && !policy.IsStaticFile(p.uri)
	isTunnel := status == http.StatusSwitchingProtocols || p.request.Method == http.MethodConnect
	if isTunnel || strings.HasPrefix(strings.ToLower(p.tap.Header().Get("Content-Type")), "text/event-stream") {
		p.giveBack()
	}
	return status
}

// A gate is a Place as its response.Tap sees it.
type gate Place

// Enter skips the step if the client has gone, so that the origin's answer is still read to its end.
func (g *gate) Enter(size int) bool {
	p := (*Place)(g)
	p.written += size
	if p.written >= maxSent {
		p.giveBack()
	}
	if p.givenBack.Load() {
		return true
	}
	if p.clientCtx.Err() != nil {
		return false
	}
	p.entered = p.age()
	p.timer.Reset(min(maxStall-p.stalled, maxHold-p.entered))
	return true
}

func (g *gate) Leave() {
	if p := (*Place)(g); !p.givenBack.Load() {
		age := p.age()
		p.stalled += age - p.entered
		p.timer.Reset(maxHold - age)
	}
}
