package response

import (
	"hash/maphash"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/internal/coding"
)

const (
	maxOrigins = 10_000

	// originMemory is how long it takes to notice that an origin has stopped
	// compressing or has moved near, since we no longer ask it to compress.
	originMemory = time.Hour
)

// A Rewriter makes Writers, and holds what they share: what is known of each
// origin, and the bounds on decoders' memory. It is safe for concurrent use.
type Rewriter struct {
	// origins is keyed by a hash of Host, which a client can make as long as it likes.
	origins *otter.Cache[uint64, origin]
	seed    maphash.Seed

	windows      slots // for decoders of brotli and zstd
	windowOffers slots // for requests that offer those codings to an origin
}

// NewRewriter returns a Rewriter that knows no origin yet.
func NewRewriter() *Rewriter {
	return &Rewriter{
		origins: otter.Must(&otter.Options[uint64, origin]{MaximumSize: maxOrigins}), seed: maphash.MakeSeed(),
		windows: make(slots, maxWindows), windowOffers: make(slots, maxWindowOffers),
	}
}

// An origin is what a host's responses have shown of the server behind it.
// Forgetting one is harmless: the next response shows the same again.
type origin struct {
	compresses bool         // it has sent a compressed page
	isDistant  bool         // it has answered from a public address
	level      coding.Level // how hard it compresses, which we match
	until      time.Time
}

func (rewriter *Rewriter) originOf(host string) origin {
	if o, ok := rewriter.origins.GetIfPresent(maphash.String(rewriter.seed, host)); ok && time.Now().Before(o.until) {
		return o
	}
	return origin{}
}

// learnOrigin adds what one response shows, and returns all that is known.
// A host with a near origin and a distant one counts as distant.
func (rewriter *Rewriter) learnOrigin(host string, shown origin) origin {
	old := rewriter.originOf(host)
	o := origin{old.compresses || shown.compresses, old.isDistant || shown.isDistant, max(old.level, shown.level), old.until}
	if o != old {
		o.until = time.Now().Add(originMemory)
		rewriter.origins.Set(maphash.String(rewriter.seed, host), o)
	}
	return o
}

// watchDistance sets isDistant when a proxy sends the request to a public
// address. Files and FastCGI report no connection, and count as near. It changes
// the request in place, because the caller passes the same pointer on.
func watchDistance(r *http.Request, isDistant *atomic.Bool) {
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		remote := addrOf(got.Conn.RemoteAddr())
		isDistant.Store(remote.IsGlobalUnicast() && !remote.IsPrivate() && remote != addrOf(got.Conn.LocalAddr()))
	}}
	*r = *r.WithContext(httptrace.WithClientTrace(r.Context(), trace))
}

// addrOf returns the zero Addr for a Unix socket.
func addrOf(addr net.Addr) netip.Addr {
	if ip, ok := addr.(interface{ AddrPort() netip.AddrPort }); ok {
		return ip.AddrPort().Addr().Unmap()
	}
	return netip.Addr{}
}
