package gate

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// rules are one robots.txt, a host's or a site's own, and what was found in it.
type rules struct {
	source.Source
	review atomic.Pointer[publish.Review]
}

var noReview = new(publish.Review)

func (r *rules) lastReview() *publish.Review {
	if review := r.review.Load(); review != nil {
		return review
	}
	return noReview
}

// A publication is what one host publishes, as one request finds it.
type publication struct {
	arrived time.Time // when the request did, before any wait
	host    *host
	held    *source.Copy
	draft   publish.Draft
	file    *publish.File

	redirects []string // where /robots.txt leads a crawler on this host
}

// request returns what the policy needs to judge a client by this publication.
func (pub *publication) request(f *Facts, client crawler.Client) policy.Request {
	return policy.Request{Client: client, URI: f.URI, Addr: f.Addr, Redirects: pub.redirects}
}

// published returns the file that binds a client, and fetches it first if that is due.
func (s *Site) published(ctx context.Context, f *Facts, client crawler.Client) publication {
	arrived := s.engine.now()
	h := s.hostOf(f, arrived)
	held, due := s.rulesOf(h).Current(s.schedule)
	if due {
		held = s.rulesOf(h).Refresh(ctx, held, s.fetcher(f, h), s.patience(client, held))
	}
	held = s.orStandIn(held, f.Host)
	if client.Kind() != crawler.Person {
		s.updateLists(ctx, held)
	}
	pub := s.publication(held)
	pub.arrived, pub.host = arrived, h
	return pub
}

// inHand is published without any fetch. It reports false if there is no good copy.
func (s *Site) inHand(f *Facts) (publication, bool) {
	held := source.NoCopy
	if h := s.engine.hosts.find(f.Host); h != nil || s.local != nil {
		held = s.rulesOf(h).Held()
	}
	if held = s.orStandIn(held, f.Host); !held.IsGood() {
		return publication{}, false
	}
	return s.publication(held), true
}

// hostOf returns the host of a request, and notes that this site serves it.
func (s *Site) hostOf(f *Facts, now time.Time) *host {
	h := s.engine.hosts.get(f, now)
	if s.local != nil {
		h.local.Store(s.id)
	}
	if s.grace != nil {
		h.gracious.Store(s.id)
	}
	if s.Publishes() {
		s.checkedPublishing.Do(func() { s.checkPublishing(f) })
	}
	return h
}

func (s *Site) rulesOf(h *host) *rules {
	if s.local != nil {
		return s.local
	}
	return &h.origin
}

// orStandIn returns held if it is good, or else the good copy of the same host on
// its usual port, if there is one. So a made-up port is no way past the rules.
func (s *Site) orStandIn(held *source.Copy, key source.Key) *source.Copy {
	if held.IsGood() {
		return held
	}
	for _, usual := range key.UsualPorts() {
		if h := s.engine.hosts.find(usual); h != nil && h.origin.Held().IsGood() {
			return h.origin.Held()
		}
	}
	return held
}

// patience returns how long a client waits for a copy that is due. A person never
// does. An unknown client is most likely a person's app, so it waits only if a file may bind it.
func (s *Site) patience(client crawler.Client, held *source.Copy) time.Duration {
	if client.Kind() == crawler.Person {
		return 0
	}
	if client.Kind() == crawler.Unknown && s.local == nil && !held.Checked.IsZero() {
		if agent := s.policy.Agent(client); agent.IgnoresStar && s.publication(held).file.Rules.For(agent).Name() == "" {
			return 0
		}
	}
	return source.MaxWait
}

// sibling returns the other site that serves a copy's /robots.txt with lines of its own, or nil.
func (s *Site) sibling(held *source.Copy) *Site {
	if held.Publisher == 0 || held.Publisher == s.id {
		return nil
	}
	other := s.engine.site(held.Publisher)
	if other == nil || other.policy.Observe && !s.policy.Observe {
		return nil // its lines are not published
	}
	return other
}

func (s *Site) updateLists(ctx context.Context, held *source.Copy) {
	s.editor.Update(ctx)
	if other := s.sibling(held); other != nil {
		other.editor.Update(ctx)
	}
}

// publication returns what a copy is published as.
func (s *Site) publication(held *source.Copy) publication {
	draft := publish.Draft{Origin: held.Body, Sum: held.Sum, Edits: [2]*publish.Edit{s.editor.Edit()}}
	other := s.sibling(held)
	if other != nil && other.editor.Edit().ID() != draft.Edits[0].ID() {
		draft.Edits = [2]*publish.Edit{other.editor.Edit(), draft.Edits[0]}
	}
	pub := publication{held: held, draft: draft, file: s.engine.files.Published(draft)}
	// A site that adds lines serves robots.txt itself, so the origin's redirect target is not open.
	if s.editor == nil && other == nil {
		pub.redirects = held.Redirects
	}
	return pub
}
