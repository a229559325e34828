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
	switch d.Cause {
	case policy.Challenged:
		s.page.Serve(w, x.uri, d.Verdict.Rule, s.Probe(facts))
		s.checkNotCacheable(w.Header())
		return nil
	case policy.Pressed:
		x.servePress(w, s.Press(x.r.Context(), facts))
		return nil
	}
	s.Arrive(facts)
	return x.respond(w, next)
}

func (x *exchange) servePress(w http.ResponseWriter, answer challenge.Answer) {
	if !answer.Redirect {
		x.serveInPlace(w, answer)
		return
	}
	keepPrivate(w, answer.Cookies)
	w.Header().Set("Location", challenge.Location(x.uri))
	w.WriteHeader(http.StatusSeeOther)
}

// keepPrivate sets the cookies of a press, and keeps its answer out of every cache.
func keepPrivate(w http.ResponseWriter, cookies []*http.Cookie) {
	response.NoStore(w.Header())
	for _, cookie := range cookies {
		http.SetCookie(w, cookie)
	}
}

// inPlaceKey marks the GET that stands in for a press.
type inPlaceKey struct{}

// serveInPlace answers a press with the page itself. The GET goes through the whole
// server, because the routes and the authentication before us have only seen a POST.
func (x *exchange) serveInPlace(w http.ResponseWriter, answer challenge.Answer) {
	get := x.r.Clone(context.WithValue(x.r.Context(), inPlaceKey{}, true))
	get.Method, get.Body, get.ContentLength, get.TransferEncoding = http.MethodGet, http.NoBody, 0, nil
	original := x.r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	get.RequestURI, get.URL, get.RemoteAddr = original.RequestURI, new(*original.URL), original.RemoteAddr
	answer.AsVisit(get.Header)
	clear(w.Header()) // the same handlers will set theirs again
	x.server.ServeHTTP(&inPlaceWriter{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, cookies: answer.Cookies}, get)
}

// An inPlaceWriter adjusts the origin's header, which was meant for a GET.
type inPlaceWriter struct {
	caddyhttp.ResponseWriterWrapper
	cookies []*http.Cookie
	begun   bool
}

func (w *inPlaceWriter) WriteHeader(status int) {
	if w.begun {
		return
	}
	if w.begun = status >= http.StatusOK; w.begun {
		keepPrivate(w, w.cookies)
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
