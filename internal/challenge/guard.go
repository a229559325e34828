package challenge

import (
	"context"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

const (
	// newFor is how long a pass counts as new. A swarm can press for each request, but seldom waits.
	newFor = time.Minute
	// briefWait is how long a request waits for the first key if only a busy site would ask it.
	briefWait = 500 * time.Millisecond
)

// Settings are what a Guard is made of, besides its policy. With a Secret, Check needs no other.
type Settings struct {
	Page   Page
	Secret string // signs the cookies; by default the Keyring's key does

	Keyring *Keyring
	Storage remote.Storage
	Loaded  time.Time // when the configuration was loaded
	Names   *CookieNames
	Log     *logging.Loggers
}

// A Guard is one site's challenge. A site with only "capacity" has one too, for the waiting page.
// It is safe for concurrent use.
type Guard struct {
	policy   *policy.Policy
	settings Settings
	secret   *Key // nil without a Secret
}

// NewGuard returns the Guard for a policy.
func NewGuard(p *policy.Policy, s Settings) *Guard {
	g := &Guard{policy: p, settings: s}
	if s.Secret != "" {
		g.secret = NewKey([]byte(s.Secret))
	}
	return g
}

// key returns the key that signs cookies, or nil if there is none.
func (g *Guard) key(ctx context.Context, maxWait time.Duration) *Key {
	if g.secret != nil {
		return g.secret
	}
	s := &g.settings
	return s.Keyring.Key(ctx, remote.Keeper{Storage: s.Storage, Logger: s.Log.Logger}, s.Loaded, maxWait)
}

func visitOf(req *request.Facts) Visit {
	return Visit{Method: req.Method, Host: req.Host.Hostname(), HTTPS: req.Host.HTTPS, URI: req.URI, Header: req.Header, Now: req.Arrived}
}

func (g *Guard) takesPresses() bool { return g.policy.Challenge != nil && !g.policy.Observe }

// ReadPress notes whether a request is the press of the button. The body of any other stays whole.
func (g *Guard) ReadPress(r *http.Request, req *request.Facts) {
	if g.takesPresses() {
		req.PressToken, req.Pressed = readPress(r)
	}
}

// A Finding is what the challenge has found out about a request. It is zero where nothing depends on it.
type Finding struct {
	Row      Row
	Cookies  CookieState
	Press    Answer // if the request is a press
	OldPass  bool   // the pass was given over a minute ago
	Prefetch bool
	CanAsk   bool // a busy site may answer with the button
}

// Check decides whether a request that nothing has stopped must press the button.
func (g *Guard) Check(ctx context.Context, req *request.Facts, d *policy.Decision) (f Finding) {
	if !g.policy.Guards() || d.Action() != policy.Allow || !d.PassesAsPerson() {
		return f
	}
	if req.Pressed {
		d.Cause, f.Press = policy.Pressed, g.press(ctx, req)
		return f
	}
	if !d.URL.Disallowed() && g.policy.Capacity == 0 && !hasCookie(req.Header, pressedCookie) {
		return f
	}
	c := g.policy.Challenge
	f.Row, f.Prefetch = Classify(req), isPrefetch(req.Header)
	asks := d.URL.Guarded && f.Row.Asks(c.Strict)
	if !asks && !hasCookie(req.Header, cookiePrefix) {
		f.CanAsk = c != nil && f.Row.Asks(true) && !f.Prefetch && g.policy.Capacity > 0 && g.key(ctx, briefWait) != nil
		return f
	}
	key := g.key(ctx, firstWait)
	if key == nil {
		return f // no pass could be given
	}
	f.Cookies = key.cookieState(visitOf(req))
	if c == nil {
		return f
	}
	// A pass holds only its expiry, and the clock of the server that gave it may be a little ahead.
	f.OldPass = f.Cookies.HasPass() && req.Arrived.Sub(f.Cookies.PassEnds.Add(-c.Remember)).Abs() >= newFor
	f.CanAsk = f.Row.Asks(true) && !f.Prefetch && !f.Cookies.HasPass() && !f.Cookies.Retries
	switch {
	case asks && d.URL.Exempt:
		d.Cause = policy.Exempt
	case f.Cookies.HasPass() && (d.URL.Disallowed() || f.Cookies.FollowsPress):
		d.Cause = policy.Remembered
	case !asks:
		return f
	case f.Prefetch:
		d.Cause = policy.Prefetched
	case f.Cookies.Retries:
		d.Cause = policy.Retried
	default:
		d.Cause = policy.Challenged
	}
	if d.URL.Guarded {
		d.Verdict = d.URL.Verdict
	}
	return f
}

func (g *Guard) press(ctx context.Context, req *request.Facts) Answer {
	key := g.key(ctx, firstWait)
	if key == nil {
		return Answer{}
	}
	answer := key.press(visitOf(req), req.PressToken, g.policy.Challenge)
	if answer.KeepsFailing {
		g.settings.Log.Once.Warn(`a visitor's passes keep failing the challenge; let any cache or CDN in front pass cookies on, ` +
			`and if several servers answer for this site, let them share Caddy's storage or set the same "secret"`)
	}
	return answer
}

// Resume lets a request that follows a press or a reload go on as the one that was asked.
func (g *Guard) Resume(w http.ResponseWriter, req *request.Facts, f *Finding) {
	if !f.Cookies.FollowsPress && !f.Cookies.Retries {
		return
	}
	v := visitOf(req)
	if f.Cookies.FollowsPress {
		http.SetCookie(w, v.removal(v.forURL(pressedCookie))) // so that no later request is changed
	}
	if f.Cookies.resumes(v) {
		f.Cookies.arrival.restore(req.Header, g.settings.Names.laxOn(v.Host))
	}
}

// NoteCookies learns from the header of the origin's answer which of the host's cookies are not SameSite=Strict.
func (g *Guard) NoteCookies(req *request.Facts, h http.Header) {
	if !g.policy.Guards() {
		return
	}
	for _, line := range h["Set-Cookie"] {
		g.settings.Names.learn(req.Host.Hostname(), line)
	}
}
