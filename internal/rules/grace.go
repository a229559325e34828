package rules

import (
	"context"
	"net/http"

	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// earlierFiles returns the way to the older files that the client may still be obeying, or nil if it gets no grace.
func (f *Finder) earlierFiles(ctx context.Context, req *request.Facts, who identity.Identity, view View) func() []*matcher.Rules {
	giver := f
	if f.grace == nil {
		giver = f.sibling(view.held) // the lines that another handler publishes come with that handler's grace
	}
	if giver == nil || giver.grace == nil {
		return nil
	}
	history, version := &view.host.history, view.file.Version
	giver.observe(ctx, req, &view)
	if !giver.policy.GetsGrace(who.Client) {
		return nil
	}
	return func() []*matcher.Rules { return giver.grace.Earlier(ctx, req.Host, history, who.Key(req), version) }
}

// observe tells the host's history which file crawlers read now, and sets view to
// that file. It reports false if that is not known.
func (f *Finder) observe(ctx context.Context, req *request.Facts, view *View) bool {
	if f.policy.Observe {
		// Crawlers still read the origin's file, and any lines that another handler
		// enforces, so ours will be news once they are enforced.
		if f.local != nil {
			view.held = f.originCopy(ctx, req, view.host)
		}
		view.draft = publish.Draft{Origin: view.held.Body, Sum: view.held.Sum}
		if other := f.sibling(view.held); other != nil && !other.policy.Observe {
			view.draft.Edits[0] = other.editor.Edit()
		}
		view.file = f.cache.files.Published(view.draft)
	}
	// A reload has closed the handler that added lines. Until the next fetch, only its successor knows them.
	linesUnknown := view.held.Publisher != 0 && !f.Publishes() && f.cache.finder(view.held.Publisher) == nil
	if !view.held.IsGood() || linesUnknown {
		return false
	}
	f.grace.Observe(ctx, req.Host, &view.host.history, view.held, view.draft, view.file.Version)
	return true
}

// originCopy returns the origin's file for a site that has rules of its own.
func (f *Finder) originCopy(ctx context.Context, req *request.Facts, h *host) *source.Copy {
	held, due := h.origin.Current(f.schedule, req.Arrived)
	// Such rules are the remedy for a fetch that does harm, so that is not tried twice.
	if due && held.HealthChecks == "" {
		held = h.origin.Refresh(ctx, held, f.originFetcher(req, h), source.MaxWait)
	}
	return held
}

// WatchRead returns a function to call with the status that a request for
// /robots.txt gets, so that a crawler's grace ends once it has read the file.
// It returns nil if the status does not matter.
func (f *Finder) WatchRead(ctx context.Context, req *request.Facts, who identity.Identity) func(status int) {
	if req.Method != http.MethodGet || !f.policy.CanBind(who.Client) {
		return nil
	}
	// The site that gives grace on this host need not be the one that serves /robots.txt.
	giver := f
	if f.grace == nil {
		if h := f.cache.hosts.find(req.Host); h != nil {
			giver = f.cache.finder(h.gracious.Load())
		}
	}
	if giver == nil || giver.grace == nil {
		return nil
	}
	view := giver.published(ctx, req, who.Client)
	if who.Evidence != "" || !giver.observe(ctx, req, &view) {
		return nil
	}
	key, client := req.Host, who.Key(req)
	return func(status int) {
		version := view.file.Version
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
