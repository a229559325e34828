package rules

import (
	"maps"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// failingUpstreams holds those with health checks on which a fetch has lately failed. Any number of
// hosts and sites may share one. If each failed in its turn, it would never be up.
type failingUpstreams struct {
	mu         sync.Mutex
	byUpstream map[string]rest
}

type rest struct {
	until time.Time
	// After one failure, the hosts that are known to work go on. After a second,
	// the fault is likely to be every host's.
	total bool
}

// add notes a failed fetch. The key is a source.Origin's HealthChecks.
func (u *failingUpstreams) add(key string, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byUpstream == nil {
		u.byUpstream = make(map[string]rest)
	}
	maps.DeleteFunc(u.byUpstream, func(_ string, r rest) bool { return now.After(r.until) })
	_, again := u.byUpstream[key]
	u.byUpstream[key] = rest{now.Add(source.Rest), again}
}

// mustRest reports whether a host with the given copy must leave its upstream alone.
func (u *failingUpstreams) mustRest(key string, held *source.Copy, now time.Time) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	r := u.byUpstream[key]
	return now.Before(r.until) && (r.total || held.Result == source.Failed)
}
