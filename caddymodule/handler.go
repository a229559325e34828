package caddymodule

import (
	"errors"
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// ServeHTTP identifies the client, decides, records the decision, and then
// refuses the request or passes it on.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	s, ctx := h.site, r.Context()
	uri := clientURI(r)
	// The first robots handler decides, and no client asked for an include or an error page.
	if recordOf(ctx) != nil || uri == "" || ctx.Value(caddyhttp.ErrorCtxKey) != nil {
		return next.ServeHTTP(w, r)
	}
	if own := ownFetchOf(ctx); own != nil {
		return s.serveOwnFetch(w, r, next, own)
	}
	if s.publishes() {
		s.checkedPublishing.Do(func() { s.checkPublishing(r) })
	}

	isRobotsTxt := s.policy.IsRobotsTxt(uri) && isRead(r)
	if isRobotsTxt {
		s.expire(r) // the client is about to learn of any change, so we must too
	}
	rec := personRecord
	if client := s.policy.Identify(r.UserAgent(), r.Method); client.Kind() != crawler.Person {
		rec = s.decide(r, client, uri)
	}
	s.record(r, rec, uri)

	if isRobotsTxt {
		w = s.watchReading(w, r, rec)
	}
	switch {
	case isRobotsTxt && s.publishes():
		return s.serveRobotsTxt(w, r, next)
	case s.policy.Observe:
		return next.ServeHTTP(w, r)
	case rec.Action() != policy.Allow:
		return s.refuse(w, &rec.Decision)
	}
	rewrite := s.policy.Rewrite(&rec.Decision, uri)
	if !rewrite.Changes() || r.Method == http.MethodConnect {
		return next.ServeHTTP(w, r)
	}
	return s.serveRewritten(w, r, next, uri, rewrite)
}

func (s *site) refuse(w http.ResponseWriter, d *policy.Decision) error {
	if s.config.UseErrorHandler {
		// Not caddyhttp.Error, whose ID and stack trace cost more than the refusal.
		return caddyhttp.HandlerError{StatusCode: response.PrepareRefusal(w.Header(), d), Err: errors.New(d.Explain())}
	}
	response.Refuse(w, d)
	if !strings.Contains(w.Header().Get("Cache-Control"), "no-store") {
		s.warnedOfCaching.Do(func() {
			s.log.Warn("a deferred header directive replaces Cache-Control on refusals, so a shared cache may give them to people; " +
				"set it in a header directive of its own, with no defer, - or >")
		})
	}
	return nil
}

func (s *site) serveRewritten(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler, uri string, rewrite policy.Rewrite) error {
	page := &page{log: s.pageLog, host: r.Host, uri: uri}
	rw := response.Wrap(w, r, uri, rewrite, page)
	defer rw.Release()
	err := rw.Finish(next.ServeHTTP(rw, r))
	if !errors.Is(err, response.ErrBrokenPage) {
		return err
	}
	if r.Context().Err() == nil {
		page.warn("aborting a page that cannot be completed", zap.Error(err))
	}
	panic(http.ErrAbortHandler) // the only way to leave a response unfinished
}

// clientURI returns the path and query that the client sent, before any rewrite.
// It is empty for a request that Caddy made itself, such as a template's include.
func clientURI(r *http.Request) string {
	uri, url := r.RequestURI, r.URL
	if original, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request); ok {
		uri, url = original.RequestURI, original.URL
	}
	if uri != "" && uri[0] != '/' {
		return url.RequestURI() // "GET http://host/path", as sent to proxies
	}
	return uri
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }
