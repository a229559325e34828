package rules

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A heldFile is one robots.txt, a host's or a site's own, and what was found in it.
type heldFile struct {
	source.Source
	review atomic.Pointer[publish.Review]
}

var noReview = new(publish.Review)

func (r *heldFile) lastReview() *publish.Review { return cmp.Or(r.review.Load(), noReview) }

// A View is the rules of one host, as one request finds them. The zero View has not been looked up.
type View struct {
	Rules *matcher.Rules
	Known bool // the origin has said what its rules are

	host      *host
	held      *source.Copy
	draft     publish.Draft
	file      *publish.File
	redirects []string                // where /robots.txt leads a crawler on this host
	earlier   func() []*matcher.Rules // nil without grace
}

// Fixed returns the View of a file, as the policy would publish it with the given names on its block lists.
func Fixed(p *policy.Policy, origin []byte, listed []string) View {
	return View{Rules: publish.Parse(publish.NewEdit(p, listed).Apply(origin)).Rules, Known: true}
}

// Lookup returns the View itself, so that a fixed one can stand in for a Finder.
func (v *View) Lookup(context.Context, *request.Facts, identity.Identity) View { return *v }

// Request returns what the policy needs to judge a request by this View.
func (v *View) Request(req *request.Facts, who *identity.Identity) policy.Request {
	return policy.Request{
		Client: who.Client, Impostor: who.Evidence, Verification: who.Verification,
		URI: req.URI, Addr: req.Addr, Redirects: v.redirects, Earlier: v.earlier,
	}
}

// Lookup returns the rules for a request, or the zero View if no step needs them.
func (f *Finder) Lookup(ctx context.Context, req *request.Facts, who identity.Identity) View {
	canBind := f.policy.CanBind(who.Client)
	switch {
	case !canBind && !f.policy.Guards(), f.policy.IsRobotsTxt(req.URI):
		return View{}
	case !canBind:
		return f.published(ctx, req, crawler.Client{})
	}
	view := f.published(ctx, req, who.Client)
	view.earlier = f.earlierFiles(ctx, req, who, view)
	return view
}

// IsCurrent reports whether a View that Lookup gave still has its host's latest copy, and no fetch is due.
func (f *Finder) IsCurrent(v *View, now time.Time) bool {
	if v.host == nil {
		return true
	}
	held, due := f.rulesOf(v.host).Current(f.schedule, now)
	return held == v.held && !due
}

// published returns the file that binds a client, and fetches it first if that is due.
func (f *Finder) published(ctx context.Context, req *request.Facts, client crawler.Client) View {
	h := f.hostOf(req)
	held, due := f.rulesOf(h).Current(f.schedule, req.Arrived)
	if due {
		held = f.rulesOf(h).Refresh(ctx, held, f.fetcher(req, h), f.maxWait(client, held))
	}
	held = f.orStandIn(held, req.Host)
	if client.Kind() != crawler.Person {
		f.updateLists(ctx, held)
	}
	view := f.viewOf(held)
	view.host = h
	return view
}

// InHand returns the rules that are held for a request's host, and starts no fetch.
func (f *Finder) InHand(req *request.Facts) View {
	held := source.NoCopy
	if h := f.cache.hosts.find(req.Host); h != nil || f.local != nil {
		held = f.rulesOf(h).Held()
	}
	return f.viewOf(f.orStandIn(held, req.Host))
}

// hostOf returns the host of a request, and notes that this site serves it.
func (f *Finder) hostOf(req *request.Facts) *host {
	h := f.cache.hosts.get(req, req.Arrived)
	if f.local != nil {
		h.local.Store(f.id)
	}
	if f.grace != nil {
		h.gracious.Store(f.id)
	}
	if f.Publishes() {
		f.checkedPublishing.Do(func() { f.checkPublishing(req) })
	}
	return h
}

func (f *Finder) rulesOf(h *host) *heldFile {
	if f.local != nil {
		return f.local
	}
	return &h.origin
}

// orStandIn returns held if it is good, or else the good copy of the same host on
// its usual port, if there is one. So a made-up port is no way past the rules.
func (f *Finder) orStandIn(held *source.Copy, key source.Key) *source.Copy {
	if held.IsGood() {
		return held
	}
	for _, usual := range key.UsualPorts() {
		if h := f.cache.hosts.find(usual); h != nil && h.origin.Held().IsGood() {
			return h.origin.Held()
		}
	}
	return held
}

// maxWait returns how long a client waits for a copy that is due. A person never
// does. An unknown client is most likely a person's app, so it waits only if a file may bind it.
func (f *Finder) maxWait(client crawler.Client, held *source.Copy) time.Duration {
	if client.Kind() == crawler.Person {
		return 0
	}
	if client.Kind() == crawler.Unknown && f.local == nil && !held.Checked.IsZero() {
		if agent := f.policy.Agent(client); agent.IgnoresStar && f.viewOf(held).Rules.For(agent).Name() == "" {
			return 0
		}
	}
	return source.MaxWait
}

// sibling returns the other site that serves a copy's /robots.txt with lines of its own, or nil.
func (f *Finder) sibling(held *source.Copy) *Finder {
	if held.Publisher == 0 || held.Publisher == f.id {
		return nil
	}
	other := f.cache.finder(held.Publisher)
	if other == nil || other.policy.Observe && !f.policy.Observe {
		return nil // its lines are not published
	}
	return other
}

func (f *Finder) updateLists(ctx context.Context, held *source.Copy) {
	f.editor.Update(ctx)
	if other := f.sibling(held); other != nil {
		other.editor.Update(ctx)
	}
}

// viewOf returns what a copy is published as.
func (f *Finder) viewOf(held *source.Copy) View {
	draft := publish.Draft{Origin: held.Body, Sum: held.Sum, Edits: [2]*publish.Edit{f.editor.Edit()}}
	other := f.sibling(held)
	if other != nil && other.editor.Edit().ID() != draft.Edits[0].ID() {
		draft.Edits = [2]*publish.Edit{other.editor.Edit(), draft.Edits[0]}
	}
	file := f.cache.files.Published(draft)
	view := View{Rules: file.Rules, Known: held.IsGood(), held: held, draft: draft, file: file}
	// A site that adds lines serves robots.txt itself, so the origin's redirect target is not open.
	if f.editor == nil && other == nil {
		view.redirects = held.Redirects
	}
	return view
}
