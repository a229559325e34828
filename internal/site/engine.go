package site

import (
	"errors"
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
	Rules   *rules.Cache
	Origins capacity.Origins
	Memory  *store.Memory // the store that sites use by default, and that Redis falls back on

	hooks       Hooks
	ranges      *verify.Lists
	signers     *signature.Directories
	keyring     challenge.Keyring
	cookieNames *challenge.CookieNames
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
	e.Rules = rules.NewCache(hooks.Fetched, e.reached)
	e.Memory = store.NewMemory(func() { e.reached(logging.LimitStore) })
	return e
}

// Close stops the Engine's background work.
func (e *Engine) Close() error {
	return errors.Join(e.Memory.Close(), e.ranges.Close(), e.Rules.Close(), e.signers.Close())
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
