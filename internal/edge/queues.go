package edge

import (
	"maps"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/gate"
)

// queues holds each origin's places by name. During a reload the old Site and
// the new one share them, so the places are not doubled and nobody loses a turn.
type queues struct {
	mu     sync.Mutex
	byName map[string]*sharedQueue
}

type sharedQueue struct {
	*capacity.Queue
	sites []*Site // oldest first
}

// configure gives the queue the newest site's settings. After a failed load, that is the old site again.
func (q *sharedQueue) configure() {
	s := q.sites[len(q.sites)-1]
	q.Configure(capacity.Settings{Places: s.policy.Capacity, Observe: s.policy.Observe, Log: s.opts.Log.With(zap.String("site", s.opts.Name))})
}

func (qs *queues) join(s *Site) *capacity.Queue {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byName[s.opts.Name]
	if q == nil {
		q = &sharedQueue{Queue: capacity.New(s.engine.clock)}
		qs.byName[s.opts.Name] = q
	}
	q.sites = append(q.sites, s)
	q.configure()
	return q.Queue
}

func (qs *queues) leave(s *Site) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byName[s.opts.Name]
	if q == nil {
		return
	}
	if q.sites = slices.DeleteFunc(q.sites, func(other *Site) bool { return other == s }); len(q.sites) == 0 {
		delete(qs.byName, s.opts.Name)
	} else {
		q.configure()
	}
}

// A Status is the admin route's JSON.
type Status struct {
	gate.Status
	Capacity []CapacityStatus `json:"capacity,omitempty"`
}

// A CapacityStatus is the state of one site's places.
type CapacityStatus struct {
	Site string `json:"site"`
	capacity.Status
}

// Status returns the state of every host, and of every site's places.
func (e *Engine) Status() Status { return Status{e.Engine.Status(), e.Capacity()} }

// Capacity returns the state of every site's places, in the order of their names.
func (e *Engine) Capacity() (all []CapacityStatus) {
	e.queues.mu.Lock()
	defer e.queues.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(e.queues.byName)) {
		all = append(all, CapacityStatus{name, e.queues.byName[name].Status()})
	}
	return all
}
