package gate

import (
	"context"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Snapshot judges for the commands, by the same policy as a Site but by one fixed file. It remembers
// and checks nothing, so it gives no grace, throttles nobody, finds no impostor and knows no pass.
type Snapshot struct {
	policy *policy.Policy
	rules  *matcher.Rules
}

// Fixed returns the Snapshot of a file, as the policy would publish it with the given names on its block lists.
func Fixed(p *policy.Policy, origin []byte, listed ...string) *Snapshot {
	return &Snapshot{p, publish.Parse(publish.NewEdit(p, listed).Apply(origin)).Rules}
}

// Rules returns the published rules.
func (s *Snapshot) Rules() *matcher.Rules { return s.rules }

// Policy returns the settings.
func (s *Snapshot) Policy() *policy.Policy { return s.policy }

// Judge decides what a request gets.
func (s *Snapshot) Judge(_ context.Context, f Facts) Decision {
	p := s.policy
	req := policy.Request{Client: f.identify(p), URI: f.URI, Addr: f.Addr}
	d := Decision{Decision: p.Decide(req, s.rules)}
	if p.Challenges(&d.Decision) {
		d.Standing = p.Standing(req, s.rules)
		screen(p, &f, &d)
	}
	return d
}

// StarVerdict returns what the * group says of a URL, whoever asks for it. The file is always in hand.
func (s *Snapshot) StarVerdict(f Facts) (verdict matcher.Verdict, known bool) {
	return s.policy.StarVerdict(policy.Request{URI: f.URI}, s.rules), true
}
