package caddymodule

import (
	"net/http"
	"net/netip"
	"slices"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/gate/verify"
)

// forwardingHeaders are what proxies and CDNs add, in canonical form.
var forwardingHeaders = []string{
	"X-Forwarded-For", "Forwarded", "X-Real-Ip", "Via", "X-Forwarded-Proto", "X-Forwarded-Host",
	"Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip", "X-Client-Ip", "Cdn-Loop",
}

// verify checks the client's claim, if its name has a way to check it.
func (s *site) verify(r *http.Request, client crawler.Client, addr netip.Addr) (result verify.Result, checked bool) {
	e := client.Entry
	if e == nil || len(e.DNS)+len(e.Ranges) == 0 {
		return result, false
	}
	// Asked first, so that the operator hears of a missing setting at once.
	proxied := s.mayBeProxy(r, addr)
	if result = s.verifier.Check(r.Context(), e, addr); result.Outcome == verify.Impostor && proxied {
		result = verify.Result{}
	}
	metrics.verifications.WithLabelValues(e.Name, result.Outcome.String()).Inc()
	return result, true
}

// mayBeProxy reports whether addr may be a proxy's and not the client's.
// Convicting such an address would refuse the real crawler behind it.
func (s *site) mayBeProxy(r *http.Request, addr netip.Addr) bool {
	strict := serverOf(r).TrustedProxiesStrict > 0
	if isFromTrustedProxy(r) {
		if !strict {
			s.warnedOfForgery.Do(func() {
				s.log.Warn(`clients can forge their address and pass "verify"; set trusted_proxies_strict in the servers options`)
			})
		}
		// The proxy did not say for whom it asks.
		peer, _ := netip.ParseAddrPort(r.RemoteAddr)
		return peer.Addr().Unmap().WithZone("") == addr
	}
	// Caddy does not tell whether trusted_proxies is set, but strict mode shows that it is.
	if s.config.Verify.Direct || strict {
		return false
	}
	i := slices.IndexFunc(forwardingHeaders, func(name string) bool { return r.Header[name] != nil })
	if i >= 0 {
		s.warnedOfProxy.Do(func() {
			s.log.Warn(`"verify" cannot convict requests that come through an untrusted proxy; `+
				`set trusted_proxies and trusted_proxies_strict in the servers options, or "direct" if there is no proxy`,
				zap.String("header", forwardingHeaders[i]))
		})
	}
	return i >= 0
}
