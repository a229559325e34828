package gate

import (
	"maps"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// rests holds the upstreams that a fetch has lately counted against. Any number of
// hosts and sites may share one. If each failed in its turn, it would never be up.
type rests struct {
	mu         sync.Mutex
	byUpstream map[upstreamKey]rest
}

type upstreamKey struct{ healthChecks, proxies string }

type rest struct {
	until time.Time
	// After one failure, the hosts that are known to work go on. After a second,
	// the fault is likely to be every host's.
	total bool
}

// begin notes a fetch that counted against an upstream.
func (rs *rests) begin(key upstreamKey, now time.Time) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.byUpstream == nil {
		rs.byUpstream = make(map[upstreamKey]rest)
	}
	maps.DeleteFunc(rs.byUpstream, func(_ upstreamKey, r rest) bool { return now.After(r.until) })
	_, again := rs.byUpstream[key]
	rs.byUpstream[key] = rest{now.Add(source.Rest), again}
}

// holds reports whether a host with the given copy must leave its upstream alone.
func (rs *rests) holds(key upstreamKey, held *source.Copy, now time.Time) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.byUpstream[key]
	return now.Before(r.until) && (r.total || held.Result == source.Failed || held.HealthChecks != "")
}
