package edge

import (
	"errors"
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// An exchange is one request on its way through a Site.
type exchange struct {
	*Site
	r        *http.Request
	next     Handler
	server   Server
	facts    gate.Facts
	decision gate.Decision
	pressed  challenge.Answer // if the request is a press
}

// Serve answers a request, or has next answer it.
func (s *Site) Serve(w http.ResponseWriter, r *http.Request, next Handler, server Server) error {
	ctx := r.Context()
	x := &exchange{Site: s, r: r, next: next, server: server, facts: server.Facts()}
	if own := gate.OwnFetchOf(ctx); own != nil {
		server.Overlook()
		return x.answerOwnFetch(w, own)
	}
	asks := s.policy.Challenge != nil && !s.policy.Observe
	if asks && ctx.Value(inPlaceKey{}) != nil {
		server.Overlook() // the press was judged, and is what the access log shows
		return x.forward(w)
	}

	var token string
	if asks {
		token, x.facts.Pressed = challenge.ReadPress(r)
	}
	x.decision = s.gate.Judge(ctx, x.facts)
	if s.gate.AsksForRobotsTxt(&x.facts) {
		return x.serveRobotsTxt(w)
	}
	if x.decision.Cause == policy.Pressed {
		x.pressed = x.press(token)
	}
	var place *capacity.Place
	if x.goesOn() && x.needsPlace() {
		place = x.takePlace()
	}
	if place == nil {
		return x.answer(w)
	}
	return place.Use(w, r, x.answer)
}

// goesOn reports whether the request is bound for the origin.
func (x *exchange) goesOn() bool {
	return x.policy.Observe || x.decision.Action() == policy.Allow && !x.pressed.Redirect
}

// answer records the final decision, and acts on it.
func (x *exchange) answer(w http.ResponseWriter) error {
	x.gate.Count(&x.facts, &x.decision)
	x.server.Record(&x.decision)
	switch d := &x.decision; {
	case x.policy.Observe:
	case d.Action() == policy.Ask:
		x.ask(w)
		return nil
	case d.Action() != policy.Allow:
		return x.refuse(w)
	case d.Cause == policy.Pressed:
		x.answerPress(w, x.pressed)
		return nil
	case x.policy.Challenge != nil:
		w = x.resume(w)
	}
	return x.forward(w)
}

func (x *exchange) refuse(w http.ResponseWriter) error {
	d := &x.decision.Decision
	if x.opts.UseErrorHandler {
		return x.server.Error(response.PrepareRefusal(w.Header(), d), errors.New(d.Explain()))
	}
	response.Refuse(w, d)
	x.checkNotStored(w.Header())
	return nil
}

const cacheRemedy = "set it in a header directive of its own, with no defer, - or >"

// checkNotStored looks at the header of an answer of ours that has just been sent.
func (s *Site) checkNotStored(h http.Header) {
	if !strings.Contains(h.Get("Cache-Control"), "no-store") {
		s.warnedOfRefusals.Do(func() {
			s.opts.Log.Warn("a deferred header directive replaces Cache-Control on refusals and challenges, so a shared cache may give them to people; " + cacheRemedy)
		})
	}
}
