package store

import (
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"
)

const (
	cacheBytes    = 16 << 20 // for each of a Memory's two caches
	entryOverhead = 304      // the cache's node and table slot, and a limiter
	largeValue    = 1 << 10
)

// Memory is a Store in this process, of about 32 MiB at most. When it is full,
// keys that are seldom used go first.
type Memory struct {
	// A full cache admits a large entry only if it is used more than all those
	// it would displace, which a new one never is. So large values have a cache
	// of their own, and mu makes the two look like one.
	mu           sync.RWMutex
	small, large *otter.Cache[slot, item]
}

// A slot names a value, or with an interval and a burst, a budget.
type slot struct {
	key      string
	interval time.Duration
	burst    int
}

type item struct {
	value   string
	budget  *rate.Limiter
	expires int64 // in Unix nanoseconds

	server serverID // the Redis that should hold the value too, if any
	unsent bool     // the value was written here, and that server has not had it
}

// ttl returns how long the item has left.
func (it item) ttl(now time.Time) time.Duration { return time.Duration(it.expires - now.UnixNano()) }

func expiry(now time.Time, ttl time.Duration) int64 {
	const century = 100 * 365 * 24 * time.Hour // a much longer time would overflow
	return now.Add(min(max(ttl, minTTL), century)).UnixNano()
}

// NewMemory returns an empty store. It calls forgot
// for each entry that it drops for want of room. Close it after use.
func NewMemory(forgot func()) *Memory {
	return &Memory{small: newCache(forgot), large: newCache(forgot)}
}

func newCache(forgot func()) *otter.Cache[slot, item] {
	return otter.Must(&otter.Options[slot, item]{
		OnAtomicDeletion: func(e otter.DeletionEvent[slot, item]) {
			if e.Cause == otter.CauseOverflow {
				forgot()
			}
		},
		MaximumWeight: cacheBytes,
		Weigher: func(s slot, it item) uint32 {
			return uint32(min(entryOverhead+len(s.key)+len(it.value), math.MaxInt32))
		},
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[slot, item]) time.Duration {
			return max(e.Value.ttl(time.Now()), 1)
		}),
	})
}

// Close stops the background clean-up. Calls still under way are safe.
func (m *Memory) Close() error {
	m.small.StopAllGoroutines()
	m.large.StopAllGoroutines()
	return nil
}

// Take implements Store.
func (m *Memory) Take(_ context.Context, key string, interval time.Duration, burst int) time.Duration {
	var wait time.Duration
	m.small.Compute(slot{strings.Clone(key), interval, burst}, func(it item, found bool) (item, otter.ComputeOp) {
		if !found {
			it = item{budget: rate.NewLimiter(rate.Every(interval), burst)}
		}
		now := time.Now()
		// By then the budget is full again, and as good as a new one.
		it.expires = expiry(now, interval*time.Duration(burst))
		if !it.budget.AllowN(now, 1) {
			wait = max(time.Duration((1-it.budget.TokensAt(now))*float64(interval)), 1)
		}
		return it, otter.WriteOp
	})
	return wait
}

// Get implements Store.
func (m *Memory) Get(_ context.Context, key string) (string, bool) {
	it, ok := m.lookUp(key)
	return it.value, ok
}

// Set implements Store.
func (m *Memory) Set(_ context.Context, key, value string, ttl time.Duration) {
	m.put(key, newItem(value, ttl))
}

// Add implements Store.
func (m *Memory) Add(_ context.Context, key, value string, ttl time.Duration) string {
	return m.replace(key, item{}, newItem(value, ttl)).value
}

func newItem(value string, ttl time.Duration) item {
	// A slice of a request's header would keep more alive than is counted.
	return item{value: strings.Clone(value), expires: expiry(time.Now(), ttl)}
}

func (m *Memory) lookUp(key string) (item, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.get(key)
}

func (m *Memory) put(key string, it item) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set(key, it)
}

// replace sets key, unless it holds an item other than old. It returns the item that stands.
func (m *Memory) replace(key string, old, next item) item {
	m.mu.Lock()
	defer m.mu.Unlock()
	if standing, ok := m.get(key); ok && standing != old {
		return standing
	}
	m.set(key, next)
	return next
}

// sharedWith returns the values that a Redis server should hold, or only those that it has missed.
func (m *Memory) sharedWith(server serverID, all bool) (due []keyedItem) {
	for _, cache := range []*otter.Cache[slot, item]{m.small, m.large} {
		for s, it := range cache.All() {
			if it.server == server && (all || it.unsent) {
				due = append(due, keyedItem{s.key, it})
			}
		}
	}
	return due
}

func (m *Memory) get(key string) (item, bool) {
	if it, ok := m.small.GetIfPresent(slot{key: key}); ok {
		return it, true
	}
	return m.large.GetIfPresent(slot{key: key})
}

func (m *Memory) set(key string, it item) {
	home, other := m.small, m.large
	if len(it.value) > largeValue {
		home, other = other, home
	}
	home.Set(slot{key: strings.Clone(key)}, it)
	other.Invalidate(slot{key: key})
}
