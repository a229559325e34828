// Package site says in which order things happen to a request, and leaves each step to its own package.
// Site.Serve is the one way in, and a Server supplies what only the web server knows.
package site

import (
	"context"
	"net/http"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules"
)

// An Exchange is one request, and what the steps have made of it.
type Exchange struct {
	Request  request.Facts
	Decision policy.Decision
	Finding  challenge.Finding
	Turn     capacity.Turn

	site      *Site
	view      rules.View
	who       identity.Identity
	urlJudged bool
}

// Serve answers a request, or has next answer it. The caller has set only the Exchange's Request.
func (s *Site) Serve(w http.ResponseWriter, r *http.Request, x *Exchange, next Handler, server Server) error {
	x.site = s
	if own := rules.OwnFetchOf(r.Context()); own != nil {
		server.SkipLog()
		return s.finder.ServeOwnFetch(w, r, own, x.Request.URI, next.ServeHTTP)
	}
	if s.challenge.IsInPlace(r.Context()) {
		server.SkipLog() // the press was judged, and is what the access log shows
		return s.forward(w, r, x, next)
	}

	s.challenge.ReadPress(r, &x.Request)
	s.decide(r.Context(), x)
	if place := x.Turn.Place; place != nil {
		defer place.Release()
		w = place.Watch(w, r)
	}
	if !x.Turn.GaveUp { // nobody was turned away
		s.finder.Count(&x.Request, &x.view, &x.Decision)
	}
	server.Record()
	return s.respond(w, r, x, next, server)
}

// decide takes every step that has a say on a request. A step may stop a request that
// the earlier ones let pass, and none undoes another's decision. The commands take the same steps: see Fixed.
func (s *Site) decide(ctx context.Context, x *Exchange) {
	req, d := &x.Request, &x.Decision
	x.site = s
	s.lookUp(x, func() {
		x.who = s.identity.Of(ctx, req)
		x.view = s.rules.Lookup(ctx, req, x.who)
	})
	*d = s.policy.Decide(x.view.Request(req, &x.who), x.view.Rules)
	s.pace(ctx, req, &x.who, d)
	x.Finding = s.challenge.Check(ctx, req, d)
	x.Turn = s.capacity.Admit(ctx, req, d, &x.Finding)
}

// Disallowed reports whether the * group disallows the URL, whoever asks for it. That is known only with a copy of
// robots.txt in hand. Where no step has needed the answer, the first call works it out.
func (x *Exchange) Disallowed() (disallowed, known bool) {
	p := x.site.policy
	if !x.urlJudged && (x.view.Rules == nil || !p.Guards()) {
		if x.view.Rules == nil {
			x.view = x.site.finder.InHand(&x.Request)
		}
		x.Decision.URL = p.URLStatus(x.view.Request(&x.Request, &x.who), x.view.Rules)
	}
	x.urlJudged = true
	return x.Decision.URL.Disallowed(), x.view.Known || x.Decision.URL.Disallowed()
}

// A Handler is the rest of the way to the origin. It leaves an error for the web server to answer.
type Handler interface {
	ServeHTTP(http.ResponseWriter, *http.Request) error
}

// A Server is the web server that one request came through.
type Server interface {
	// Record is called once the Exchange holds the outcome of a client's request, before any of the answer is written.
	Record()
	// SkipLog is called in place of Record for a request that this module made, which no log or metric counts.
	SkipLog()

	// Resend has the whole server answer a form's POST anew, as it arrived but for the given change.
	Resend(w http.ResponseWriter, change func(*http.Request) *http.Request)

	// Error returns an error that the server answers with the given status, and StatusOf returns any error's status.
	Error(status int, cause error) error
	StatusOf(error) int
}
