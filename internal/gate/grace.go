package gate

import (
	"context"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// earlierFiles returns the older files that the client may still be obeying, if they could change its decision.
func (s *Site) earlierFiles(ctx context.Context, f *Facts, d *Decision, pub *publication) []*matcher.Rules {
	if s.grace == nil {
		// The lines that another handler publishes come with that handler's grace.
		if other := s.sibling(pub.held); other != nil && other.grace != nil {
			return other.earlierFiles(ctx, f, d, pub)
		}
		return nil
	}
	version := pub.file.Version
	read := *pub
	s.observe(ctx, f, &read)
	if restricted := d.Cause == policy.Disallowed || d.Delay.Interval > 0; !restricted || !s.policy.GetsGrace(d.Client) {
		return nil
	}
	return s.grace.Earlier(ctx, f.Host, &pub.host.history, d.identity(f), version)
}

// observe tells the host's history which file crawlers read now, and sets pub to
// that file. It reports false if that is not known.
func (s *Site) observe(ctx context.Context, f *Facts, pub *publication) bool {
	if s.policy.Observe {
		// Crawlers still read the origin's file, and any lines that another handler
		// enforces, so ours will be news once they are enforced.
		if s.local != nil {
			pub.held = s.originCopy(ctx, f, pub.host)
		}
		pub.draft = publish.Draft{Origin: pub.held.Body, Sum: pub.held.Sum}
		if other := s.sibling(pub.held); other != nil && !other.policy.Observe {
			pub.draft.Edits[0] = other.editor.Edit()
		}
		pub.file = s.engine.files.Published(pub.draft)
	}
	// A reload has closed the handler that added lines. Until the next fetch, only its successor knows them.
	linesUnknown := pub.held.Publisher != 0 && !s.Publishes() && s.engine.site(pub.held.Publisher) == nil
	if !pub.held.IsGood() || linesUnknown {
		return false
	}
	s.grace.Observe(ctx, f.Host, &pub.host.history, pub.held, pub.draft, pub.file.Version)
	return true
}

// originCopy returns the origin's file for a site that has rules of its own.
func (s *Site) originCopy(ctx context.Context, f *Facts, h *host) *source.Copy {
	held, due := h.origin.Current(s.schedule)
	// Such rules are the remedy for a fetch that does harm, so that is not tried twice.
	if due && held.HealthChecks == "" {
		held = h.origin.Refresh(ctx, held, s.originFetcher(f, h), source.MaxWait)
	}
	return held
}

// graceGiver returns the site that gives grace on a request's host, or nil.
// It need not be the one that serves /robots.txt.
func (s *Site) graceGiver(f *Facts) *Site {
	if s.grace != nil {
		return s
	}
	if h := s.engine.hosts.find(f.Host); h != nil {
		return s.engine.site(h.gracious.Load())
	}
	return nil
}
