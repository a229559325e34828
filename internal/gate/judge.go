package gate

import (
	"context"
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/identity/signature"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// burst is how many requests a crawler may make at once under a Crawl-delay.
const burst = 3

// Judge decides what a request gets. It takes each step only if the request needs it.
func (s *Site) Judge(ctx context.Context, f Facts) Decision {
	d := s.identify(ctx, &f)
	if s.policy.CanBind(d.Client) {
		s.judgeRobot(ctx, &f, &d)
	}
	if s.policy.NeedsStanding(&d.Decision) {
		s.guard(ctx, &f, &d)
	}
	return d
}

// identify says who is asking. A good signature outranks the User-Agent header.
func (s *Site) identify(ctx context.Context, f *Facts) (d Decision) {
	if s.signatures != nil {
		signed := signature.Request{Method: f.Method, Scheme: f.Host.Scheme(), Authority: f.Authority, URI: f.URI, Header: f.Header, Addr: f.Addr}
		if signer, ok := s.signatures.Check(ctx, signed); ok {
			d.Client, d.checked, d.outcome = signer.Client(), true, verify.Verified
			return d
		}
	}
	d.Client = f.identify(s.policy)
	return d
}

// judgeRobot holds a client to robots.txt.
func (s *Site) judgeRobot(ctx context.Context, f *Facts, d *Decision) {
	if s.policy.IsRobotsTxt(f.URI) {
		d.Cause = policy.Open // so it need not wait for the rules
		return
	}

	// Get the published rules.
	pub := s.published(ctx, f, d.Client)
	req := pub.request(f, d.Client)

	// Verify, and decide.
	req.Impostor = s.verify(ctx, f, d)
	d.Decision = s.policy.Decide(req, pub.file.Rules)

	// Give grace.
	if req.Earlier = s.earlierFiles(ctx, f, d, &pub); len(req.Earlier) > 0 {
		d.Decision = s.policy.Decide(req, pub.file.Rules)
	}

	// Pace.
	if d.Delay.Interval > 0 {
		d.Throttle(s.pace(ctx, f, d, pub.arrived))
	}
	d.host, d.layout = pub.host, pub.file.Layout
}

// pace spends one request of the client's budget, and returns how early it is, if at all.
func (s *Site) pace(ctx context.Context, f *Facts, d *Decision, arrived time.Time) time.Duration {
	key, interval := "delay:"+f.Host.Hostname()+":"+d.identity(f), d.Delay.Interval
	// Requests that waited for our fetch, or for DNS, are released together. The burst
	// absorbs a wait of under one interval. One that we held for longer spends a budget
	// of the interval in which it arrived, so that our delay is not held against it.
	if s.engine.now().Sub(arrived) >= interval {
		key += "@" + strconv.FormatInt(arrived.UnixNano()/int64(interval), 10)
	}
	return s.opts.Store.Take(ctx, key, interval, burst)
}

// StarVerdict returns what the * group says of a URL, whoever asks for it. It goes
// by the copy in hand and starts no fetch, so it reports false if there is none.
func (s *Site) StarVerdict(f Facts) (matcher.Verdict, bool) {
	pub, ok := s.inHand(&f)
	if !ok {
		return matcher.Verdict{}, false
	}
	return s.policy.StarVerdict(policy.Request{URI: f.URI, Redirects: pub.redirects}, pub.file.Rules), true
}
