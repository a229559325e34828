package caddymodule

import (
	"context"
	"io"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/gate/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// serveChallenge acts on a decision of a site that has a challenge.
func (x *exchange) serveChallenge(w http.ResponseWriter, next caddyhttp.Handler, facts *gate.Facts) error {
	s, d := x.site, x.decision
	switch {
	case d.Cause == policy.Challenged:
		s.page.Serve(w, x.uri, d.Verdict.Rule, s.Probe(facts, d))
		s.checkNotCacheable(w.Header())
		return nil
	case d.Cause == policy.Pressed:
		x.servePress(w, facts)
		return nil
	case s.FollowsPress(x.r.Context(), facts):
		challenge.AsCrossSite(x.r.Header)
	}
	return x.respond(w, next)
}

func (x *exchange) servePress(w http.ResponseWriter, facts *gate.Facts) {
	pass, redirect := x.site.Press(x.r.Context(), facts)
	if !redirect {
		x.serveInPlace(w, pass)
		return
	}
	response.NoStore(w.Header())
	http.SetCookie(w, pass)
	w.Header().Set("Location", challenge.Location(x.uri))
	w.WriteHeader(http.StatusSeeOther)
}

// inPlaceKey marks the GET that stands in for a press.
type inPlaceKey struct{}

// serveInPlace answers a press with the page itself. The GET goes through the whole
// server, because the routes and the authentication before us have only seen a POST.
func (x *exchange) serveInPlace(w http.ResponseWriter, pass *http.Cookie) {
	get := x.r.Clone(context.WithValue(x.r.Context(), inPlaceKey{}, true))
	get.Method, get.Body, get.ContentLength, get.TransferEncoding = http.MethodGet, http.NoBody, 0, nil
	original := x.r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	get.RequestURI, get.URL, get.RemoteAddr = original.RequestURI, new(*original.URL), original.RemoteAddr
	challenge.AsVisit(get.Header)
	clear(w.Header()) // the same handlers will set theirs again
	x.server.ServeHTTP(&inPlaceWriter{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, pass: pass}, get)
}

// An inPlaceWriter adjusts the origin's header, which was meant for a GET.
type inPlaceWriter struct {
	caddyhttp.ResponseWriterWrapper
	pass  *http.Cookie // may be nil
	begun bool
}

func (w *inPlaceWriter) WriteHeader(status int) {
	if w.begun {
		return
	}
	if w.begun = status >= http.StatusOK; w.begun {
		response.NoStore(w.Header())
		if w.pass != nil {
			http.SetCookie(w, w.pass)
		}
	}
	w.ResponseWriter.WriteHeader(challenge.SeeOther(status))
}

func (w *inPlaceWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

func (w *inPlaceWriter) ReadFrom(r io.Reader) (int64, error) {
	w.WriteHeader(http.StatusOK)
	return w.ResponseWriterWrapper.ReadFrom(r)
}

func (w *inPlaceWriter) FlushError() error {
	w.WriteHeader(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}
