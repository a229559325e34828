package site

import (
	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// A Status is the admin route's JSON.
type Status struct {
	Hosts    []rules.HostStatus   `json:"hosts"`
	Lists    []publish.ListStatus `json:"lists,omitempty"`
	Mistakes []Mistake            `json:"mistakes,omitempty"`

	// How many handlers are in each mode.
	Enforcing int `json:"enforcing"`
	Observing int `json:"observing"`

	Capacity []capacity.OriginStatus `json:"capacity,omitempty"`
}

// A Mistake is a handler that stands where it cannot do its work.
type Mistake struct {
	Site    string `json:"site"`
	Message string `json:"message"`
}

// Status returns the state of every host, and of every origin's places.
func (e *Engine) Status() Status {
	st := Status{Hosts: e.Rules.Hosts(), Lists: e.Rules.Lists(), Capacity: e.Origins.Status()}
	e.mu.RLock()
	defer e.mu.RUnlock()
	for _, s := range e.sites {
		st.Mistakes = s.opts.Mistakes // the newest site has the running configuration's
		if s.policy.Observe {
			st.Observing++
		} else {
			st.Enforcing++
		}
	}
	return st
}

// RedisUp reports whether every site's Redis answers, and whether any site has one.
func (e *Engine) RedisUp() (up, used bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	up = true
	for _, s := range e.sites {
		if redis, ok := s.opts.Store.(*store.Redis); ok {
			up, used = up && redis.Up(), true
		}
	}
	return up, used
}
