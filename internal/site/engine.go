package site

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/response"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// Hooks tell an Engine's owner of the events that no Decision shows. All must be set.
type Hooks struct {
	Fetched    func(source.Result)
	Limited    func(logging.Limit)
	Stripped   func(htmlfilter.Region)
	Unfiltered func(reason string)
}

// An Engine is the state that all sites share, and that outlives a configuration. It is safe for concurrent use.
type Engine struct {
	hooks Hooks

	ranges      *verify.Lists
	signers     *signature.Directories
	cache       *rules.Cache
	memory      *store.Memory
	keyring     challenge.Keyring
	cookieNames *challenge.CookieNames
	origins     capacity.Origins
	rewriter    *response.Rewriter

	mu    sync.RWMutex
	sites []*Site // those that are open, oldest first
}

// NewEngine returns an Engine with no sites. Close it after use.
func NewEngine(hooks Hooks) *Engine {
	e := &Engine{
		hooks: hooks, ranges: verify.NewLists(time.Now), signers: signature.NewDirectories(time.Now),
		cookieNames: challenge.NewCookieNames(), rewriter: response.NewRewriter(),
	}
	e.cache = rules.NewCache(hooks.Fetched, e.reached)
	e.memory = store.NewMemory(func() { e.reached(logging.LimitStore) })
	return e
}

// Close stops the Engine's background work.
func (e *Engine) Close() error {
	return errors.Join(e.memory.Close(), e.ranges.Close(), e.cache.Close(), e.signers.Close())
}

// Stop is for a process that is about to end. From then on, nobody waits for a place.
func (e *Engine) Stop() { e.origins.Stop() }

// Memory returns the store that sites use by default, and that Redis falls back on.
func (e *Engine) Memory() *store.Memory { return e.memory }

func (e *Engine) add(s *Site) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sites = append(e.sites, s)
}

func (e *Engine) remove(s *Site) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sites = slices.DeleteFunc(e.sites, func(other *Site) bool { return other == s })
}

// reached counts and logs that a limit has cost some protection. The Engine outlives loggers, so it borrows the newest site's.
func (e *Engine) reached(l logging.Limit) {
	e.hooks.Limited(l)
	e.mu.RLock()
	defer e.mu.RUnlock()
	if len(e.sites) > 0 {
		e.sites[len(e.sites)-1].opts.Log.Reached(l)
	}
}
