package site

import (
	"hash/maphash"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/rules"
)

// recentFor is short, so that a sighting keeps no file alive that the cache has dropped.
const recentFor = time.Second

var seed = maphash.MakeSeed()

// A sighting is what the first two steps found for one browser's header on one host.
type sighting struct {
	key  uint64
	who  identity.Identity
	view rules.View
}

// recent holds sightings of people. Browsers have few headers and ask for many files
// at once, so this saves about 3% of a whole request. A cache from a library costs too much of that.
type recent [64]atomic.Pointer[sighting]

// lookUp sets who is asking and by which rules. It calls find for that, unless the same was found a moment ago.
func (s *Site) lookUp(x *Exchange, find func()) {
	req := &x.Request
	if s.recent == nil || s.policy.Verify && req.Header["Signature"] != nil || s.policy.IsRobotsTxt(req.URI) {
		find()
		return
	}
	key := maphash.String(seed, req.UserAgent) ^ maphash.Comparable(seed, req.Host)
	slot := &s.recent[key%uint64(len(s.recent))]
	last := slot.Load()
	if last != nil && last.key == key && s.finder.IsCurrent(&last.view, req.Arrived) {
		x.who, x.view = last.who, last.view
		return
	}
	find()
	if c := &x.who.Client; last == nil && c.Kind() == crawler.Person && c.Entry == nil && slot.CompareAndSwap(nil, &sighting{key, x.who, x.view}) {
		time.AfterFunc(recentFor, func() { slot.Store(nil) })
	}
}
