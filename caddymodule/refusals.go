package caddymodule

import (
	"strings"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const maxTallies = 5_000

// refusals counts refusals by host, client and line. Clients choose two of
// those, so the rarest tallies are forgotten.
type refusals struct {
	tallies *otter.Cache[tallyKey, *tally]
}

type tallyKey struct {
	source  string
	host    source.Key
	version string // a line number means nothing in another file
	client  string
	cause   policy.Cause
	line    int

	observed bool // so the first real refusal is logged too, and counted apart
}

type tally struct {
	client, category, action, rule string
	count                          atomic.Int64
	logged                         atomic.Bool
}

func newRefusals() *refusals {
	return &refusals{otter.Must(&otter.Options[tallyKey, *tally]{MaximumSize: maxTallies})}
}

// add counts a refusal, and returns its tally.
func (rs *refusals) add(s *site, rec *record) *tally {
	key := tallyKey{s.sourceName(), rec.host, rec.version, rec.Client.Name, rec.Cause, rec.Line(), s.policy.Observe}
	t, ok := rs.tallies.GetIfPresent(key)
	if !ok {
		key.host, key.client = key.host.Clone(), strings.Clone(key.client)
		t, _ = rs.tallies.SetIfAbsent(key, &tally{
			client: rec.Name(), category: rec.Client.Category.String(), action: rec.Action().String(), rule: rec.Rule(),
		})
	}
	t.count.Add(1)
	return t
}
