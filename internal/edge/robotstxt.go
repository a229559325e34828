package edge

import (
	"bytes"
	"errors"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// serveRobotsTxt answers a client's request for /robots.txt, or lets the origin do so.
func (x *exchange) serveRobotsTxt(w http.ResponseWriter) (err error) {
	x.gate.Expire(&x.facts)
	if read := x.gate.WatchRead(x.r.Context(), &x.facts, &x.decision); read != nil {
		w = &headerWriter{ResponseWriter: w, before: func(status int) int { read(status); return status }}
		defer func() {
			if err != nil { // a file server leaves its 404 for the web server to write
				read(x.server.StatusOf(err))
			}
		}()
	}
	x.server.Record(&x.decision)
	if !x.gate.Publishes() {
		return x.forward(w)
	}
	file := x.gate.RobotsTxt(x.r.Context(), &x.facts, x.askAsClient)
	if file.Unavailable != nil {
		return x.passOn(w, file.Unavailable)
	}
	h := w.Header()
	h.Set("Content-Type", "text/plain")
	if utf8.Valid(file.Body) {
		h.Set("Content-Type", "text/plain; charset=utf-8")
	}
	h.Set("X-Content-Type-Options", "nosniff")
	if file.CacheControl != "" {
		h.Set("Cache-Control", file.CacheControl)
	}
	if file.ETag != "" {
		h.Set("Etag", `"`+file.ETag+`"`)
	}
	http.ServeContent(w, x.r, "", time.Time{}, bytes.NewReader(file.Body))
	return nil
}

// askAsClient gets the origin's whole file with the client's own request.
func (x *exchange) askAsClient() source.Answer {
	r := x.r.Clone(x.r.Context())
	r.Method = http.MethodGet
	r.Header.Set("Accept-Encoding", "gzip")
	for _, name := range []string{"Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"} {
		r.Header.Del(name)
	}
	return source.Ask(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := x.next.ServeHTTP(w, r); err != nil {
			w.WriteHeader(x.server.StatusOf(err))
		}
	}), r)
}

// passOn gives the client the origin's failure, or its redirect.
func (x *exchange) passOn(w http.ResponseWriter, answer *source.Answer) error {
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
	return x.server.Error(status, errors.New("the origin's robots.txt is unavailable: "+answer.Problem))
}

// answerOwnFetch lets the gate's own request through, unless the site has the answer.
func (x *exchange) answerOwnFetch(w http.ResponseWriter, own *gate.OwnFetch) error {
	body, answered := x.gate.AnswerOwnFetch(own, x.facts.URI)
	if !answered {
		return x.next.ServeHTTP(w, x.r)
	}
	_, err := w.Write(body)
	return err
}
