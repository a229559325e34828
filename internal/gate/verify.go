package gate

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
)

// forwardingHeaders are what proxies and CDNs add, in canonical form.
var forwardingHeaders = []string{
	"X-Forwarded-For", "Forwarded", "X-Real-Ip", "Via", "X-Forwarded-Proto", "X-Forwarded-Host",
	"Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip", "X-Client-Ip", "Cdn-Loop",
}

// verify checks the client's claim, if its name has a way to check it, and notes
// the outcome in d. It returns the evidence against an impostor, or "".
func (s *Site) verify(ctx context.Context, f *Facts, d *Decision) (evidence string) {
	e := d.Client.Entry
	if s.verifier == nil || d.checked || e == nil || len(e.DNS)+len(e.Ranges) == 0 {
		return ""
	}
	// This comes first, so that the operator hears of a missing setting at once.
	proxied := s.mayBeProxy(f)
	result := s.verifier.Check(ctx, e, f.Addr)
	if result.Outcome == verify.Impostor && proxied {
		result = verify.Result{}
	}
	if d.checked, d.outcome = true, result.Outcome; result.Outcome != verify.Impostor {
		return ""
	}
	return result.Reason
}

// mayBeProxy reports whether the request's address may be a proxy's and not the
// client's. Convicting such an address would refuse the real crawler behind it.
func (s *Site) mayBeProxy(f *Facts) bool {
	peer := f.Server.Peer()
	if peer.Trusted {
		if !peer.Strict {
			s.warnedOfForgery.Do(func() {
				s.opts.Log.Warn(`clients can forge their address and pass "verify"; set trusted_proxies_strict in the servers options`)
			})
		}
		return peer.Addr == f.Addr // if so, the proxy did not say for whom it asks
	}
	// Caddy does not tell whether trusted_proxies is set, but strict mode shows that it is.
	if s.opts.Direct || peer.Strict {
		return false
	}
	i := slices.IndexFunc(forwardingHeaders, func(name string) bool { return f.Header[name] != nil })
	if i >= 0 {
		s.warnedOfProxy.Do(func() {
			s.opts.Log.Warn(`"verify" cannot convict requests that come through an untrusted proxy; `+
				`set trusted_proxies and trusted_proxies_strict in the servers options, or "direct" if there is no proxy`,
				zap.String("header", forwardingHeaders[i]))
		})
	}
	return i >= 0
}
