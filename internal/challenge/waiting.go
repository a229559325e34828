package challenge

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

const (
	referrerTag = `<meta name="referrer" content="$referrers">` + "\n"
	waitText    = referrerTag + `<p>$message</p>` + "\n" + `<p><a href="$url">$retry</a></p>`
	unsavedText = referrerTag + `<p>$message</p>`
)

// Waits reports whether a request that found no place gets the waiting page.
func Waits(req *request.Facts, d *policy.Decision) bool {
	return d.Cause == policy.Busy && d.PassesAsPerson() && showsAnswer(req.Header)
}

// Wait answers with the page that says that the site is busy. It tries again by itself, unless that would lose a form.
func (g *Guard) Wait(ctx context.Context, w http.ResponseWriter, req *request.Facts, d *policy.Decision, f *Finding) {
	v, words := visitOf(req), wordsFor(req.Header.Get("Accept-Language"))
	values := map[string]string{"language": words.attributes(), "title": escape(words.Full), "referrers": "same-origin"}
	response.RetryAfter(w.Header(), d.RetryAfter)
	if !req.IsRead() && !req.Pressed {
		values["message"] = escape(words.Unsaved)
		serve(w, http.StatusTooManyRequests, "", unsavedText, values)
		return
	}
	// The next try seems to come from the site itself, as a press does. So it too goes on as the visit that came.
	arrival := v.arrival()
	switch {
	case req.Pressed:
		arrival = f.Press.arrival
	case f.Cookies.resumes(v):
		arrival = f.Cookies.arrival
	}
	if arrival.isElsewhere() {
		values["referrers"] = "no-referrer"
		if key := g.key(ctx, firstWait); key != nil {
			http.SetCookie(w, key.goOnWith(v, arrival))
		}
	}
	values["message"], values["retry"], values["url"] = escape(words.Wait), escape(words.Retry), escape(location(req.URI))
	w.Header().Set("Refresh", strconv.Itoa(5+rand.IntN(11))) // at random, so that a crowd does not come back together
	serve(w, http.StatusTooManyRequests, "", waitText, values)
}
