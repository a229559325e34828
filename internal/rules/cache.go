// Package rules says which robots.txt binds a host. It fetches the file, adds the site's own
// lines, publishes the result, and remembers the earlier files that "grace" needs.
//
// A Finder does this for one robots handler. The Cache holds what is known of
// each host, whichever Finder meets it, and outlives a configuration.
package rules

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// DefaultCacheSize is the memory that hosts' files may take: half as text, and half parsed.
const DefaultCacheSize = 128 << 20

// A Cache is the state that all Finders share. It is safe for concurrent use.
type Cache struct {
	fetched func(source.Result)
	reached func(logging.Limit)

	hosts   *hosts
	queue   *source.Queue
	files   *publish.Files
	lists   *publish.Lists
	failing failingUpstreams
	tallies *otter.Cache[tallyKey, *tally]

	mu      sync.RWMutex
	finders map[finderID]*Finder
	lastID  atomic.Uint64
}

// A finderID lets a host refer to a Finder without keeping its configuration alive. Zero is none.
type finderID = uint64

// NewCache returns a Cache that reports each fetch, and each limit that it reaches. Close it after use.
func NewCache(fetched func(source.Result), reached func(logging.Limit)) *Cache {
	return &Cache{
		fetched: fetched, reached: reached,
		hosts: newHosts(DefaultCacheSize/2, func() { reached(logging.LimitHosts) }),
		files: publish.NewFiles(DefaultCacheSize/2, func() { reached(logging.LimitParsedFiles) }),
		queue: source.NewQueue(), lists: publish.NewLists(), failing: failingUpstreams{byUpstream: make(map[string]rest)},
		tallies: otter.Must(&otter.Options[tallyKey, *tally]{MaximumSize: maxTallies}),
		finders: make(map[finderID]*Finder),
	}
}

// Close stops the downloads of block lists.
func (c *Cache) Close() error { return c.lists.Close() }

func (c *Cache) add(f *Finder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finders[f.id] = f
	c.resize(f)
}

func (c *Cache) remove(f *Finder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.finders, f.id)
	c.resize(f)
}

// resize gives the caches the largest size that any site asks for, after one has come or gone.
func (c *Cache) resize(changed *Finder) {
	if changed.settings.CacheSize == 0 {
		return
	}
	var largest uint64
	for _, f := range c.finders {
		largest = max(largest, f.settings.CacheSize)
	}
	half := cmp.Or(largest, DefaultCacheSize) / 2
	c.hosts.resize(half)
	c.files.Resize(half)
}

// finder returns the Finder with the given ID, or nil once it is closed.
func (c *Cache) finder(id finderID) *Finder {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.finders[id]
}

// open returns the Finders that are open, oldest first.
func (c *Cache) open() []*Finder {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.SortedFunc(maps.Values(c.finders), func(a, b *Finder) int { return cmp.Compare(a.id, b.id) })
}
