package caddymodule

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/gate/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// burst is how many requests a crawler may make at once under a Crawl-delay.
const burst = 3

// decide gathers the facts that the policy needs, and no more than it needs.
func (s *site) decide(r *http.Request, client crawler.Client, uri string) *record {
	rec := &record{Decision: policy.Decision{Client: client}}
	if !s.policy.CanBind(client) {
		return rec
	}
	ctx := r.Context()
	req := policy.Request{Client: client, URI: uri, Addr: clientAddr(r)}
	if s.policy.IsRobotsTxt(uri) && s.grace == nil {
		rec.Cause = policy.Open // so it need not wait for rules
		return rec
	}
	rec.host = hostKey(r)
	held, file := s.rulesFor(r, rec.host, client)
	rec.version = file.Version
	if s.policy.Block.Empty() { // with one, we serve the file and nobody is redirected
		req.Redirects = held.Redirects
	}

	if s.verifier != nil {
		result, checked := s.verify(r, client, req.Addr)
		rec.checked, rec.outcome = checked, result.Outcome
		if result.Outcome == verify.Impostor {
			req.Impostor = result.Reason
		}
	}
	rec.Decision = s.policy.Decide(req, file.Rules)

	if s.grace != nil {
		s.noteForGrace(r, rec, held, file)
		if rec.Cause == policy.Disallowed || rec.Delay.Interval > 0 {
			req.Earlier = s.grace.Earlier(ctx, rec.host, rec.identity(r), file)
		}
	}
	if len(req.Earlier) > 0 {
		rec.Decision = s.policy.Decide(req, file.Rules)
	}
	if delay := rec.Delay.Interval; delay > 0 {
		rec.Throttle(s.store.Take(ctx, "delay:"+rec.host.Hostname()+":"+rec.identity(r), delay, burst))
	}
	return rec
}

// identity says whose delay budget and whose copy of the file a request counts
// for. A verified crawler has its own, which no impostor can touch.
func (rec *record) identity(r *http.Request) string {
	name := strings.ToLower(rec.Name())
	switch {
	case rec.outcome == verify.Verified:
		return name + ":verified"
	case name == "":
		return fmt.Sprintf("%.8x:unnamed", sha256.Sum256([]byte(r.UserAgent())))
	}
	return name + ":claimed"
}

// clientAddr returns Caddy's client_ip, or the zero Addr if there is none.
func clientAddr(r *http.Request) netip.Addr {
	text, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	addr, _ := netip.ParseAddr(text)
	return addr.Unmap().WithZone("")
}

func isFromTrustedProxy(r *http.Request) bool {
	trusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	return trusted
}

func serverOf(r *http.Request) *caddyhttp.Server {
	return r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
}
