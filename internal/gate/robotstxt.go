package gate

import (
	"context"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// AsksForRobotsTxt reports whether a request reads the host's robots.txt.
func (s *Site) AsksForRobotsTxt(f *Facts) bool { return s.policy.IsRobotsTxt(f.URI) && f.IsRead() }

// Publishes reports whether the site answers for /robots.txt itself.
func (s *Site) Publishes() bool { return !s.policy.Observe && (s.local != nil || s.editor != nil) }

// Expire is for a request that reads /robots.txt. The client is about to learn
// of any change, so the gate must too.
func (s *Site) Expire(f *Facts) {
	now := s.engine.now()
	if s.local != nil {
		s.local.Expire(now)
	}
	h := s.engine.hosts.find(f.Host)
	if h == nil {
		return
	}
	h.origin.Expire(now)
	// The fetch runs beside the client's own, or a slow origin's file would reach the client well before us.
	if stale, due := h.origin.Current(s.schedule); due && s.local == nil && !s.Publishes() {
		h.origin.Refresh(context.Background(), stale, s.originFetcher(f, h), 0)
	}
}

// A RobotsTxt is the answer of a site that publishes.
type RobotsTxt struct {
	Body         []byte
	CacheControl string // the origin's
	ETag         string // empty if the body is for this client only

	// Unavailable is set when the origin failed or redirected, and Body is then empty.
	// Our lines alone would tell crawlers that the origin's rules are gone.
	Unavailable *source.Answer
}

// RobotsTxt returns the very file that is enforced, fetched anew.
// askOrigin sends the origin the client's own request, and is the last resort.
func (s *Site) RobotsTxt(ctx context.Context, f *Facts, askOrigin func() source.Answer) RobotsTxt {
	arrived := s.engine.now()
	h := s.hostOf(f, arrived)
	held := s.rulesOf(h).Refresh(ctx, s.rulesOf(h).Held(), s.fetcher(f, h), source.Timeout+time.Second)
	s.updateLists(ctx, held)

	// The origin is not to blame if it was not asked just now, or if we gave up on it.
	ourFailure := held.Result == source.Failed && (held.Reply.Status == 0 || held.Checked.Before(arrived))
	answer := source.Answer{Result: held.Result, Problem: held.Problem, Reply: held.Reply}
	switch {
	case s.local != nil, held.Result == source.Found, held.Result == source.Missing, ourFailure && len(held.Body) > 0:
		pub := s.publication(held)
		return RobotsTxt{Body: pub.draft.BodyOf(pub.file), CacheControl: held.CacheControl, ETag: held.Sum + pub.draft.Edits[0].ID() + pub.draft.Edits[1].ID()}
	case ourFailure, held.Result == source.Forbidden: // a filter may have refused only our own fetch
		answer = askOrigin()
	}
	if answer.Result == source.Failed || answer.Result == source.Elsewhere {
		return RobotsTxt{Unavailable: &answer}
	}
	return RobotsTxt{Body: s.editor.Edit().Apply(answer.Body), CacheControl: answer.CacheControl}
}

// WatchRead returns a function to call with the status that a request for
// /robots.txt gets, so that a crawler's grace ends once it has read the file.
// It returns nil if the status does not matter.
func (s *Site) WatchRead(ctx context.Context, f *Facts, d *Decision) func(status int) {
	if f.Method != http.MethodGet || !s.policy.CanBind(d.Client) {
		return nil
	}
	giver := s.graceGiver(f)
	if giver == nil {
		return nil
	}
	pub := giver.published(ctx, f, d.Client)
	if giver.verify(ctx, f, d) != "" || !giver.observe(ctx, f, &pub) {
		return nil
	}
	key, client := f.Host, d.identity(f)
	return func(status int) {
		version := pub.file.Version
		switch {
		case status == http.StatusNotFound || status == http.StatusGone:
			version = publish.NoRules.Version // whatever our own fetch got a moment before
		case source.MeansNoRules(status) && version == publish.NoRules.Version:
			// A filter that refuses only this crawler must not earn it grace, so we must have been refused too.
		case status < http.StatusOK || status >= http.StatusBadRequest:
			return
		}
		giver.grace.MarkRead(ctx, key, client, version)
	}
}
