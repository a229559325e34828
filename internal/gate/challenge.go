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
	if f.Pressed {
		d.Cause = policy.Pressed
		s.hostOf(f, s.engine.now()).presses.Add(1)
		return
	}
	if !challenge.CanAsk(f.Method, f.URI, f.Header, c.Strict) {
		return
	}
	pub := s.published(ctx, f, crawler.Client{}) // as a person, who never waits for the rules
	guarded := s.policy.Guard(pub.request(f, d.Client), pub.file.Rules)
	if guarded.Cause == policy.Unbound {
		return
	}
	if guarded.Cause == policy.Exempt {
		d.Decision = guarded
		return
	}
	key := s.challengeKey(ctx)
	if key == nil {
		return // no pass could be given
	}
	if d.Decision = guarded; key.Admits(s.visit(f)) {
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
	return challenge.Visit{Host: f.Host.Hostname(), HTTPS: f.Host.HTTPS, URI: f.URI, Header: f.Header, Now: s.engine.now()}
}

// Probe returns the cookie that goes with the page of a challenge.
func (s *Site) Probe(f *Facts) *http.Cookie { return s.visit(f).Probe() }

// Press returns how to answer a press.
func (s *Site) Press(ctx context.Context, f *Facts) challenge.Answer {
	key := s.challengeKey(ctx)
	if key == nil {
		return challenge.Answer{}
	}
	answer := key.Press(s.visit(f), s.policy.Challenge.Remember)
	if answer.KeepsFailing {
		s.warnedOfKeys.Do(func() {
			s.opts.Log.Warn(`a visitor's passes keep failing the challenge; let any cache or CDN in front pass cookies on, ` +
				`and if several servers answer for this site, let them share Caddy's storage or set the same "secret"`)
		})
	}
	return answer
}

// MarkCrossSite gives the request that a press has just redirected to the header of a visit from another site.
// It leaves every other request alone.
func (s *Site) MarkCrossSite(f *Facts) {
	if f.Method == http.MethodGet && challenge.MayFollowPress(f.Header) {
		s.visit(f).Arrive()
	}
}
