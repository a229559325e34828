package store

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

func heapBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryStaysBounded(t *testing.T) {
	large := strings.Repeat("x", 2<<20)
	for _, c := range []struct {
		name  string
		count int
		write func(m *Memory, key string)
	}{
		{"tiny values", 200_000, func(m *Memory, key string) { m.Set(t.Context(), key, "v", time.Hour) }},
		{"budgets", 200_000, func(m *Memory, key string) { m.Take(t.Context(), key, time.Hour, 3) }},
		{"large values", 40, func(m *Memory, key string) { m.Set(t.Context(), key, large, time.Hour) }},
		{"slices of large strings", 40, func(m *Memory, key string) { m.Set(t.Context(), key, (key + large)[:9], time.Hour) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := heapBytes()
			m := newMemory(t)
			for i := range c.count {
				c.write(m, "example.com/"+strconv.Itoa(i))
			}
			m.small.CleanUp()
			m.large.CleanUp()
			grown := heapBytes() - before
			t.Logf("the heap grew by %d KiB", grown>>10)
			if grown > cacheBytes*5/4 {
				t.Errorf("that is well over one cache's %d KiB", cacheBytes>>10)
			}
		})
	}
}

func TestFloodOfOneOffKeysSparesTheRest(t *testing.T) {
	m := newMemory(t)
	m.Set(t.Context(), "busy", "v", time.Hour)
	m.Take(t.Context(), "busy", time.Hour, 1)
	// The gap between uses outgrows the cache, so recency alone would lose the keys.
	for i := range 200_000 {
		m.Set(t.Context(), strconv.Itoa(i), "v", time.Hour)
		if i < 100_000 && i%1000 == 0 {
			m.Get(t.Context(), "busy")
			m.Take(t.Context(), "busy", time.Hour, 1)
		}
	}
	large := strings.Repeat("x", 2<<20)
	m.Set(t.Context(), "large", large, time.Hour)
	m.small.CleanUp()
	m.large.CleanUp()

	wantValue(t, m, "busy", "v")
	wantValue(t, m, "large", large)
	if m.Take(t.Context(), "busy", time.Hour, 1) == 0 {
		t.Error("the busy budget was forgotten")
	}
}
