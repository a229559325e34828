package caddymodule

import (
	"errors"
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/gate/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// ServeHTTP turns the request into facts for the gate, and the gate's decision into a response.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	s, ctx := h.site, r.Context()
	uri := clientURI(r)
	// The first robots handler decides, and no client asked for an include or an error page.
	if exchangeOf(ctx) != nil || uri == "" || ctx.Value(caddyhttp.ErrorCtxKey) != nil {
		return next.ServeHTTP(w, r)
	}
	x := &exchange{site: s, r: r, server: ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server), uri: uri, decision: plainDecision}
	if own := gate.OwnFetchOf(ctx); own != nil {
		return x.serveOwnFetch(w, next, own)
	}
	asks := s.policy.Challenge != nil && !s.policy.Observe
	if asks && ctx.Value(inPlaceKey{}) != nil {
		x.passUnlogged() // the press was judged, and is what the access log shows
		return x.respond(w, next)
	}
	facts := x.facts()
	facts.Pressed = asks && challenge.IsPress(r)
	if d := s.Judge(ctx, facts); !d.IsPlain() {
		x.decision = new(d)
	}
	if s.AsksForRobotsTxt(&facts) {
		return x.serveRobotsTxt(w, next, facts)
	}
	x.record()
	if asks {
		return x.serveChallenge(w, next, &facts)
	}
	return x.respond(w, next)
}

// respond acts on the decision.
func (x *exchange) respond(w http.ResponseWriter, next caddyhttp.Handler) error {
	p, d := x.site.policy, &x.decision.Decision
	switch {
	case p.Observe:
		return next.ServeHTTP(w, x.r)
	case d.Action() != policy.Allow:
		return x.site.refuse(w, d)
	}
	rewrite := p.Rewrite(d, x.uri)
	if !rewrite.Changes() || x.r.Method == http.MethodConnect {
		return next.ServeHTTP(w, x.r)
	}
	return x.serveRewritten(w, next, rewrite)
}

func (s *site) refuse(w http.ResponseWriter, d *policy.Decision) error {
	if s.useErrorHandler {
		// It is not caddyhttp.Error, whose ID and stack trace cost more than the refusal.
		return caddyhttp.HandlerError{StatusCode: response.PrepareRefusal(w.Header(), d), Err: errors.New(d.Explain())}
	}
	response.Refuse(w, d)
	s.checkNotCacheable(w.Header())
	return nil
}

// checkNotCacheable looks at the header of an answer of ours that has just been sent.
func (s *site) checkNotCacheable(h http.Header) {
	if !strings.Contains(h.Get("Cache-Control"), "no-store") {
		s.warnedOfCaching.Do(func() {
			s.config.log.Warn("a deferred header directive replaces Cache-Control on refusals and challenges, so a shared cache may give them to people; " +
				"set it in a header directive of its own, with no defer, - or >")
		})
	}
}

func (x *exchange) serveRewritten(w http.ResponseWriter, next caddyhttp.Handler, rewrite policy.Rewrite) error {
	r := x.r
	page := &page{log: x.site.config.pageLog, host: r.Host, uri: x.uri}
	rw := response.Wrap(w, r, x.uri, rewrite, page)
	defer rw.Release()
	err := rw.Finish(next.ServeHTTP(rw, r))
	if !errors.Is(err, response.ErrBrokenPage) {
		return err
	}
	if r.Context().Err() == nil {
		page.warn("aborting a page that cannot be completed", zap.Error(err))
	}
	panic(http.ErrAbortHandler) // the only way to leave a response unfinished
}
