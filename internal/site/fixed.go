package site

import (
	"context"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Fixed is a Site for the commands. It takes the server's steps over one file, and remembers and
// checks nothing. So it gives no grace, throttles nobody, finds no impostor, knows no pass and is never busy.
type Fixed struct {
	site Site
	view rules.View
}

// NewFixed returns the Fixed for a file, as the policy would publish it with the given names on its block lists.
func NewFixed(p *policy.Policy, origin []byte, listed ...string) *Fixed {
	f := &Fixed{view: rules.Fixed(p, origin, listed)}
	f.site = Site{identity: identity.Identifier{Policy: p}, rules: &f.view, policy: p, challenge: challenge.NewGuard(p, challenge.Settings{Secret: "none"})}
	return f
}

// Rules returns the published rules.
func (f *Fixed) Rules() *matcher.Rules { return f.view.Rules }

// Policy returns the settings.
func (f *Fixed) Policy() *policy.Policy { return f.site.policy }

// Decide judges the Exchange's Request, as Site.Serve would.
func (f *Fixed) Decide(ctx context.Context, x *Exchange) { f.site.decide(ctx, x) }
