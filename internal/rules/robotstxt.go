package rules

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// Publishes reports whether the site answers for /robots.txt itself.
func (f *Finder) Publishes() bool { return !f.policy.Observe && (f.local != nil || f.editor != nil) }

// Expire is for a request that reads /robots.txt. The client is about to learn
// of any change, so we must too.
func (f *Finder) Expire(req *request.Facts) {
	now := req.Arrived
	if f.local != nil {
		f.local.Expire(now)
	}
	h := f.cache.hosts.find(req.Host)
	if h == nil {
		return
	}
	h.origin.Expire(now)
	// The fetch runs beside the client's own, or a slow origin's file would reach the client well before us.
	if stale, due := h.origin.Current(f.schedule, now); due && f.local == nil && !f.Publishes() {
		h.origin.Refresh(context.Background(), stale, f.originFetcher(req, h), 0)
	}
}

// ServeRobotsTxt answers with the very file that is enforced, fetched anew. The origin gets the client's own
// request only as a last resort. If the origin fails, it returns the status for the server to answer with.
func (f *Finder) ServeRobotsTxt(w http.ResponseWriter, r *http.Request, req *request.Facts, origin http.Handler) (status int, err error) {
	h := f.hostOf(req)
	held := f.rulesOf(h).Refresh(r.Context(), f.rulesOf(h).Held(), f.fetcher(req, h), source.Timeout+time.Second)
	f.updateLists(r.Context(), held)

	// The origin is not to blame if it was not asked just now, or if we gave up on it.
	ourFailure := held.Result == source.Failed && (held.Reply.Status == 0 || held.Checked.Before(req.Arrived))
	answer := source.Answer{Result: held.Result, Problem: held.Problem, Reply: held.Reply}
	switch {
	case f.local != nil, held.Result == source.Found, held.Result == source.Missing, ourFailure && len(held.Body) > 0:
		view := f.viewOf(held)
		w.Header().Set("Etag", `"`+held.Sum+view.draft.Edits[0].ID()+view.draft.Edits[1].ID()+`"`)
		serveFile(w, r, view.draft.BodyOf(view.file), held.CacheControl)
		return 0, nil
	case ourFailure, held.Result == source.Forbidden: // a filter may have refused only our own fetch
		answer = askAsClient(origin, r)
	}
	if answer.Result == source.Failed || answer.Result == source.Elsewhere {
		return passOn(w, answer) // our lines alone would tell crawlers that the origin's rules are gone
	}
	serveFile(w, r, f.editor.Edit().Apply(answer.Body), answer.CacheControl)
	return 0, nil
}

func serveFile(w http.ResponseWriter, r *http.Request, body []byte, cacheControl string) {
	h := w.Header()
	h.Set("Content-Type", "text/plain")
	if utf8.Valid(body) {
		h.Set("Content-Type", "text/plain; charset=utf-8")
	}
	h.Set("X-Content-Type-Options", "nosniff")
	if cacheControl != "" {
		h.Set("Cache-Control", cacheControl)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// askAsClient gets the origin's whole file with the client's own request.
func askAsClient(origin http.Handler, r *http.Request) source.Answer {
	r = r.Clone(r.Context())
	r.Method = http.MethodGet
	r.Header.Set("Accept-Encoding", "gzip")
	for _, name := range []string{"Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"} {
		r.Header.Del(name)
	}
	return source.Ask(origin, r)
}

// passOn gives the client the origin's redirect, or returns the origin's failure.
func passOn(w http.ResponseWriter, answer source.Answer) (status int, err error) {
	reply := answer.Reply
	if answer.Result == source.Elsewhere && reply.Location != "" {
		w.Header().Set("Location", reply.Location)
		w.WriteHeader(reply.Status)
		return 0, nil
	}
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	status = reply.Status
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
		status = http.StatusBadGateway
	}
	w.Header().Set("Cache-Control", "no-store")
	return status, errors.New("the origin's robots.txt is unavailable: " + answer.Problem)
}
