package source

import (
	"context"
	"sync"
	"time"
)

const (
	// MaxWait is how long after a fetch begins requests stop waiting for it.
	MaxWait = 2 * time.Second
	// Timeout is how long a fetch may take.
	Timeout = 10 * time.Second

	expiryInterval = time.Second
	minBackOff     = time.Second
	maxBackOff     = time.Minute
)

// A Source holds one robots.txt and knows when it is due.
// It is safe for concurrent use.
type Source struct {
	cache *Cache // nil for a file or text
	key   Key

	mu       sync.Mutex
	copy     *Copy
	used     time.Time
	expires  time.Time // a fetch that begins after this is wanted, from then on
	failures int
	flight   *flight
}

// A flight is a fetch under way.
type flight struct {
	began time.Time
	done  chan struct{}
}

// Freshness says how long a copy is good for.
type Freshness struct {
	MaxAge time.Duration
	// Loaded is when the asker's configuration was. A copy that an earlier one
	// fetched is due, since a reload may have changed the origin.
	Loaded time.Time
}

// A Fetcher gets a Source's file. A Source keeps none beyond one fetch,
// so that it can outlive a configuration.
type Fetcher struct {
	Loaded time.Time // see Freshness
	Fetch  func(context.Context) Answer
	// Review is called after each fetch, and may set next.Review.
	Review func(previous, next *Copy)
}

// New returns a Source that starts with the given answer, outside any Cache.
func New(first Answer, f Fetcher) *Source {
	var none Copy
	s := &Source{copy: none.after(first, time.Now(), f.Loaded)}
	f.Review(&none, s.copy)
	return s
}

// Current returns the copy, and whether it is due for a Refresh.
func (s *Source) Current(f Freshness) (c *Copy, due bool) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used = now
	c = s.copy
	maxAge := f.MaxAge
	if s.failures > 0 {
		maxAge = min(minBackOff<<min(s.failures-1, 10), maxBackOff, max(8*f.MaxAge, minBackOff))
	}
	expired := !c.Checked.After(s.expires) && !now.Before(s.expires)
	return c, expired || c.Loaded.Before(f.Loaded) || now.Sub(c.Checked) > maxAge
}

// Peek returns the copy, and when a request last used it.
func (s *Source) Peek() (c *Copy, used time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.copy, s.used
}

// Expire makes the copy due, as a client's own fetch of the file should.
// Calls take effect a second apart at the least.
func (s *Source) Expire() {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	answered := s.copy.Checked.After(s.expires) || s.flight != nil && s.flight.began.After(s.expires)
	if !answered {
		return // moving it on would let a stream of calls put it off for ever
	}
	if s.expires = s.expires.Add(expiryInterval); s.expires.Before(now) {
		s.expires = now
	}
}

// Refresh replaces a copy that was due. It starts a fetch unless one has begun
// since, waits until it ends or has run for the given time, and returns the
// copy that then stands.
func (s *Source) Refresh(ctx context.Context, due *Copy, f Fetcher, patience time.Duration) *Copy {
	s.mu.Lock()
	if s.flight == nil && s.copy == due {
		s.flight = &flight{began: time.Now(), done: make(chan struct{})}
		go s.fly(s.flight, due, f)
	}
	current := s.flight
	s.mu.Unlock()

	if current != nil {
		ctx, cancel := context.WithDeadline(ctx, current.began.Add(patience))
		defer cancel()
		select {
		case <-current.done:
		case <-ctx.Done():
		}
	}
	c, _ := s.Peek()
	return c
}

func (s *Source) fly(current *flight, previous *Copy, f Fetcher) {
	// No request's context will do: the fetch serves every client.
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	var answer Answer
	if s.cache == nil {
		answer = f.Fetch(ctx)
	} else {
		answer = s.cache.admit(ctx, previous, f.Fetch)
	}
	next := previous.after(answer, current.began, f.Loaded)
	if answer.Result == Failed {
		next.Checked = time.Now() // a slow failure must not use up its own back-off
	}
	f.Review(previous, next)

	s.mu.Lock()
	s.copy, s.flight = next, nil
	if answer.Result == Failed {
		s.failures++
	} else {
		s.failures = 0
	}
	s.mu.Unlock()
	if s.cache != nil {
		s.cache.reweigh(s)
	}
	close(current.done)
}
