// Package capacity limits how many requests are at an origin at one time, and says whose turn is next.
//
// A scraper can forge any header. It cannot forge having been here before, whether its kind keeps
// coming faster than it is served, or how much of the origin's time it has used. So requests are
// sorted into classes by the first, a class is crowded by the second, and turns go by the third.
package capacity

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// comeBackIn is the Retry-After of a request that found no place.
const comeBackIn = 10 * time.Second

// A Turn is how a request fared. The zero Turn is that of a site with no "capacity".
type Turn struct {
	Place   *Place // nil if the request needs none, or has found none
	Visitor string // new, returning or regular
	Waited  time.Duration
	GaveUp  bool // its client hung up before it had a place, so nobody was turned away
}

// A ticket is all that the queue knows of a request. It holds no address.
type ticket struct {
	client  clientID
	atLeast visitor // what a pass or "verify" has shown
	kind    kind

	ownLine, sharedLine lineID // for a known client, and for a new one
	name                string // of the client, for the status
	host, uri           string

	canAsk  bool // it gets the button if it finds no place
	brief   bool // it waits only briefly, since it has a better way in
	observe bool // it is counted, and never waits
}

// Admit finds a place for a request that is bound for the origin, after a wait if need be.
// If there is none, it turns the request away. The caller must release the Turn's Place.
func (l *Limiter) Admit(ctx context.Context, req *request.Facts, d *policy.Decision, f *challenge.Finding) Turn {
	if l == nil {
		return Turn{}
	}
	t := l.ticketOf(req, d, f)
	goesOn := t.observe || d.Action() == policy.Allow && !f.Press.Redirect
	if !goesOn || d.URL.Vital || d.URL.Exempt {
		return Turn{Visitor: l.queue.recognise(&t).String()}
	}
	turn, asked := l.queue.take(ctx, &t)
	turn.GaveUp = turn.Place == nil && ctx.Err() != nil
	switch {
	case turn.Place != nil || t.observe:
	case asked:
		d.TurnAway(policy.BusyAsked, comeBackIn)
	case f.Prefetch:
		d.TurnAway(policy.Prefetched, 0)
	default:
		d.TurnAway(policy.Busy, comeBackIn)
	}
	return turn
}

func (l *Limiter) ticketOf(req *request.Facts, d *policy.Decision, f *challenge.Finding) ticket {
	seed := l.queue.seed
	t := ticket{client: clientOf(seed, req), kind: kindOf(req, d, f), host: req.Host.Hostname(), uri: req.URI, observe: l.settings.Observe}
	t.canAsk, t.brief = f.CanAsk && t.kind.isPage(), (f.CanAsk || f.Prefetch) && t.kind.isPage()
	t.ownLine = lineID{uint64(t.client), d.URL.Disallowed()}
	switch {
	case d.IsVerified():
		t.atLeast = regular
	case f.OldPass:
		t.atLeast, t.ownLine.sum = returning, uint64(f.Cookies.PassEnds.UnixMilli())
	}
	// All other names share one line, since a swarm can make up a name for each request.
	switch {
	case d.PassesAsPerson():
		t.name = req.UserAgent
	case d.Client.Entry != nil:
		t.name = d.Client.Entry.Name
	}
	t.sharedLine = lineID{maphash.String(seed, t.name), d.URL.Disallowed()}
	return t
}
