package source

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type fetchFunc = func(context.Context) Answer

// use asks for a copy as a request does.
func use(ctx context.Context, s *Source, healthChecks string, fetch fetchFunc) {
	f := Fetcher{
		Schedule: Schedule{MaxAge: time.Minute}, HealthChecks: healthChecks,
		Fetch: func(ctx context.Context, _ *Copy) Answer { return fetch(ctx) }, Done: func(_, _ *Copy) {},
	}
	if c, due := s.Current(f.Schedule, time.Now()); due {
		s.Refresh(ctx, c, f, MaxWait)
	}
}

func found(context.Context) Answer {
	return Answer{Result: Found, Body: []byte("User-agent: *\nDisallow: /")}
}

func TestSchedule(t *testing.T) {
	failing := func(context.Context) Answer { return Answer{} }
	hanging := func(ctx context.Context) Answer {
		if <-ctx.Done(); ctx.Err() != context.Canceled {
			t.Errorf("a slow fetch ended with %q, which health checks would count", ctx.Err())
		}
		return Answer{}
	}
	harmful := func(context.Context) Answer { return Answer{Harmful: true} }
	open := func(context.Context) Answer { return Answer{Result: Found, Body: []byte("User-agent: *\nAllow: /")} }
	missing := func(context.Context) Answer { return Answer{Result: Missing} }
	tests := []struct {
		name         string
		first, later fetchFunc
		healthChecks string
		expires      bool
		span         time.Duration
		want         string // the seconds at which fetches begin, from the first
	}{
		{"a good copy lasts its age", found, found, "", false, 130 * time.Second, "[0 60 120]"},
		{"so does a file that was never there", missing, missing, "", false, 130 * time.Second, "[0 60 120]"},
		{"rules that vanish are asked for again soon", found, missing, "", false, 200 * time.Second, "[0 60 61 63 67 75 91 123 183]"},
		{"failures back off, up to a minute", failing, failing, "", false, 200 * time.Second, "[0 1 3 7 15 31 63 123 183]"},
		{"a slow failure keeps its whole back-off", hanging, hanging, "", false, 25 * time.Second, "[0 11 23]"},
		{"clients' own fetches count once a second", found, found, "", true, 3500 * time.Millisecond, "[0 0 1 2 3]"},
		{"an origin with health checks rests, whatever clients ask", harmful, harmful, "x", true, 31 * time.Minute, "[0 600 1800]"},
		{"a file that only allows has lost its rules too", found, open, "", false, 70 * time.Second, "[0 60 61 63 67]"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, began := new(Source), time.Now()
				var mu sync.Mutex
				var seconds []int
				for time.Since(began) < tt.span {
					if tt.expires {
						s.Expire(time.Now())
					}
					asked := time.Now()
					time.Sleep(time.Microsecond)
					use(t.Context(), s, tt.healthChecks, func(ctx context.Context) Answer {
						mu.Lock()
						seconds = append(seconds, int(time.Since(began).Seconds()))
						fetch := map[bool]fetchFunc{true: tt.first, false: tt.later}[len(seconds) == 1]
						mu.Unlock()
						return fetch(ctx)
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

func TestNewHostsCannotStarveKnownOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue()
		var skipped atomic.Int64
		var fetches sync.WaitGroup
		for range 3 * MaxFetches {
			fetches.Go(func() {
				if queue.Run(t.Context(), NoCopy, func(context.Context) Answer { time.Sleep(Timeout); return Answer{} }).Skipped {
					skipped.Add(1)
				}
			})
		}
		synctest.Wait()
		known := queue.Run(t.Context(), &Copy{Fetched: time.Now()}, found)
		if fetches.Wait(); known.Result != Found || skipped.Load() != 2*MaxFetches {
			t.Errorf("the known host's result is %v, and %d fetches were skipped", known.Result, skipped.Load())
		}
	})
}

func TestCanonicalHost(t *testing.T) {
	for host, want := range map[string]string{
		"Shop.Example": "shop.example", "shop.example.": "shop.example", "shop.example:80": "shop.example", "shop.example.:0443": "shop.example",
		"shop.example:": "shop.example", "shop.example.:8080": "shop.example:8080", "[2001:DB8::1]:80": "[2001:db8::1]", "[::1]": "[::1]",
		strings.Repeat("a", 300): "", "a:" + strings.Repeat("0", 300) + "80": "a", "a:" + strings.Repeat("1", 300): "a",
	} {
		if got := CanonicalHost(host); got != want {
			t.Errorf("%.20s: got %q, want %q", host, got, want)
		}
	}
}

func TestAFetchThatIgnoresItsContextIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release := new(Source), make(chan struct{})
		var begun atomic.Int64
		for range 10 {
			use(t.Context(), s, "", func(context.Context) Answer { begun.Add(1); <-release; return Answer{} })
			time.Sleep(2 * time.Minute)
		}
		if problem := s.Held().Problem; problem != tooLate || begun.Load() != maxHung {
			t.Errorf("%d fetches began, and the problem is %q", begun.Load(), problem)
		}
		close(release)
		synctest.Wait()
		if use(t.Context(), s, "", found); !s.Held().IsGood() {
			t.Error("no fetch followed once they had ended")
		}
	})
}
