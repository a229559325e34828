package replay

import (
	"cmp"
	"slices"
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
	described bool // its detail is its own
	detail    Detail
}

func (e *topEntry[K, Detail]) most() int64 { return e.Requests + e.slack }

// add counts a request, and returns its key's Detail. If blank is true, the caller
// must fill that in: it still holds a forgotten key's, whose buffers can be used again.
// Once the table has overflowed, most keys come only once, so a key gets no
// Detail, and is not listed, until its second request.
func (t *topTable[K, Detail]) add(key K, cost Cost) (detail *Detail, blank bool) {
	if i, ok := t.index[key]; ok {
		e := &t.entries[i]
		e.add(cost)
		blank, e.described = !e.described, true
		return &e.detail, blank
	}
	if t.index == nil {
		t.index = map[K]int32{}
	}
	if len(t.entries) == topSize {
		t.forgetHalf()
	}
	n := len(t.entries)
	t.index[key], t.entries = int32(n), slices.Grow(t.entries, 1)[:n+1]
	e := &t.entries[n]
	e.key, e.Cost, e.slack, e.described = key, cost, t.slack, t.slack == 0
	if !e.described {
		return nil, false
	}
	return &e.detail, true
}

func (t *topTable[K, Detail]) forgetHalf() {
	counts := make([]int64, len(t.entries))
	for i := range t.entries {
		counts[i] = t.entries[i].most()
	}
	slices.Sort(counts)
	t.slack = counts[len(counts)/2]

	clear(t.index)
	kept := 0
	for i := range t.entries {
		if t.entries[i].most() > t.slack {
			t.entries[kept], t.entries[i] = t.entries[i], t.entries[kept]
			t.index[t.entries[kept].key] = int32(kept)
			kept++
		}
	}
	t.entries = t.entries[:kept]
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

// A snippet is the start of a text from a log: one byte more than an excerpt shows.
type snippet []byte

func (s *snippet) set(text string) { *s = append((*s)[:0], text[:min(len(text), maxExcerpt+1)]...) }
