package store

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

var contract = []struct {
	name string
	run  func(t *testing.T, s Store)
}{
	{"a burst passes and the next request waits one interval", func(t *testing.T, s Store) {
		for i := range 3 {
			if wait := s.Take(t.Context(), "k", time.Hour, 3); wait != 0 {
				t.Fatalf("request %d waits %v", i, wait)
			}
		}
		if wait := s.Take(t.Context(), "k", time.Hour, 3); wait < 59*time.Minute || wait > time.Hour {
			t.Errorf("wait = %v, want about an hour", wait)
		}
	}},
	{"a refused request spends nothing", func(t *testing.T, s Store) {
		for range 10 {
			if wait := s.Take(t.Context(), "k", time.Hour, 1); wait > time.Hour {
				t.Fatalf("wait grew to %v", wait)
			}
		}
	}},
	{"a decimal interval is kept", func(t *testing.T, s Store) {
		const interval, rounding = time.Hour + 900*time.Millisecond, 2 * time.Millisecond
		start := time.Now()
		s.Take(t.Context(), "k", interval, 1)
		if wait := s.Take(t.Context(), "k", interval, 1); wait < interval-time.Since(start)-rounding || wait > interval+rounding {
			t.Errorf("wait = %v, want %v less the time between the calls", wait, interval)
		}
	}},
	{"a client that waits as told is not refused", func(t *testing.T, s Store) {
		var wait time.Duration
		for range 4 {
			wait = s.Take(t.Context(), "k", 300*time.Millisecond, 3)
		}
		time.Sleep(wait + time.Millisecond)
		if wait := s.Take(t.Context(), "k", 300*time.Millisecond, 3); wait != 0 {
			t.Errorf("told to wait another %v", wait)
		}
	}},
	{"another key or a shorter interval is a fresh budget", func(t *testing.T, s Store) {
		s.Take(t.Context(), "k", time.Hour, 1)
		if wait := s.Take(t.Context(), "other", time.Hour, 1) + s.Take(t.Context(), "k", time.Minute, 1); wait != 0 {
			t.Errorf("wait = %v", wait)
		}
	}},
	{"concurrent requests share one burst", func(t *testing.T, s Store) {
		var passed atomic.Int32
		together(func(int) {
			if s.Take(t.Context(), "k", time.Hour, 3) == 0 {
				passed.Add(1)
			}
		})
		if passed.Load() != 3 {
			t.Errorf("%d passed, want 3", passed.Load())
		}
	}},
	{"a budget and a value do not collide", func(t *testing.T, s Store) {
		s.Set(t.Context(), "k", "v", time.Hour)
		s.Take(t.Context(), "k", time.Hour, 1)
		wantValue(t, s, "k", "v")
	}},
	{"values of any size and bytes replace each other", func(t *testing.T, s Store) {
		wantValue(t, s, "k", "")
		large := strings.Repeat("\x00\xff\r\n", 512<<10)
		for _, value := range []string{"small", large, "small again", large} {
			s.Set(t.Context(), "k", value, time.Hour)
			wantValue(t, s, "k", value)
		}
	}},
	{"an empty value is a value", func(t *testing.T, s Store) {
		s.Set(t.Context(), "k", "", time.Hour)
		if got := s.Add(t.Context(), "k", "v", time.Hour); got != "" {
			t.Errorf("Add = %q", got)
		}
	}},
	{"each key expires in its own time, and a zero ttl is not for ever", func(t *testing.T, s Store) {
		s.Set(t.Context(), "long", "v", time.Hour)
		s.Set(t.Context(), "shortened", "v", time.Hour)
		s.Set(t.Context(), "shortened", "v", 20*time.Millisecond)
		s.Add(t.Context(), "added", "v", 20*time.Millisecond)
		s.Set(t.Context(), "zero", "v", 0)
		s.Add(t.Context(), "negative", "v", -1)
		time.Sleep(50 * time.Millisecond)
		for _, key := range []string{"shortened", "added", "zero", "negative"} {
			wantValue(t, s, key, "")
		}
		wantValue(t, s, "long", "v")
	}},
	{"Add does not prolong the value that stands", func(t *testing.T, s Store) {
		s.Add(t.Context(), "k", "first", 100*time.Millisecond)
		expect.Eventually(t, "the first value expires", func() bool { return s.Add(t.Context(), "k", "second", time.Hour) == "second" })
	}},
	{"concurrent Adds agree on one value", func(t *testing.T, s Store) {
		var got [crowd]string
		together(func(i int) { got[i] = s.Add(t.Context(), "k", strconv.Itoa(i), time.Hour) })
		for _, value := range got {
			wantValue(t, s, "k", value)
		}
	}},
	{"a client that has hung up still writes and spends", func(t *testing.T, s Store) {
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		s.Set(gone, "k", "v", time.Hour)
		s.Take(gone, "k", time.Hour, 1)
		wantValue(t, s, "k", "v")
		if s.Take(t.Context(), "k", time.Hour, 1) == 0 {
			t.Error("the request was not counted")
		}
	}},
}

func TestMemoryContract(t *testing.T) {
	for _, c := range contract {
		t.Run(c.name, func(t *testing.T) { c.run(t, newMemory(t)) })
	}
}

func TestRedisContract(t *testing.T) {
	srv := startServer(t)
	for _, c := range contract {
		t.Run(c.name, func(t *testing.T) {
			expect.NoError(t, srv.admin(t).FlushAll(t.Context()).Err())
			r, logs := connectPatiently(t, srv.url())
			c.run(t, r)
			if r.breaker.fallbacks.Load() > 0 {
				t.Errorf("memory answered %d calls: %v", r.breaker.fallbacks.Load(), logs.All())
			}
		})
	}
}

const crowd = 32

func together(do func(i int)) {
	var wg sync.WaitGroup
	for i := range crowd {
		wg.Go(func() { do(i) })
	}
	wg.Wait()
}
