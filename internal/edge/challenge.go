package edge

import (
	"context"
	"net/http"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// ask answers with the page that has the button.
func (x *exchange) ask(w http.ResponseWriter) {
	x.opts.Page.Serve(w, x.gate.ChallengeKey(x.r.Context()), x.gate.Visit(&x.facts), x.decision.Verdict.Rule)
	x.checkNotStored(w.Header())
}

// press returns how to answer a press whose form has the given token.
func (x *exchange) press(token string) challenge.Answer {
	key := x.gate.ChallengeKey(x.r.Context())
	if key == nil {
		return challenge.Answer{}
	}
	answer := key.Press(x.gate.Visit(&x.facts), token, x.policy.Challenge.Remember)
	if answer.KeepsFailing {
		x.warnedOfPasses.Do(func() {
			x.opts.Log.Warn(`a visitor's passes keep failing the challenge; let any cache or CDN in front pass cookies on, ` +
				`and if several servers answer for this site, let them share Caddy's storage or set the same "secret"`)
		})
	}
	return answer
}

func (x *exchange) answerPress(w http.ResponseWriter, answer challenge.Answer) {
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
	var withheld []string
	asPress := &headerWriter{ResponseWriter: w, before: func(status int) int {
		challenge.KeepWithheld(w.Header(), withheld)
		keepPrivate(w, answer.Cookies)
		return challenge.SeeOther(status)
	}}
	x.server.Resend(asPress, func(r *http.Request) *http.Request {
		r.Method, r.Body, r.ContentLength, r.TransferEncoding = http.MethodGet, http.NoBody, 0, nil
		withheld = answer.AsVisit(r.Header)
		return r.WithContext(context.WithValue(r.Context(), inPlaceKey{}, true))
	})
}

// resume lets a request that follows a press or a reload go on as the one that was asked. It returns the writer for its answer.
func (x *exchange) resume(w http.ResponseWriter) http.ResponseWriter {
	proof := &x.decision.Proof
	if !proof.FollowsPress && !proof.Retries {
		return w
	}
	withheld := proof.Resume(x.gate.Visit(&x.facts), w)
	if withheld == nil {
		return w
	}
	return &headerWriter{ResponseWriter: w, before: func(status int) int {
		challenge.KeepWithheld(w.Header(), withheld)
		response.NoStore(w.Header()) // or the browser would take it for the page that its cookies get
		return status
	}}
}
