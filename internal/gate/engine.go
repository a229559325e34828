// Package gate is the engine: the facts of one request go in, and a Decision
// comes out. It knows nothing of Caddy. Its clock, store, logger and way of
// fetching are given to it, so the server, the commands and the tests all run the same steps.
//
// A Site is one robots handler's settings. An Engine holds what outlives a
// configuration, and above all what is known of each host, whichever Site meets it.
package gate

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// DefaultCacheSize is the memory that hosts' files may take: half as text, and half parsed.
const DefaultCacheSize = 128 << 20

// Hooks tell an Engine's owner of the events that no Decision shows. Both must be set.
type Hooks struct {
	Fetched func(source.Result)
	Limited func(Limit)
}

// An Engine is the state that all sites share. It is safe for concurrent use.
type Engine struct {
	now   func() time.Time
	hooks Hooks

	hosts    *hosts
	queue    *source.Queue
	files    *publish.Files
	lists    *publish.Lists
	memory   *store.Memory
	ranges   *verify.Lists
	signers  *signature.Directories
	failing  failingUpstreams
	keyring  challenge.Keyring
	refusals *refusals

	newest      atomic.Pointer[Site]      // of those that are open
	limitLogged [len(limits)]atomic.Int64 // when each was, in Unix nanoseconds

	mu         sync.RWMutex
	sites      map[siteID]*Site
	lastID     atomic.Uint64
	cacheSizes map[uint64]int // how many sites ask for each
}

// A siteID lets a host refer to a Site without keeping its configuration alive. Zero is none.
type siteID = uint64

// NewEngine returns an Engine that reads the given clock. Close it after use.
func NewEngine(now func() time.Time, hooks Hooks) *Engine {
	e := &Engine{
		now: now, hooks: hooks, sites: make(map[siteID]*Site), cacheSizes: make(map[uint64]int),
		queue: source.NewQueue(), lists: publish.NewLists(now), ranges: verify.NewLists(), refusals: newRefusals(),
		signers: signature.NewDirectories(now),
	}
	e.hosts = newHosts(DefaultCacheSize/2, e.reporter(limitHosts))
	e.files = publish.NewFiles(DefaultCacheSize/2, e.reporter(limitParsedFiles))
	e.memory = store.NewMemory(now, e.reporter(limitStore))
	return e
}

// Close stops the Engine's background work.
func (e *Engine) Close() error {
	return errors.Join(e.memory.Close(), e.ranges.Close(), e.lists.Close(), e.signers.Close())
}

// Memory returns the store that sites use by default, and that Redis falls back on.
func (e *Engine) Memory() *store.Memory { return e.memory }

func (e *Engine) add(s *Site) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sites[s.id] = s
	e.newest.Store(s)
	e.resize(s.opts.CacheSize, +1)
}

func (e *Engine) remove(s *Site) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.sites, s.id)
	if e.newest.Load() == s {
		// After a failed load, any site of the running configuration will do.
		var other *Site
		for _, other = range e.sites {
			break
		}
		e.newest.Store(other)
	}
	e.resize(s.opts.CacheSize, -1)
}

// resize counts a site's wish in or out, and gives the caches the largest size that any site asks for.
func (e *Engine) resize(wish uint64, sites int) {
	if wish == 0 {
		return
	}
	if e.cacheSizes[wish] += sites; e.cacheSizes[wish] == 0 {
		delete(e.cacheSizes, wish)
	}
	size := uint64(DefaultCacheSize)
	if len(e.cacheSizes) > 0 {
		size = slices.Max(slices.Collect(maps.Keys(e.cacheSizes)))
	}
	e.hosts.resize(size / 2)
	e.files.Resize(size / 2)
}

// site returns the Site with the given ID, or nil once it is closed.
func (e *Engine) site(id siteID) *Site {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.sites[id]
}

// Sites returns the sites that are open, oldest first.
func (e *Engine) Sites() []*Site {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.SortedFunc(maps.Values(e.sites), func(a, b *Site) int { return cmp.Compare(a.id, b.id) })
}
