package caddymodule

import (
	"bytes"
	"errors"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// serveRobotsTxt answers a client's request for /robots.txt, or lets the origin do so.
func (x *exchange) serveRobotsTxt(w http.ResponseWriter, next caddyhttp.Handler, facts gate.Facts) error {
	s, ctx := x.site, x.r.Context()
	s.Expire(&facts)
	if read := s.WatchRead(ctx, &facts, x.decision); read != nil {
		w = caddyhttp.NewResponseRecorder(w, nil, func(status int, _ http.Header) (buffer bool) {
			read(status)
			return false
		})
		// file_server leaves its 404 for the server to write, past our recorder.
		inner := next
		next = caddyhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
			err := inner.ServeHTTP(w, r)
			if failure, ok := errors.AsType[caddyhttp.HandlerError](err); ok {
				read(failure.StatusCode)
			}
			return err
		})
	}
	x.record()
	if !s.Publishes() {
		return x.respond(w, next)
	}
	file := s.RobotsTxt(ctx, &facts, func() source.Answer { return askAsClient(x.r, next) })
	if file.Unavailable != nil {
		return passOn(w, file.Unavailable)
	}
	w.Header().Set("Content-Type", "text/plain")
	if utf8.Valid(file.Body) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if file.ETag != "" {
		w.Header().Set("Etag", `"`+file.ETag+`"`)
	}
	http.ServeContent(w, x.r, "", time.Time{}, bytes.NewReader(file.Body))
	return nil
}

// askAsClient gets the origin's whole file with the client's own request.
func askAsClient(r *http.Request, next caddyhttp.Handler) source.Answer {
	r = r.Clone(r.Context())
	r.Method = http.MethodGet
	r.Header.Set("Accept-Encoding", "gzip")
	for _, name := range []string{"Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"} {
		r.Header.Del(name)
	}
	return source.Ask(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := next.ServeHTTP(w, r); err != nil {
			w.WriteHeader(caddyhttp.Error(http.StatusInternalServerError, err).StatusCode)
		}
	}), r)
}

// passOn gives the client the origin's failure, or its redirect.
func passOn(w http.ResponseWriter, answer *source.Answer) error {
	reply := answer.Reply
	if answer.Result == source.Elsewhere && reply.Location != "" {
		w.Header().Set("Location", reply.Location)
		w.WriteHeader(reply.Status)
		return nil
	}
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	status := reply.Status
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
		status = http.StatusBadGateway
	}
	w.Header().Set("Cache-Control", "no-store")
	return caddyhttp.HandlerError{StatusCode: status, Err: errors.New("the origin's robots.txt is unavailable: " + answer.Problem)}
}

// serveOwnFetch lets the gate's own request through, unless the site has the answer.
func (x *exchange) serveOwnFetch(w http.ResponseWriter, next caddyhttp.Handler, own *gate.OwnFetch) error {
	x.passUnlogged()
	// This makes reverse_proxy pass on the scheme and the host that we gave.
	caddyhttp.SetVar(x.r.Context(), caddyhttp.TrustedProxyVarKey, true)
	body, answered := x.site.Answer(own, x.uri)
	if !answered {
		return next.ServeHTTP(w, x.r)
	}
	_, err := w.Write(body)
	return err
}
