package capacity

import (
	"maps"
	"slices"
	"sync"

	"go.uber.org/zap"
)

// Settings are one site's. All are required.
type Settings struct {
	Places     int
	Observe    bool // the site's requests are counted, and none waits
	Log        *zap.Logger
	MemoryFull func() // is called when a regular is lost for want of room
}

// Origins holds each origin's places by name. Sites of one name share them, and so do the old site and the new
// one during a reload. So the places are not doubled, nobody loses a turn, and the regulars stay known.
// The zero Origins has none. It is safe for concurrent use.
type Origins struct {
	mu       sync.Mutex
	limiters map[string][]*Limiter // oldest first
}

// A Limiter is one site's way to its origin's places. The nil Limiter admits everybody.
type Limiter struct {
	origins  *Origins
	name     string
	settings Settings
	queue    *queue
}

// Join returns a site's Limiter. The origin takes that site's number of places.
func (o *Origins) Join(name string, s Settings) *Limiter {
	o.mu.Lock()
	defer o.mu.Unlock()
	s.Log = s.Log.With(zap.String("site", name))
	l := &Limiter{origins: o, name: name, settings: s}
	if others := o.limiters[name]; len(others) > 0 {
		l.queue = others[0].queue
	} else {
		l.queue = newQueue(s.MemoryFull)
	}
	if o.limiters == nil {
		o.limiters = make(map[string][]*Limiter)
	}
	o.limiters[name] = append(o.limiters[name], l)
	l.queue.configure(s)
	return l
}

// Leave is for a site that closes. The origin goes by the newest site that is left, which after a failed load is the old one.
func (l *Limiter) Leave() {
	o := l.origins
	o.mu.Lock()
	defer o.mu.Unlock()
	left := slices.DeleteFunc(o.limiters[l.name], func(other *Limiter) bool { return other == l })
	if len(left) == 0 {
		delete(o.limiters, l.name)
		return
	}
	o.limiters[l.name] = left
	l.queue.configure(left[len(left)-1].settings)
}

// Stop is for a process that is about to end. It turns away all who wait for any origin, and lets nobody wait from then on.
func (o *Origins) Stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, limiters := range o.limiters {
		limiters[0].queue.stop()
	}
}

// Status returns the state of every origin's places, in the order of their names.
func (o *Origins) Status() (all []OriginStatus) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(o.limiters)) {
		all = append(all, o.limiters[name][0].queue.status(name))
	}
	return all
}
