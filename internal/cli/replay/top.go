package replay

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// topSize is how many keys a topTable counts at once. Up to that many, its counts are exact.
	topSize = 10_000
	// topRows is how many of them a Summary lists.
	topRows = 100
)

// A topTable finds the keys with the most requests, in bounded memory. When it is
// full it forgets the less busy half. A key that comes back may then have had
// as many requests as the busiest that was forgotten, which is its slack. So a
// key with over 1 in topSize/2 of all requests is never lost. This is the
// Space-Saving algorithm of Metwally, Agrawal and El Abbadi, evicting in batches.
type topTable[K comparable, Detail any] struct {
	index   map[K]int32
	entries []topEntry[K, Detail]
	slack   int64 // the most requests that a forgotten key can have had
}

type topEntry[K comparable, Detail any] struct {
	key K
	Cost
	slack     int64
	described bool
	detail    Detail
}

func (e *topEntry[K, Detail]) most() int64 { return e.Requests + e.slack }

// add counts a request. It returns the key's Detail if the caller must now fill that in.
// Once the table has overflowed, most keys come only once, so a key gets no
// Detail, and is not listed, until its second request.
func (t *topTable[K, Detail]) add(key K, cost Cost) *Detail {
	i, known := t.index[key]
	if !known {
		if t.index == nil {
			t.index = map[K]int32{}
		}
		if len(t.entries) == topSize {
			t.forgetHalf()
		}
		i = int32(len(t.entries))
		t.index[key], t.entries = i, append(t.entries, topEntry[K, Detail]{key: key, slack: t.slack})
	}
	e := &t.entries[i]
	e.add(cost)
	if e.described || !known && t.slack > 0 {
		return nil
	}
	e.described = true
	return &e.detail
}

func (t *topTable[K, Detail]) forgetHalf() {
	counts := make([]int64, len(t.entries))
	for i := range t.entries {
		counts[i] = t.entries[i].most()
	}
	slices.Sort(counts)
	t.slack = counts[len(counts)/2]

	clear(t.index)
	t.entries = slices.DeleteFunc(t.entries, func(e topEntry[K, Detail]) bool { return e.most() <= t.slack })
	for i := range t.entries {
		t.index[t.entries[i].key] = int32(i)
	}
}

// busiest returns the topRows entries with the most requests. Ties go by bytes, and then by compare.
func (t *topTable[K, Detail]) busiest(compare func(a, b *topEntry[K, Detail]) int) []*topEntry[K, Detail] {
	var list []*topEntry[K, Detail]
	for i := range t.entries {
		if t.entries[i].described {
			list = append(list, &t.entries[i])
		}
	}
	slices.SortFunc(list, func(a, b *topEntry[K, Detail]) int {
		if order := cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(b.Bytes, a.Bytes)); order != 0 {
			return order
		}
		return compare(a, b)
	})
	return list[:min(len(list), topRows)]
}

// snippet copies the start of a text from a log: one byte more than an excerpt shows.
func snippet(text string) string { return strings.Clone(text[:min(len(text), maxExcerpt+1)]) }
