package caddymodule

import (
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/internal/site"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// pool holds what handlers share, for as long as one of them lives.
var pool = caddy.NewUsagePool()

// A poolKey lets the sites of one configuration share a Redis client. The zero poolKey is the Engine's.
type poolKey struct {
	config *loadedConfig
	url    string
}

// A pooledEngine is the state that all sites share, and that survives reloads.
type pooledEngine struct{ *site.Engine }

// running is the Engine in the pool, or nil, for the status route and the gauges.
var running atomic.Pointer[site.Engine]

func newEngine() (caddy.Destructor, error) {
	e := site.NewEngine(metrics.hooks())
	running.Store(e)
	return pooledEngine{e}, nil
}

// Destruct implements caddy.Destructor.
func (e pooledEngine) Destruct() error {
	running.CompareAndSwap(e.Engine, nil)
	return e.Close()
}

type pooledRedis struct{ *store.Redis }

// Destruct implements caddy.Destructor.
func (r pooledRedis) Destruct() error { return r.Close() }
