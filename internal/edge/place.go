package edge

import (
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	// newFor is how long a pass shares one line with all others, or a swarm could press its way to many turns.
	newFor = time.Minute
	// comeBackIn is the Retry-After of a request that found no place.
	comeBackIn = 10 * time.Second
)

// needsPlace reports whether a request that is bound for the origin falls under "capacity".
func (x *exchange) needsPlace() bool {
	d := &x.decision
	switch {
	case x.queue == nil || d.Standing.Open || d.Standing.Exempt:
		return false
	case !x.facts.IsRead():
		return d.Cause == policy.Pressed // a saved edit is never held up
	}
	return x.policy.TakesPlaces(d.Client) || x.policy.Observe // which counts everyone
}

// takePlace waits for a place. If there is none, it returns nil and changes the decision.
func (x *exchange) takePlace() *capacity.Place {
	ctx, d := x.r.Context(), &x.decision
	row := d.Row
	if row.Text == "" {
		row = challenge.RowOf(x.facts.Method, x.facts.URI, x.facts.Header)
	}
	req := capacity.Request{Line: x.line(row), Excuse: x.excuse(row), URL: gate.ForLog(x.facts.URI)}
	place := x.queue.Take(ctx, req)
	if place == nil && req.Kind == capacity.Browser && ctx.Err() == nil && x.gate.ChallengeKey(ctx) == nil {
		req.Kind = capacity.Other // no pass could be given
		place = x.queue.Take(ctx, req)
	}
	switch {
	case place != nil:
	case req.Kind != capacity.Browser || ctx.Err() != nil:
		d.TurnAway(policy.Busy, comeBackIn)
	case challenge.IsPrefetch(x.facts.Header):
		d.TurnAway(policy.Prefetched, 0)
	default:
		d.TurnAway(policy.BusyAsked, 0)
	}
	return place
}

// line returns the line that a request would wait in.
func (x *exchange) line(row challenge.Row) capacity.Line {
	d := &x.decision
	line := capacity.Line{Disallowed: d.Standing.Disallowed()}
	switch proof := &d.Proof; {
	case proof.HasPass() && !x.isNew(proof):
		line.Kind, line.Name = capacity.Regular, strconv.FormatInt(proof.PassEnds.UnixMilli(), 10)
	case proof.HasPass() || proof.Retries || d.Cause == policy.Pressed:
		line.Kind = capacity.Newcomer
	case row.Asks(true) && x.policy.Challenges(&d.Decision):
		line.Kind = capacity.Browser
	case d.Client.Entry != nil:
		// Those who only claim a name do not crowd the client that has proved it.
		line.Kind, line.Name = capacity.Named, d.Client.Entry.Name+d.Verification()
	case row.Purpose == challenge.Part:
		line.Kind = capacity.Part
	}
	return line
}

// isNew reports whether a pass was just given, here or by a server whose clock is a little ahead.
// A pass holds only its expiry, so one from before "remember" was changed counts as old.
func (x *exchange) isNew(proof *challenge.Proof) bool {
	given := proof.PassEnds.Add(-x.policy.Challenge.Remember)
	return x.engine.clock.Now().Sub(given).Abs() < newFor
}

// excuse says why a request needs no place, if it needs none. The excuses are told apart so
// that a swarm which abuses one of them does not cost people's images and style sheets theirs.
func (x *exchange) excuse(row challenge.Row) string {
	switch static := policy.IsStored(x.facts.URI); {
	case x.decision.Cause == policy.Pressed:
	case x.facts.Header["Upgrade"] != nil:
		return "upgrades"
	case x.decision.Standing.Disallowed():
	case static && row.Purpose == challenge.Part:
		return "pages' own requests for static files"
	case static && row.Asks(true):
		return "static files that a browser opens"
	case static:
		return "other requests for static files"
	case row.Purpose == challenge.Part:
		return "pages' own requests"
	}
	return ""
}
