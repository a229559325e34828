package rules

import (
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

const maxTallies = 5_000

// A tallyKey says what refusals are counted by: host, client and line. Clients
// choose two of those, so the rarest tallies are forgotten.
type tallyKey struct {
	source string
	host   source.Key
	layout string // a line number means nothing in another file
	client string
	cause  policy.Cause
	line   int

	observed bool // so that the first real refusal is logged too, and counted apart
}

type tally struct {
	tallyKey
	category, action, rule string
	began                  time.Time
	count                  atomic.Int64
	logged                 atomic.Bool
}

// Count takes the final decision on a request that was judged by a View. It
// counts what went against a client on that host, and logs the first of each kind.
func (f *Finder) Count(req *request.Facts, view *View, d *policy.Decision) {
	if d.Verdict.Unfinished || d.URL.Verdict.Unfinished {
		f.cache.reached(logging.LimitMatching)
	}
	switch action := d.Action(); {
	case view.host == nil:
	case d.Cause == policy.Pressed:
		view.host.presses.Add(1)
	case action == policy.Allow && f.policy.Challenge != nil && d.IsUnasked():
		view.host.unasked.Add(1)
	case action != policy.Allow && action != policy.Decline:
		f.tally(req, view, d)
	}
}

func (f *Finder) tally(req *request.Facts, view *View, d *policy.Decision) {
	key := tallyKey{f.sourceName(), view.host.key, view.file.Layout, d.Client.Name, d.Cause, d.Line(), f.policy.Observe}
	if d.Cause == policy.Busy && d.Client.Entry == nil {
		key.client = "" // a swarm may make up a name for each request
	}
	t, ok := f.cache.tallies.GetIfPresent(key)
	if !ok {
		key.client = strings.Clone(key.client)
		t, _ = f.cache.tallies.SetIfAbsent(key, &tally{tallyKey: key, category: d.Client.Category.String(), action: d.Action().String(), rule: d.Rule(), began: time.Now()})
	}
	t.count.Add(1)
	// If a flood has used up the log's allowance, the next refusal tries again.
	if t.logged.CompareAndSwap(false, true) {
		t.logged.Store(f.logRefusal(req, *d))
	}
}

func (f *Finder) logRefusal(req *request.Facts, d policy.Decision) (logged bool) {
	message := [...]string{policy.Refuse: "refused", policy.Throttle: "throttled", policy.Ask: "challenged"}[d.Action()]
	if f.policy.Observe {
		message = "would have " + message
	}
	entry := f.settings.Log.Check(zap.InfoLevel, message+" a client; its next ones for this line are only counted")
	if entry == nil {
		return false
	}
	// A person's address, and that of anybody who only found the site busy, belongs in the access log alone.
	addr := zap.Skip()
	if d.Action() != policy.Ask && d.Cause != policy.Busy {
		addr = zap.Stringer("client_ip", req.Addr)
	}
	entry.Write(zap.String("host", req.Host.Site()), zap.String("uri", printable.Excerpt(req.URI)), zap.Inline(logging.Decision{Decision: &d}),
		addr, zap.String("reason", d.Explain()))
	return true
}
