package gate

import (
	"context"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// screen decides on a request that nothing else stands in the way of, as if it had no cookies.
func screen(p *policy.Policy, f *Facts, d *Decision) {
	if !p.Challenges(&d.Decision) {
		return
	}
	if d.Row = challenge.RowOf(f.Method, f.URI, f.Header); !d.Standing.Guarded || !d.Row.Asks(p.Challenge.Strict) {
		return
	}
	d.Cause, d.Verdict = policy.Challenged, d.Standing.Verdict
	switch {
	case d.Standing.Exempt:
		d.Cause = policy.Exempt
	case challenge.IsPrefetch(f.Header):
		d.Cause = policy.Prefetched
	}
}

// guard finds the standing of a request's URL, and asks the sender to press the button if that is due.
func (s *Site) guard(ctx context.Context, f *Facts, d *Decision) {
	pub := s.published(ctx, f, crawler.Client{}) // as a person, who never waits for the rules
	d.Standing, d.host, d.layout = s.policy.Standing(pub.request(f, d.Client), pub.file.Rules), pub.host, pub.file.Layout
	if !s.policy.Challenges(&d.Decision) {
		return
	}
	if f.Pressed {
		d.Cause = policy.Pressed
		return
	}
	unscreened := d.Decision
	screen(s.policy, f, d)
	matters := d.Standing.Disallowed() || s.policy.Capacity > 0 || challenge.MayFollowPress(f.Header)
	if d.Action() == policy.Allow && (!matters || !challenge.HasCookies(f.Header)) {
		return
	}
	key := s.ChallengeKey(ctx)
	if key == nil {
		d.Decision = unscreened // no pass could be given
		return
	}
	switch d.Proof = key.Proof(s.Visit(f)); {
	case d.Cause == policy.Exempt:
	case d.Proof.HasPass() && (d.Standing.Guarded || d.Proof.FollowsPress):
		if d.Cause = policy.Remembered; d.Standing.Guarded {
			d.Verdict = d.Standing.Verdict
		}
	case d.Proof.Retries && d.Cause == policy.Challenged:
		d.Cause = policy.Retried
	}
}

// ChallengeKey returns the key that signs passes, or nil if there is none.
func (s *Site) ChallengeKey(ctx context.Context) *challenge.Key {
	if s.key != nil {
		return s.key
	}
	return s.engine.keyring.Key(ctx, s.keeper(), s.schedule.Loaded, s.engine.now())
}

// Visit returns a request as the challenge sees it.
func (s *Site) Visit(f *Facts) challenge.Visit {
	return challenge.Visit{Method: f.Method, Host: f.Host.Hostname(), HTTPS: f.Host.HTTPS, URI: f.URI, Header: f.Header, Now: s.engine.now()}
}
