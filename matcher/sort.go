package matcher

import (
	"slices"
	"strings"
)

const (
	minRadixEntries = 24 // fewer do not repay the counting
	maxRadixDepth   = 64 // bounds the recursion
)

// sortByPrefix sorts entries whose prefixes agree in their first depth bytes.
// It is a radix sort, because comparing whole prefixes would take nearly half
// the time that a large file needs. spare is scratch space, or nil.
func sortByPrefix(entries, spare []*entry, depth int) {
	if len(entries) < minRadixEntries || depth == maxRadixDepth {
		slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.prefix, b.prefix) })
		return
	}
	// A prefix is escaped, so its bytes are ASCII, and 0 can stand for its end.
	bucket := func(e *entry) byte {
		if depth < len(e.prefix) {
			return e.prefix[depth]
		}
		return 0
	}
	var bounds [128 + 1]int // bucket b ends up from bounds[b] to bounds[b+1]
	for _, e := range entries {
		bounds[bucket(e)]++
	}
	for b := 1; b < len(bounds); b++ {
		bounds[b] += bounds[b-1]
	}
	spare = append(spare[:0], entries...)
	for _, e := range spare {
		b := bucket(e)
		bounds[b]--
		entries[bounds[b]] = e
	}
	for b := 1; b < len(bounds)-1; b++ {
		if same := entries[bounds[b]:bounds[b+1]]; len(same) > 1 {
			sortByPrefix(same, spare, depth+1)
		}
	}
}
