package source

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var everyMinute = Freshness{MaxAge: time.Minute}

// use asks for a copy as a request does.
func use(ctx context.Context, s *Source, fetch func(context.Context) Answer) *Copy {
	c, due := s.Current(everyMinute)
	if due {
		c = s.Refresh(ctx, c, Fetcher{Fetch: fetch, Review: func(_, _ *Copy) {}}, MaxWait)
	}
	return c
}

func found(size int) func(context.Context) Answer {
	return func(context.Context) Answer { return Answer{Result: Found, Body: make([]byte, size)} }
}

func TestMadeUpHostsGoFirst(t *testing.T) {
	for name, size := range map[string]int{"by count": 10, "by bytes": 100 << 10} {
		t.Run(name, func(t *testing.T) {
			cache, busy := NewCache(), Key{Host: "busy.test"}
			first := use(t.Context(), cache.Source(busy), found(size))
			for i := range min(3*maxHosts, 3*maxCacheBytes/size) {
				use(t.Context(), cache.Source(Key{Host: fmt.Sprint(i)}), found(size))
				if i%20 == 0 && use(t.Context(), cache.Source(busy), found(size)) != first {
					t.Fatalf("the busy host was dropped after %d others", i)
				}
			}
			cache.sources.CleanUp()
			if n := cache.sources.EstimatedSize(); n > maxHosts+10 || n*size > maxCacheBytes {
				t.Errorf("%d hosts are held", n)
			}
		})
	}
}

func TestNewHostsCannotStarveKnownOnes(t *testing.T) {
	cache := NewCache()
	known := cache.Source(Key{Host: "known.test"})
	use(t.Context(), known, found(1))

	var running atomic.Int64
	var requests sync.WaitGroup
	release := make(chan struct{})
	defer close(release)
	for i := range 2 * maxFetches {
		requests.Go(func() {
			use(t.Context(), cache.Source(Key{Host: fmt.Sprint(i)}), func(context.Context) Answer {
				running.Add(1)
				<-release
				return Answer{}
			})
		})
	}
	requests.Wait()
	known.Expire()
	if c := use(t.Context(), known, found(2)); len(c.Body) != 2 || running.Load() != maxFetches {
		t.Errorf("the known host has %d bytes, and %d other fetches ran", len(c.Body), running.Load())
	}
}

func TestSchedule(t *testing.T) {
	failing := func(context.Context) Answer { return Answer{} }
	hanging := func(ctx context.Context) Answer { <-ctx.Done(); return Answer{} }
	tests := []struct {
		name    string
		fetch   func(context.Context) Answer
		expires bool
		span    time.Duration
		want    string // the seconds at which fetches begin, from the first
	}{
		{"a good copy lasts its age", found(1), false, 130 * time.Second, "[0 60 120]"},
		{"failures back off, up to a minute", failing, false, 200 * time.Second, "[0 1 3 7 15 31 63 123 183]"},
		{"a slow failure keeps its whole back-off", hanging, false, 25 * time.Second, "[0 11 23]"},
		{"clients' own fetches count once a second", found(1), true, 3500 * time.Millisecond, "[0 0 1 2 3]"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, began := &Source{copy: new(Copy)}, time.Now()
				var mu sync.Mutex
				var seconds []int
				for time.Since(began) < tt.span {
					if tt.expires {
						s.Expire()
					}
					asked := time.Now()
					time.Sleep(time.Microsecond)
					use(t.Context(), s, func(ctx context.Context) Answer {
						mu.Lock()
						seconds = append(seconds, int(time.Since(began).Seconds()))
						mu.Unlock()
						return tt.fetch(ctx)
					})
					if waited := time.Since(asked); waited > MaxWait+time.Microsecond {
						t.Fatalf("a request waited %v on the fake clock", waited)
					}
					time.Sleep(10 * time.Millisecond)
				}
				time.Sleep(Timeout) // for the last fetch to end
				mu.Lock()
				defer mu.Unlock()
				if got := fmt.Sprint(seconds); got != tt.want {
					t.Errorf("got %s, want %s", got, tt.want)
				}
			})
		})
	}
}
