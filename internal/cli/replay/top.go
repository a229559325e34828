package replay

import (
	"cmp"
	"slices"
)

const (
	// topSize is how many addresses or URLs are counted at once. Up to that many, the counts are exact.
	topSize = 10_000
	// A Summary lists the topRows with the most requests, and the heavyRows with the most of each other cost.
	topRows   = 100
	heavyRows = 20
)

// weights are the costs besides requests for which a key is kept and listed.
var weights = []func(Cost) int64{
	func(c Cost) int64 { return c.Bytes },
	func(c Cost) int64 { return int64(c.ServerTime) },
}

// A topTable finds the costliest keys, in bounded memory. When it is full it forgets
// the less busy half, except for the heaviest. A key that comes back may then have had
// as many requests as the busiest that was forgotten, which is its slack. So a
// key with over 1 in size/2 of all requests is never lost. This is the
// Space-Saving algorithm of Metwally, Agrawal and El Abbadi, evicting in batches.
type topTable[K cmp.Ordered, Detail any] struct {
	size    int
	index   map[K]int32
	entries []topEntry[K, Detail]
	slack   int64 // the most requests that a forgotten key can have had
}

type topEntry[K cmp.Ordered, Detail any] struct {
	key K
	Cost
	slack  int64
	detail Detail
}

func newTopTable[K cmp.Ordered, Detail any](size int) topTable[K, Detail] {
	return topTable[K, Detail]{size: size, index: map[K]int32{}}
}

// add counts a request, and returns its key's Detail, which is blank if the key is new to the table.
func (t *topTable[K, Detail]) add(key K, cost Cost) (detail *Detail, isNew bool) {
	i, known := t.index[key]
	if !known {
		if len(t.entries) == t.size {
			t.forgetHalf()
		}
		i = int32(len(t.entries))
		t.index[key], t.entries = i, append(t.entries, topEntry[K, Detail]{key: key, slack: t.slack})
	}
	t.entries[i].add(cost)
	return &t.entries[i].detail, !known
}

func (t *topTable[K, Detail]) forgetHalf() {
	counts := make([]int64, len(t.entries))
	for i, e := range t.entries {
		counts[i] = e.Requests + e.slack
	}
	slices.Sort(counts)
	t.slack = counts[len(counts)/2]

	isHeavy := t.heaviest(t.size / 10)
	t.entries = slices.DeleteFunc(t.entries, func(e topEntry[K, Detail]) bool { return e.Requests+e.slack <= t.slack && !isHeavy(e.Cost) })
	clear(t.index)
	for i := range t.entries {
		t.index[t.entries[i].key] = int32(i)
	}
}

// heaviest returns a test for the costs that are among the n greatest by some weight.
// Those that tie for the last place are not.
func (t *topTable[K, Detail]) heaviest(n int) func(Cost) bool {
	floors, values := make([]int64, len(weights)), make([]int64, len(t.entries))
	for w, weight := range weights {
		for i := range t.entries {
			values[i] = weight(t.entries[i].Cost)
		}
		if slices.Sort(values); len(values) > n {
			floors[w] = values[len(values)-n-1]
		}
	}
	return func(c Cost) bool { return weights[0](c) > floors[0] || weights[1](c) > floors[1] }
}

// costliest returns the entries to list, those with the most requests first. Once the table
// has overflowed, a key that was seen once is listed only for its weight.
func (t *topTable[K, Detail]) costliest() []topEntry[K, Detail] {
	sorted := slices.SortedFunc(slices.Values(t.entries), func(a, b topEntry[K, Detail]) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.key, b.key))
	})
	var list []topEntry[K, Detail]
	isHeavy := t.heaviest(heavyRows)
	for i, e := range sorted {
		if i < topRows && (e.Requests > 1 || t.slack == 0) || isHeavy(e.Cost) {
			list = append(list, e)
		}
	}
	return list
}
