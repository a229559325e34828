package gate

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

const maxTallies = 5_000

// refusals counts refusals by host, client and line. Clients choose two of
// those, so the rarest tallies are forgotten.
type refusals struct {
	tallies *otter.Cache[tallyKey, *tally]
}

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
	client, category, action, rule string
	began                          time.Time
	count                          atomic.Int64
	logged                         atomic.Bool
}

func newRefusals() *refusals {
	return &refusals{otter.Must(&otter.Options[tallyKey, *tally]{MaximumSize: maxTallies})}
}

// add counts a refusal, and returns its tally.
func (rs *refusals) add(key tallyKey, d *Decision, now func() time.Time) *tally {
	t, ok := rs.tallies.GetIfPresent(key)
	if !ok {
		key.client = strings.Clone(key.client)
		name := d.Name()
		if key.client == "" {
			name = ""
		}
		t, _ = rs.tallies.SetIfAbsent(key, &tally{
			client: name, category: d.Client.Category.String(), action: d.Action().String(), rule: d.Rule(), began: now(),
		})
	}
	t.count.Add(1)
	return t
}

// Count takes the final decision on a request. It counts what went against a client, and logs the first of each kind.
func (s *Site) Count(f *Facts, d *Decision) {
	if d.Verdict.Unfinished || d.Standing.Verdict.Unfinished {
		s.engine.reached(limitMatching)
	}
	switch action := d.Action(); {
	case d.Cause == policy.Pressed:
		d.host.presses.Add(1)
	case action == policy.Allow && s.policy.Challenge != nil && d.isUnasked():
		d.host.unasked.Add(1)
	case action != policy.Allow && action != policy.Decline:
		s.tally(f, d)
	}
}

func (s *Site) tally(f *Facts, d *Decision) {
	key := tallyKey{s.sourceName(), d.host.key, d.layout, d.Client.Name, d.Cause, d.Line(), s.policy.Observe}
	if d.Cause == policy.Busy && d.Client.Entry == nil {
		key.client = "" // a swarm may make up a name for each request
	}
	// If a flood has used up the log's allowance, the next refusal tries again.
	if t := s.engine.refusals.add(key, d, s.engine.now); !t.logged.Load() && !t.logged.Swap(true) {
		t.logged.Store(s.logRefusal(f, *d))
	}
}

func (s *Site) logRefusal(f *Facts, d Decision) (logged bool) {
	message := [...]string{policy.Refuse: "refused", policy.Throttle: "throttled", policy.Ask: "challenged"}[d.Action()]
	if s.policy.Observe {
		message = "would have " + message
	}
	entry := s.opts.Log.Check(zap.InfoLevel, message+" a client; its next ones for this line are only counted")
	if entry == nil {
		return false
	}
	entry.Write(zap.String("host", f.Host.Site()), zap.String("uri", ForLog(f.URI)), zap.Inline(&d),
		zap.Stringer("client_ip", f.Addr), zap.String("reason", d.Explain()))
	return true
}

// ForLog shortens a client's text, and escapes what a terminal might obey.
func ForLog(text string) string {
	const maxLogged = 256
	if len(text) > maxLogged {
		text = text[:maxLogged] + "..."
	}
	quoted := strconv.QuoteToASCII(text)
	return quoted[1 : len(quoted)-1]
}
