package source

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"strings"

	"github.com/maypok86/otter/v2"
)

const (
	// MaxHost is the length of the longest Host: a DNS name and a port.
	MaxHost = 253 + len(":65535")

	maxHosts      = 10_000
	maxCacheBytes = 16 << 20
	maxFetches    = 64
)

// A Key says whose robots.txt is meant.
type Key struct {
	Server string // tells apart listeners, which may serve different sites under one Host
	Host   string // in lower case, with any port
	HTTPS  bool   // as the client sees it

	Forwarded string // the host that the client asked a trusted proxy for, if that is another
}

// Site returns the host as the client knows it.
func (k Key) Site() string { return cmp.Or(k.Forwarded, k.Host) }

// Hostname returns Site without its port or a final dot.
func (k Key) Hostname() string {
	return strings.TrimSuffix((&url.URL{Host: k.Site()}).Hostname(), ".")
}

// Scheme returns "http" or "https".
func (k Key) Scheme() string {
	if k.HTTPS {
		return "https"
	}
	return "http"
}

// Clone returns a key that keeps no request's memory alive.
func (k Key) Clone() Key {
	k.Host, k.Forwarded = strings.Clone(k.Host), strings.Clone(k.Forwarded)
	return k
}

// A Cache holds a Source for each host. When it is full, the hosts that are
// asked for least go first.
type Cache struct {
	sources *otter.Cache[Key, *Source]

	// Hosts with a good copy have slots of their own, so a flood of new ones cannot starve them.
	newSlots, knownSlots chan struct{}
}

// NewCache returns an empty Cache.
func NewCache() *Cache {
	return &Cache{
		sources: otter.Must(&otter.Options[Key, *Source]{
			MaximumWeight: maxCacheBytes,
			Weigher: func(_ Key, s *Source) uint32 {
				c, _ := s.Peek()
				return uint32(c.size() + maxCacheBytes/maxHosts)
			},
		}),
		newSlots:   make(chan struct{}, maxFetches),
		knownSlots: make(chan struct{}, maxFetches),
	}
}

// Source returns the host's Source. A new one has no copy, and is due.
func (c *Cache) Source(key Key) *Source {
	if s, ok := c.sources.GetIfPresent(key); ok {
		return s
	}
	key = key.Clone()
	s, _ := c.sources.SetIfAbsent(key, &Source{cache: c, key: key, copy: &Copy{}})
	return s
}

// Lookup returns the host's Source, if it has one.
func (c *Cache) Lookup(key Key) (*Source, bool) { return c.sources.GetIfPresent(key) }

// All returns every host's Source, in no order.
func (c *Cache) All() iter.Seq2[Key, *Source] { return c.sources.All() }

// reweigh accounts for a new copy, unless s has been dropped and replaced meanwhile.
func (c *Cache) reweigh(s *Source) {
	c.sources.Compute(s.key, func(held *Source, found bool) (*Source, otter.ComputeOp) {
		if found && held != s {
			return held, otter.CancelOp
		}
		return s, otter.WriteOp
	})
}

// admit runs a fetch once a slot is free.
func (c *Cache) admit(ctx context.Context, previous *Copy, fetch func(context.Context) Answer) Answer {
	slots := c.knownSlots
	if previous.Fetched.IsZero() {
		slots = c.newSlots
	}
	queued, cancel := context.WithTimeout(ctx, MaxWait)
	defer cancel()
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return fetch(ctx)
	case <-queued.Done():
		return Answer{Problem: "too many hosts' files are being fetched at once"}
	}
}
