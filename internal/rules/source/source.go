package source

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxWait is how long after a fetch begins requests stop waiting for it.
	MaxWait = 2 * time.Second
	// Timeout is how long a fetch may take.
	Timeout = 10 * time.Second
	// Rest is the least time that an origin with health checks is left alone after a failed fetch.
	Rest = 10 * time.Minute

	// lingering is how long a cancelled fetch gets to end, and maxHung how many of one host's may fail to.
	lingering = 500 * time.Millisecond
	maxHung   = 3

	expiryInterval = time.Second
	minBackOff     = time.Second
	maxBackOff     = time.Minute
)

// A Source holds one robots.txt and knows when it is due. The zero Source has
// no copy yet, and is due. It is safe for concurrent use.
type Source struct {
	mu      sync.Mutex
	copy    *Copy
	expires time.Time // a fetch that begins after this is wanted, from then on
	flight  *flight
	hung    atomic.Int32 // fetches that were given up on, and have not ended
}

// NoCopy is what a Source holds before its first fetch.
var NoCopy = new(Copy)

// A flight is a fetch under way.
type flight struct {
	began time.Time
	done  chan struct{}
}

// A Schedule is one configuration's idea of how long a copy is good for.
type Schedule struct {
	MaxAge time.Duration
	// Loaded is when the configuration was loaded. A copy that an earlier one
	// fetched is due, since a reload may have changed the origin.
	Loaded time.Time
}

// A Fetcher gets a Source's file. A Source keeps none beyond one fetch,
// so that it can outlive a configuration.
type Fetcher struct {
	Schedule
	// HealthChecks is the Origin's.
	HealthChecks string
	Fetch        func(ctx context.Context, previous *Copy) Answer
	// Done is called once the new copy stands, before the requests that wait for it go on.
	Done func(previous, next *Copy)
}

// Start gives a new Source its first answer.
func (s *Source) Start(first Answer, f Fetcher) {
	s.copy = NoCopy.after(first, time.Now(), f)
	f.Done(NoCopy, s.copy)
}

// Held returns the copy, due or not.
func (s *Source) Held() *Copy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held()
}

func (s *Source) held() *Copy { return cmp.Or(s.copy, NoCopy) }

// Current returns the copy, and whether it is due for a Refresh.
func (s *Source) Current(schedule Schedule, now time.Time) (c *Copy, due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c = s.held()
	expired := !c.Checked.After(s.expires) && !now.Before(s.expires)
	return c, expired || c.Loaded.Before(schedule.Loaded) || now.Sub(c.Checked) > c.lifetime(schedule.MaxAge)
}

// lifetime returns how long after the last attempt the next one is due.
func (c *Copy) lifetime(maxAge time.Duration) time.Duration {
	backOff := func(tries int) time.Duration { return minBackOff << min(tries-1, 20) }
	switch {
	case c.failures > 0:
		return min(backOff(c.failures), maxBackOff, max(8*maxAge, minBackOff))
	case c.Lapses > 0:
		// Rules that vanish are most often back when a deploy ends.
		return min(backOff(c.Lapses), maxAge)
	}
	return maxAge
}

// Expire makes the copy due, as a client's own fetch of the file should.
// Calls take effect a second apart at the least.
func (s *Source) Expire(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answered := s.held().Checked.After(s.expires) || s.flight != nil && s.flight.began.After(s.expires)
	if !answered {
		return // moving it on would let a stream of calls put it off for ever
	}
	s.expires = s.expires.Add(expiryInterval)
	if s.expires.Before(now) {
		s.expires = now
	}
}

// Refresh replaces a copy that was due. It starts a fetch unless one has begun
// since or the origin is resting, waits until that ends or has run for the given
// time, and returns the copy that then stands.
func (s *Source) Refresh(ctx context.Context, due *Copy, f Fetcher, maxWait time.Duration) *Copy {
	now := time.Now()
	s.mu.Lock()
	if s.flight == nil && s.held() == due && !due.isResting(f.HealthChecks, now) {
		s.flight = &flight{began: now, done: make(chan struct{})}
		go s.fly(s.flight, due, f)
	}
	current := s.flight
	s.mu.Unlock()

	if current != nil && maxWait > 0 {
		select {
		case <-current.done:
		case <-ctx.Done():
		case <-time.After(maxWait - now.Sub(current.began)):
		}
	}
	return s.Held()
}

// isResting reports whether the origin must be left alone, because the last fetch
// counted against the same health checks. Neither a client nor a reload
// ends the rest, but a change to the proxies does, as that is the remedy.
func (c *Copy) isResting(healthChecks string, now time.Time) bool {
	// A host that keeps failing rests longer, which gives the upstream's other hosts their turn.
	return healthChecks != "" && c.HealthChecks == healthChecks && now.Sub(c.Checked) < Rest*time.Duration(min(c.harms, 2))
}

// fetch runs one fetch, and returns soon after Timeout whatever that does.
func (s *Source) fetch(previous *Copy, f Fetcher) Answer {
	late := Answer{Problem: tooLate, Publisher: previous.Publisher}
	if s.hung.Load() >= maxHung {
		return late
	}
	// No request's context will do, since the fetch serves every client. It is
	// cancelled and has no deadline, because a proxy's health checks count a
	// time-out against the origin, and not a client that has gone.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer time.AfterFunc(Timeout, cancel).Stop()

	done := make(chan Answer, 1)
	s.hung.Add(1)
	go func() {
		answer := f.Fetch(ctx, previous)
		s.hung.Add(-1)
		done <- answer
	}()
	select {
	case answer := <-done:
		return answer
	case <-time.After(Timeout + lingering): // FastCGI does not heed a cancelled context
		return late
	}
}

func (s *Source) fly(current *flight, previous *Copy, f Fetcher) {
	next := previous.after(s.fetch(previous, f), current.began, f)
	s.mu.Lock()
	s.copy = next
	s.mu.Unlock()
	f.Done(previous, next)

	s.mu.Lock()
	s.flight = nil
	s.mu.Unlock()
	close(current.done)
}
