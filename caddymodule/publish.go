package caddymodule

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// publishes reports whether the handler answers for /robots.txt itself.
func (s *site) publishes() bool {
	return !s.policy.Observe && (s.local != nil || !s.policy.Block.Empty())
}

// serveRobotsTxt serves the very file that is enforced, fetched anew.
func (s *site) serveRobotsTxt(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	key := hostKey(r)
	src := s.sourceFor(key)
	held, _ := src.Current(s.fresh)
	held = src.Refresh(r.Context(), held, s.fetcher(r, key), source.Timeout+time.Second)

	// Our group alone would tell crawlers that the origin's rules are gone.
	if s.local == nil && (held.Result == source.Failed || held.Result == source.Elsewhere) {
		return passOn(w, held)
	}
	body, etag := s.files.Published(held, s.policy.Block).Body, held.Sum()+s.policy.Block.ID()
	if held.Result == source.Forbidden {
		// A filter may have refused only our own fetch.
		body, etag = s.policy.Block.Publish(askAsClient(r, next).Body), ""
	}
	w.Header().Set("Content-Type", "text/plain")
	if utf8.Valid(body) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if etag != "" {
		w.Header().Set("Etag", `"`+etag+`"`)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	return nil
}

// askAsClient gets the origin's whole file with the client's own request.
func askAsClient(r *http.Request, next caddyhttp.Handler) source.Answer {
	r = r.Clone(r.Context())
	r.Method = http.MethodGet
	for _, name := range []string{"Range", "If-None-Match", "If-Modified-Since"} {
		r.Header.Del(name)
	}
	return source.Ask(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = next.ServeHTTP(w, r) // an error leaves the file empty
	}), r)
}

// passOn gives the client the origin's failure, or its redirect.
func passOn(w http.ResponseWriter, held *source.Copy) error {
	reply := held.Reply
	if held.Result == source.Elsewhere && reply.Location != "" {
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
	return caddyhttp.HandlerError{StatusCode: status, Err: errors.New("the origin's robots.txt is unavailable: " + held.Problem)}
}

// checkPublishing warns if crawlers cannot read what this handler enforces.
// Only a request can tell: any matcher or route may keep /robots.txt from it.
func (s *site) checkPublishing(r *http.Request) {
	origin := originOf(r, hostKey(r))
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), source.Timeout)
		defer cancel()
		own := &ownFetch{probe: true}
		origin.Fetch(withOwnFetch(ctx, own))
		if other := own.reached; other == nil || !s.publishesSameAs(other) {
			s.logFor(origin.Key.Site()).Warn("/robots.txt does not reach this robots handler, so it enforces rules that are not published; " +
				"let its matcher and route cover /robots.txt")
		}
	}()
}

func (s *site) publishesSameAs(other *site) bool {
	return other.publishes() && s.config.File == other.config.File && s.config.Rules == other.config.Rules &&
		s.policy.Block.ID() == other.policy.Block.ID()
}
