package rules

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/grace"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

const (
	// smallHost is the least that a host counts for, which bounds their number too.
	smallHost = 6_000
	// settledFor is how long a host that nobody asks for keeps its place from a newcomer.
	settledFor = 24 * time.Hour
)

// A host is all that is known of one host, whichever site meets it.
type host struct {
	key     source.Key // as it was first spelled; the caches hold it folded
	origin  heldFile
	history grace.History
	named   bool // by the configuration
	came    time.Time

	used        atomic.Int64  // when a request last needed it, in Unix nanoseconds
	local       atomic.Uint64 // the site that holds it to a file or rules of its own, if any
	gracious    atomic.Uint64 // the site that gives its crawlers grace, if any
	historySize atomic.Int64  // as of its last fetch, since the cache weighs a host where it cannot wait for a lock
	presses     atomic.Int64  // of the challenge's button
	unasked     atomic.Int64  // requests that got a disallowed URL past the challenge
}

func (h *host) lastUsed() time.Time { return time.Unix(0, h.used.Load()) }

func (h *host) weight() uint32 {
	const fixed = 1_000
	return uint32(max(smallHost, fixed+h.origin.Held().Size()+h.origin.lastReview().Size()+int(h.historySize.Load())))
}

// hosts holds every host. Clients choose the Host header, so it is bounded, and
// in such a way that made-up names cannot push out the real ones.
type hosts struct {
	// A host is settled if there was room when it came, or if the configuration names it.
	// No newcomer displaces one that has rules and is in use. The visitors compete for a smaller space.
	settled, visitors *otter.Cache[source.Key, *host]

	room    atomic.Uint64   // for settled hosts, in bytes
	swept   [2]atomic.Int64 // when room was last made for a host without rules, and for one with, in Unix nanoseconds
	dropped func()
}

func newHosts(room uint64, dropped func()) *hosts {
	newCache := func() *otter.Cache[source.Key, *host] {
		return otter.Must(&otter.Options[source.Key, *host]{
			MaximumWeight: room,
			Executor:      func(evict func()) { evict() }, // at once, so that a flood cannot outrun the bound
			Weigher:       func(_ source.Key, h *host) uint32 { return h.weight() },
			OnAtomicDeletion: func(e otter.DeletionEvent[source.Key, *host]) {
				if e.WasEvicted() {
					dropped()
				}
			},
		})
	}
	hs := &hosts{settled: newCache(), visitors: newCache(), dropped: dropped}
	hs.resize(room)
	return hs
}

func (hs *hosts) resize(room uint64) {
	hs.room.Store(room)
	hs.settled.SetMaximum(2 * room) // named hosts, and files that grow, may go past the room
	hs.visitors.SetMaximum(room / 8)
}

// find returns a host, or nil if it is not known.
func (hs *hosts) find(key source.Key) *host {
	key = key.Folded()
	h, ok := hs.settled.GetIfPresent(key)
	if !ok {
		h, _ = hs.visitors.GetIfPresent(key)
	}
	return h
}

// get returns the host of a request. A new one has no copy yet.
func (hs *hosts) get(req *request.Facts, now time.Time) *host {
	h := hs.find(req.Host)
	if h == nil {
		h = &host{key: req.Host.Clone(), named: req.Route.Names(req.Host), came: now}
		h.used.Store(now.UnixNano()) // or another request might find it idle
		home := hs.visitors
		if h.named || hs.makeRoom(h, now) {
			home = hs.settled
		}
		h, _ = home.SetIfAbsent(h.key.Folded(), h)
	}
	h.used.Store(now.UnixNano())
	return h
}

// makeRoom reports whether a newcomer can settle. To make room, it drops the idle hosts. For a
// newcomer with rules it also drops those that never had any and came only briefly, as made-up ones do.
func (hs *hosts) makeRoom(newcomer *host, now time.Time) bool {
	hasRoom := func() bool { return hs.settled.WeightedSize() < hs.room.Load() }
	if hasRoom() {
		return true
	}
	swept, hasRules := &hs.swept[0], newcomer.origin.Held().HasHadRules()
	if hasRules {
		swept = &hs.swept[1]
	}
	if last := swept.Load(); now.UnixNano()-last < int64(time.Second) || !swept.CompareAndSwap(last, now.UnixNano()) {
		return false
	}
	for key, h := range hs.settled.All() {
		held := h.origin.Held()
		slight := !h.named && !held.Checked.IsZero() && !held.HasHadRules() && h.lastUsed().Sub(h.came) < time.Minute
		if hasRules && slight || now.Sub(h.lastUsed()) > settledFor {
			hs.settled.Invalidate(key)
			hs.dropped()
		}
	}
	return hasRoom()
}

// reweigh accounts for a host's new copy, and lets a visitor settle if there is room for it by now.
func (hs *hosts) reweigh(h *host, now time.Time) {
	h.historySize.Store(int64(h.history.Size()))
	key := h.key.Folded()
	if _, settled := hs.settled.GetIfPresent(key); !settled && hs.makeRoom(h, now) {
		hs.settled.SetIfAbsent(key, h)
		hs.visitors.Invalidate(key)
	}
	for _, home := range [...]*otter.Cache[source.Key, *host]{hs.settled, hs.visitors} {
		home.ComputeIfPresent(key, func(held *host) (*host, otter.ComputeOp) { return held, otter.WriteOp })
	}
}

// all returns every host, in no order.
func (hs *hosts) all() []*host {
	return slices.AppendSeq(slices.Collect(hs.settled.Values()), hs.visitors.Values())
}
