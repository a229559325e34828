package caddymodule

import (
	"net/http"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/source"
)

// noteForGrace tells the tracker what the host publishes, and whether this client is reading it.
func (s *site) noteForGrace(r *http.Request, rec *record, req policy.Request, held *source.Copy, file *source.File) {
	if s.policy.Observe {
		// Crawlers still read the origin's file, so ours will be news once it is enforced.
		if s.local != nil {
			held = s.originCopy(r, rec.host)
		}
		file = s.files.Published(held, new(policy.Policy))
	}
	if held.Fetched.IsZero() {
		return
	}
	s.grace.Observe(r.Context(), rec.host, file, held.Fetched)
	if s.policy.IsRobotsTxt(req.URI) && r.Method == http.MethodGet && req.Impostor == "" && held.Result != source.Failed {
		s.grace.MarkRead(r.Context(), rec.host.Hostname(), rec.identity(r), file)
	}
}

// originCopy returns the origin's file for a site that does not enforce it, and so logs nothing of it.
func (s *site) originCopy(r *http.Request, key source.Key) *source.Copy {
	src := s.hosts.Source(key)
	held, due := src.Current(s.fresh)
	if !due {
		return held
	}
	quietly := source.Fetcher{Fetch: fetchFrom(originOf(r, key)), Review: func(_, _ *source.Copy) {}}
	return src.Refresh(r.Context(), held, quietly, source.MaxWait)
}
