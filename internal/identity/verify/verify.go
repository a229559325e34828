// Package verify checks that a client is the crawler it claims to be, by its
// vendor's address ranges or by forward-confirmed reverse DNS.
//
// It convicts only on clear evidence. Whatever is missing, late or out of date
// leaves a client unverified.
package verify

import (
	"context"
	"net/netip"
	"slices"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// An Outcome says whether a client's claim is true.
type Outcome uint8

// The outcomes.
const (
	Unverified Outcome = iota // nothing is proven either way
	Verified                  // the address is the vendor's
	Impostor                  // the address clearly is not
)

// String returns the outcome as one lower-case word.
func (o Outcome) String() string { return [...]string{"unverified", "verified", "impostor"}[o] }

// A Result is an outcome and its grounds.
type Result struct {
	Outcome Outcome
	Reason  string // a plain phrase, fit for logs and for the client
}

// Options configure a Verifier. Only Resolver and Storage may be left out.
type Options struct {
	Resolver string      // host:port; empty for the servers in /etc/resolv.conf
	Store    store.Store // caches DNS answers
	Lists    *Lists
	Storage  remote.Storage // keeps range lists across restarts
	Logger   *zap.Logger

	// DNSLogger is told of each look-up that fails, so it should drop repeats.
	DNSLogger *zap.Logger

	// Overloaded is called for each client that passes unverified because too many
	// look-ups are under way.
	Overloaded func()
}

// A Verifier checks claims. It is safe for concurrent use, and needs no closing.
type Verifier struct {
	opts Options

	mu      sync.Mutex
	sources map[*crawler.Entry]sources

	resolver resolver
	flights  singleflight.Group
	slots    *semaphore.Weighted // for look-ups
}

// New returns a Verifier. It uses no network and starts no goroutine.
func New(opts Options) *Verifier {
	return &Verifier{opts: opts, sources: make(map[*crawler.Entry]sources), resolver: newResolver(opts.Resolver), slots: semaphore.NewWeighted(maxLookups)}
}

// Check judges a client at addr that claims to be entry, which is nil for an
// uncatalogued one. It may wait a second for DNS, and once for each range list
// a second for Storage, but never for a download.
//
// The Verifier remembers each entry that it sees, so pass a catalogue's own.
func (v *Verifier) Check(ctx context.Context, entry *crawler.Entry, addr netip.Addr) Result {
	if entry == nil || len(entry.Ranges)+len(entry.DNS) == 0 {
		return Result{Unverified, "no ranges or DNS names are known for this client"}
	}
	if !addr.IsValid() {
		return Result{Unverified, "the client's address is unknown"}
	}
	addr = network.Plain(addr)

	result := Result{Outcome: Impostor}
	if len(entry.Ranges) > 0 {
		result = v.checkRanges(ctx, entry, addr)
	}
	if len(entry.DNS) > 0 && result.Outcome != Verified {
		result = combine(result, v.checkDNS(ctx, entry, addr))
	}
	switch {
	case result.Outcome == Verified:
		return result
	case entry.OnDevice:
		return Result{Unverified, "this client may run on people's own devices"}
	case !isPublic(addr):
		return Result{Unverified, "the address is not public, so it may be a proxy's"}
	}
	return result
}

// combine merges a result that did not verify with the next one. Any yes
// verifies, and any doubt acquits.
func combine(first, next Result) Result {
	switch {
	case next.Outcome == Verified || first.Reason == "":
		return next
	case first.Outcome == Unverified:
		return first
	case next.Outcome == Unverified:
		return next
	}
	return Result{Impostor, first.Reason + ", and " + next.Reason}
}

// standIns are the ranges, beyond those that netip knows, where an address
// belongs to some box on the way and not to the client.
var standIns = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // carrier-grade NAT, Tailscale
	netip.MustParsePrefix("192.0.0.0/24"),  // DS-Lite, 464XLAT
	netip.MustParsePrefix("198.18.0.0/15"), // benchmarking, and so tunnels
	netip.MustParsePrefix("240.0.0.0/4"),   // Cloudflare's pseudo IPv4
	netip.MustParsePrefix("64:ff9b::/32"),  // IPv4 clients behind a translator
	netip.MustParsePrefix("fec0::/10"),     // site-local
}

func isPublic(addr netip.Addr) bool {
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(standIns, func(p netip.Prefix) bool { return p.Contains(addr) })
}
