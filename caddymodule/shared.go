package caddymodule

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddyrobots/caddy-robots/internal/gate/grace"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/gate/store"
	"github.com/caddyrobots/caddy-robots/internal/gate/verify"
)

// pool holds what handlers share, for as long as one of them lives.
var pool = caddy.NewUsagePool()

type sharedKey struct{}

// shared is the data that all sites share and that survives reloads.
// It holds no Server, next handler or logger: those belong to one configuration.
type shared struct {
	hosts    *source.Cache
	files    *source.Files
	history  *grace.History
	memory   *store.Memory
	lists    *verify.Lists
	refusals *refusals
}

func newShared() (caddy.Destructor, error) {
	return &shared{
		hosts: source.NewCache(), files: source.NewFiles(), history: grace.NewHistory(),
		memory: store.NewMemory(time.Now, func() {}), lists: verify.NewLists(), refusals: newRefusals(),
	}, nil
}

// Destruct implements caddy.Destructor.
func (s *shared) Destruct() error { return errors.Join(s.memory.Close(), s.lists.Close()) }

// A configID tells configurations apart: each has a metrics registry of its own.
type configID = *prometheus.Registry

// A redisKey lets the sites of one configuration share a connection pool.
type redisKey struct {
	config configID
	url    string
}

type pooledRedis struct{ *store.Redis }

// Destruct implements caddy.Destructor.
func (r pooledRedis) Destruct() error { return r.Close() }

// live lists the sites that are provisioned and not yet cleaned up,
// for the status route, the gauges and the matcher.
var live siteSet

type siteSet struct {
	mu    sync.Mutex
	sites map[*site]bool
}

func (set *siteSet) add(s *site) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.sites == nil {
		set.sites = make(map[*site]bool)
	}
	set.sites[s] = true
}

func (set *siteSet) remove(s *site) {
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.sites, s)
}

// all returns the sites, oldest first.
func (set *siteSet) all() []*site {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.SortedFunc(maps.Keys(set.sites), func(a, b *site) int { return a.fresh.Loaded.Compare(b.fresh.Loaded) })
}
