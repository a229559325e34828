package gate

import (
	"context"
	"net/http"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/gate/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// challenge takes a request that nothing else stands in the way of, and asks
// its sender to press the button if that is due.
func (s *Site) challenge(ctx context.Context, f *Facts, d *Decision) {
	c := s.policy.Challenge
	if f.Pressed && s.fixed == nil {
		d.Cause = policy.Pressed
		s.meet(f, s.engine.now()).presses.Add(1)
		return
	}
	if !challenge.CanAsk(f.Method, f.URI, f.Header, c.Strict) {
		return
	}
	pub := s.published(ctx, f, crawler.Client{}) // as a person, who never waits for the rules
	guarded := s.policy.Guard(policy.Request{Client: d.Client, URI: f.URI, Addr: f.Addr, Redirects: pub.redirects}, pub.file.Rules)
	if guarded.Cause == policy.Unbound {
		return
	}
	if s.fixed != nil || guarded.Cause == policy.Exempt {
		d.Decision = guarded
		return
	}
	key := s.challengeKey(ctx)
	if key == nil {
		return // no pass could be given
	}
	d.Decision, d.standing = guarded, key.Check(s.visit(f), c.Remember)
	if d.standing >= challenge.Passed {
		d.Cause = policy.Remembered
	}
	s.record(f, d, &pub)
}

func (s *Site) challengeKey(ctx context.Context) *challenge.Key {
	if s.key != nil {
		return s.key
	}
	return s.engine.keyring.Key(ctx, s.keeper(), s.schedule.Loaded, s.engine.now())
}

func (s *Site) visit(f *Facts) challenge.Visit {
	return challenge.Visit{Host: f.Host.Hostname(), HTTPS: f.Host.HTTPS, Header: f.Header, Now: s.engine.now()}
}

// Probe returns the cookie that goes with the page of a challenge.
func (s *Site) Probe(f *Facts, d *Decision) *http.Cookie { return s.visit(f).Probe(d.standing) }

// Press returns how to answer a press: with a pass, unless that is nil, and
// with a redirect to the same URL, or else with the page itself.
func (s *Site) Press(ctx context.Context, f *Facts) (pass *http.Cookie, redirect bool) {
	visit, key := s.visit(f), s.challengeKey(ctx)
	works, keepsCookies := visit.PassWillWork()
	if key == nil || !keepsCookies {
		return nil, false
	}
	if !works {
		s.warnedOfKeys.Do(func() {
			s.opts.Log.Warn(`a visitor's passes keep failing the challenge; if several servers answer for this site, ` +
				`let them share Caddy's storage or set the same "secret"`)
		})
	}
	return key.Pass(visit, s.policy.Challenge.Remember), works
}

// FollowsPress reports whether a request is the one that a press has just redirected to.
func (s *Site) FollowsPress(ctx context.Context, f *Facts) bool {
	if f.Method != http.MethodGet || f.Header["Cookie"] == nil || !challenge.FollowsPress(f.Header) {
		return false
	}
	// The URL must be one that is asked about, or a site that sends no referrers would see all its clicks changed.
	if verdict, known := s.StarVerdict(*f); !known || verdict.Allowed {
		return false
	}
	key := s.challengeKey(ctx)
	return key != nil && key.Check(s.visit(f), s.policy.Challenge.Remember) == challenge.JustPassed
}
