package replay

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// topSize is how many addresses or URLs are counted at once. Up to that many, the counts are exact.
	topSize = 10_000
	// A Summary lists the topRows with the most requests, and the heavyRows with the most of each other cost.
	topRows   = 100
	heavyRows = 20
)

// A topTable finds the costliest keys, in bounded memory. When it is full it forgets
// the less busy half, except for the heaviest. A key that comes back may then have had
// as many requests as the busiest that was forgotten, which is its slack. So a
// key with over 1 in size/2 of all requests is never lost. This is the
// Space-Saving algorithm of Metwally, Agrawal and El Abbadi, evicting in batches.
type topTable[K cmp.Ordered, Detail any] struct {
	size    int
	entries map[K]*topEntry[K, Detail]
	slack   int64 // the most requests that a forgotten key can have had
}

type topEntry[K cmp.Ordered, Detail any] struct {
	key K
	Cost
	slack  int64
	detail Detail
}

func newTopTable[K cmp.Ordered, Detail any](size int) topTable[K, Detail] {
	return topTable[K, Detail]{size: size, entries: map[K]*topEntry[K, Detail]{}}
}

// add counts a request, and returns its key's Detail, which is blank if the key is new to the table.
func (t *topTable[K, Detail]) add(key K, cost Cost) (detail *Detail, isNew bool) {
	e, known := t.entries[key]
	if !known {
		if len(t.entries) == t.size {
			t.forgetHalf()
		}
		e = &topEntry[K, Detail]{key: key, slack: t.slack}
		t.entries[key] = e
	}
	e.add(cost)
	return &e.detail, !known
}

func (t *topTable[K, Detail]) forgetHalf() {
	t.slack = t.floor((t.size-1)/2, func(e *topEntry[K, Detail]) int64 { return e.Requests + e.slack })
	isHeavy := t.heaviest(t.size / 10)
	maps.DeleteFunc(t.entries, func(_ K, e *topEntry[K, Detail]) bool { return e.Requests+e.slack <= t.slack && !isHeavy(e.Cost) })
}

// heaviest returns a test for the costs that are among the n greatest in bytes or in server time.
// Those that tie for the last place are not.
func (t *topTable[K, Detail]) heaviest(n int) func(Cost) bool {
	bytes := t.floor(n, func(e *topEntry[K, Detail]) int64 { return e.Bytes })
	serverTime := t.floor(n, func(e *topEntry[K, Detail]) int64 { return int64(e.ServerTime) })
	return func(c Cost) bool { return c.Bytes > bytes || int64(c.ServerTime) > serverTime }
}

// floor returns the greatest value after the n greatest, or 0 if there are no more.
func (t *topTable[K, Detail]) floor(n int, value func(*topEntry[K, Detail]) int64) int64 {
	if len(t.entries) <= n {
		return 0
	}
	values := make([]int64, 0, len(t.entries))
	for _, e := range t.entries {
		values = append(values, value(e))
	}
	slices.Sort(values)
	return values[len(values)-n-1]
}

// costliest returns the entries to list, those with the most requests first. Once the table
// has overflowed, a key that was seen once is listed only for its weight.
func (t *topTable[K, Detail]) costliest() []*topEntry[K, Detail] {
	sorted := slices.SortedFunc(maps.Values(t.entries), func(a, b *topEntry[K, Detail]) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.key, b.key))
	})
	var list []*topEntry[K, Detail]
	isHeavy := t.heaviest(heavyRows)
	for i, e := range sorted {
		if i < topRows && (e.Requests > 1 || t.slack == 0) || isHeavy(e.Cost) {
			list = append(list, e)
		}
	}
	return list
}

// busiest returns the n names with the highest counts.
func busiest(counts map[string]int64, n int) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	return names[:min(n, len(names))]
}
