// Package edge runs one HTTP exchange, in plain net/http. It has the gate judge the request, and then
// refuses it, asks for a press, answers a press, publishes robots.txt, or finds it a place at the origin and rewrites
// the answer. Site.Serve is the one way in, and a Server supplies what only the web server knows.
package edge

import (
	"sync"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// Hooks tell an Engine's owner of the events that no Decision shows. All must be set.
type Hooks struct {
	gate.Hooks
	Stripped   func(htmlfilter.Region)
	Unfiltered func(reason string)
}

// An Engine is the state that all sites share, and that outlives a configuration.
type Engine struct {
	*gate.Engine
	clock    capacity.Clock
	hooks    Hooks
	rewriter *response.Rewriter
	queues   queues
}

// NewEngine returns an Engine that reads the given clock. Close it after use.
func NewEngine(clock capacity.Clock, hooks Hooks) *Engine {
	return &Engine{
		Engine: gate.NewEngine(clock.Now, hooks.Hooks), clock: clock, hooks: hooks,
		rewriter: response.NewRewriter(clock.Now), queues: queues{byName: make(map[string]*sharedQueue)},
	}
}

// Options are what a Site is made of. PageLog is required, besides what the gate requires.
type Options struct {
	gate.Options
	Name            string // sites of one name share the places of "capacity"
	Page            challenge.Page
	UseErrorHandler bool        // refusals are returned as the Server's errors, and not written
	PageLog         *zap.Logger // for a page's faults; one template's fault is on every page
}

// A Site serves requests by one handler's settings. It is safe for concurrent use.
type Site struct {
	engine *Engine
	gate   *gate.Site
	policy *policy.Policy
	opts   Options
	queue  *capacity.Queue // nil without "capacity"

	warnedOfRefusals, warnedOfPages, warnedOfPasses sync.Once
}

// NewSite returns a Site. It uses no network. Close it after use.
func (e *Engine) NewSite(opts Options) (*Site, error) {
	judge, err := e.Engine.NewSite(opts.Options)
	if err != nil {
		return nil, err
	}
	s := &Site{engine: e, gate: judge, policy: opts.Policy, opts: opts}
	if s.policy.Capacity > 0 {
		s.queue = e.queues.join(s)
	}
	return s, nil
}

// Close takes the Site out of its Engine. Requests that are under way may go on using it.
func (s *Site) Close() {
	if s.gate.Close(); s.queue != nil {
		s.engine.queues.leave(s)
	}
}

// Disallows reports whether the * group disallows a URL, whoever asks for it. That is known only with a copy in hand.
func (s *Site) Disallows(f gate.Facts) (disallowed, known bool) {
	verdict, known := s.gate.StarVerdict(f)
	return known && !verdict.Allowed, known
}
