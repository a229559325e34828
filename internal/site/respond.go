package site

import (
	"errors"
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

const cacheRemedy = "set it in a header directive of its own, with no defer, - or >"

// respond acts on the decision.
func (s *Site) respond(w http.ResponseWriter, r *http.Request, x *Exchange, next Handler, server Server) error {
	req, d := &x.Request, &x.Decision
	switch {
	case s.policy.IsRobotsTxt(req.URI) && req.IsRead():
		return s.serveRobotsTxt(w, r, x, next, server)
	case s.policy.Observe:
		return next.ServeHTTP(w, r)
	case d.Cause == policy.Pressed:
		s.challenge.AnswerPress(w, req, x.Finding.Press, server.Resend)
		return nil
	case d.Action() == policy.Allow:
		s.challenge.Resume(w, req, &x.Finding)
		return s.forward(w, r, x, next)
	case d.Action() == policy.Ask:
		s.challenge.Ask(r.Context(), w, req, d)
	case s.opts.UseErrorHandler:
		return server.Error(response.PrepareRefusal(w.Header(), d), errors.New(d.Explain()))
	case challenge.Waits(req, d):
		s.challenge.Wait(r.Context(), w, req, d, &x.Finding)
	default:
		response.Refuse(w, d)
	}
	if !strings.Contains(w.Header().Get("Cache-Control"), "no-store") {
		s.opts.Log.Once.Warn("a deferred header directive replaces Cache-Control on refusals and challenges, so a shared cache may give them to people; " + cacheRemedy)
	}
	return nil
}

// serveRobotsTxt answers a client's request for /robots.txt, or lets the origin do so.
func (s *Site) serveRobotsTxt(w http.ResponseWriter, r *http.Request, x *Exchange, next Handler, server Server) (err error) {
	s.finder.Expire(&x.Request)
	if read := s.finder.WatchRead(r.Context(), &x.Request, x.who); read != nil {
		w = &response.Tap{ResponseWriter: w, OnHeader: func(status int) int {
			read(status)
			return status
		}}
		defer func() {
			if err != nil { // a file server leaves its 404 for the web server to write
				read(server.StatusOf(err))
			}
		}()
	}
	if !s.finder.Publishes() {
		return s.forward(w, r, x, next)
	}
	status, err := s.finder.ServeRobotsTxt(w, r, &x.Request, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := next.ServeHTTP(w, r); err != nil {
			w.WriteHeader(server.StatusOf(err))
		}
	}))
	if err != nil {
		return server.Error(status, err)
	}
	return nil
}
