package site

import (
	"context"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// Options are what a Site is made of. Policy and Log are required.
type Options struct {
	Policy *policy.Policy
	Loaded time.Time // when the configuration was loaded

	Local     rules.Local
	Refresh   time.Duration // how old a copy of robots.txt may get; by default a minute
	CacheSize uint64        // the bytes that the site wants for hosts' files; 0 asks for nothing

	Resolver string // the DNS server for "verify"
	Direct   bool   // no proxy stands in front, whatever a request's headers say

	Page   challenge.Page
	Secret string // signs the challenge's cookies; by default a key in Storage does

	Name            string    // sites of one name share the places of "capacity"
	UseErrorHandler bool      // refusals are returned as the Server's errors, and not written
	Mistakes        []Mistake // of the whole configuration, for the status

	Store   store.Store // by default the Engine's memory
	Storage remote.Storage
	Log     *logging.Loggers
}

// A Site serves requests by one handler's settings. It is safe for concurrent use.
type Site struct {
	identity identity.Identifier
	rules    interface {
		Lookup(context.Context, *request.Facts, identity.Identity) rules.View
	}
	policy    *policy.Policy
	challenge *challenge.Guard
	capacity  *capacity.Limiter // nil without "capacity"

	engine *Engine
	finder *rules.Finder
	recent *recent
	opts   Options
}

// NewSite returns a Site. It uses no network. Close it after use.
func (e *Engine) NewSite(opts Options) (*Site, error) {
	if opts.Store == nil {
		opts.Store = e.Memory
	}
	p := opts.Policy
	s := &Site{policy: p, engine: e, recent: new(recent), opts: opts}
	s.identity = identity.Identifier{Policy: p, Direct: opts.Direct, Log: opts.Log}
	if p.Verify {
		s.identity.Verifier = verify.New(verify.Options{
			Resolver: opts.Resolver, Store: opts.Store, Lists: e.ranges, Storage: opts.Storage, Logger: opts.Log.Logger, DNSLogger: opts.Log.Minutely,
			Overloaded: func() { e.reached(logging.LimitLookups) },
		})
		s.identity.Signatures = signature.New(signature.Options{
			Catalog: p.Catalog, Directories: e.signers, Storage: opts.Storage, Logger: opts.Log.Logger,
			Overloaded: func() { e.reached(logging.LimitSignatures) },
		})
	}
	s.challenge = challenge.NewGuard(p, challenge.Settings{
		Page: opts.Page, Secret: opts.Secret, Keyring: &e.keyring, Storage: opts.Storage, Loaded: opts.Loaded, Names: e.cookieNames, Log: opts.Log,
	})
	var err error
	s.finder, err = e.Rules.NewFinder(p, rules.Settings{
		Local: opts.Local, Refresh: opts.Refresh, Loaded: opts.Loaded, CacheSize: opts.CacheSize, Store: opts.Store, Storage: opts.Storage, Log: opts.Log,
	})
	if err != nil {
		return nil, err
	}
	s.rules = s.finder
	if p.Capacity > 0 {
		s.capacity = e.Origins.Join(opts.Name, capacity.Settings{
			Places: p.Capacity, Observe: p.Observe, Log: opts.Log.Logger, MemoryFull: func() { e.reached(logging.LimitRegulars) },
		})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sites = append(e.sites, s)
	return s, nil
}

// Close takes the Site out of its Engine. Requests that are under way may go on using it.
func (s *Site) Close() {
	e := s.engine
	e.mu.Lock()
	e.sites = slices.DeleteFunc(e.sites, func(other *Site) bool { return other == s })
	e.mu.Unlock()
	s.finder.Close()
	if s.capacity != nil {
		s.capacity.Leave()
	}
}
