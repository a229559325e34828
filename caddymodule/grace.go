package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/gate/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// noteForGrace tells the tracker what the host publishes.
func (s *site) noteForGrace(r *http.Request, rec *record, held *source.Copy, file *source.File) {
	if s.policy.Observe {
		// Crawlers still read the origin's file, so ours will be news once it is enforced.
		if s.local != nil {
			held = s.originCopy(r, rec.host)
		}
		file = s.files.Published(held, policy.Blocklist{})
	}
	if held.Fetched.IsZero() {
		return
	}
	s.grace.Observe(r.Context(), rec.host, file, held.Fetched)
	rec.published = file
}

// watchReading returns a writer that ends the client's grace if it is really given the file.
func (s *site) watchReading(w http.ResponseWriter, r *http.Request, rec *record) http.ResponseWriter {
	if rec.published == nil || rec.outcome == verify.Impostor || r.Method != http.MethodGet {
		return w
	}
	return caddyhttp.NewResponseRecorder(w, nil, func(status int, _ http.Header) (buffer bool) {
		if status >= http.StatusOK && status < http.StatusBadRequest {
			s.grace.MarkRead(r.Context(), rec.host, rec.identity(r), rec.published)
		}
		return false
	})
}

// originCopy returns the origin's file for a site that does not enforce it, and so logs nothing of it.
func (s *site) originCopy(r *http.Request, key source.Key) *source.Copy {
	src := s.hosts.Source(key)
	held, due := src.Current(s.fresh)
	if !due {
		return held
	}
	quietly := source.Fetcher{Loaded: s.fresh.Loaded, Fetch: fetchFrom(originOf(r, key)), Review: func(_, _ *source.Copy) {}}
	return src.Refresh(r.Context(), held, quietly, source.MaxWait)
}
