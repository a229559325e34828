package edge

import (
	"context"
	"net/http"

	"github.com/caddyrobots/caddy-robots/internal/gate/challenge"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// ask answers with the page that has the button.
func (x *exchange) ask(w http.ResponseWriter) {
	x.opts.Page.Serve(w, x.facts.URI, x.decision.Verdict.Rule, x.gate.Probe(&x.facts))
	x.checkNotStored(w.Header())
}

func (x *exchange) answerPress(w http.ResponseWriter) {
	answer := x.gate.Press(x.r.Context(), &x.facts)
	if !answer.Redirect {
		x.answerInPlace(w, answer)
		return
	}
	keepPrivate(w, answer.Cookies)
	w.Header().Set("Location", challenge.Location(x.facts.URI))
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

// answerInPlace answers a press with the page itself. The GET goes through the whole
// server, because the routes and the authentication before us have only seen a POST.
func (x *exchange) answerInPlace(w http.ResponseWriter, answer challenge.Answer) {
	clear(w.Header()) // the same handlers will set theirs again
	asPress := &headerWriter{ResponseWriter: w, before: func(status int) int {
		keepPrivate(w, answer.Cookies)
		return challenge.SeeOther(status)
	}}
	x.server.Resend(asPress, func(r *http.Request) *http.Request {
		r.Method, r.Body, r.ContentLength, r.TransferEncoding = http.MethodGet, http.NoBody, 0, nil
		answer.AsVisit(r.Header)
		return r.WithContext(context.WithValue(r.Context(), inPlaceKey{}, true))
	})
}
