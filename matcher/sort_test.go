package matcher

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSortByPrefix(t *testing.T) {
	for name, stem := range map[string]string{
		"short prefixes":                   "/",
		"a stem as long as the radix goes": "/" + strings.Repeat("x", maxRadixDepth-3),
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			pieces := []string{"a", "/", "!", "~", "\x00", "\x7f", "\xff", "*"}
			var entries []*entry
			var want, got []string
			for range 5000 {
				text := stem
				for range random.IntN(7) {
					text += pieces[random.IntN(len(pieces))]
				}
				p, _ := NewPattern(text, false)
				entries, want = append(entries, &entry{Pattern: p}), append(want, p.prefix)
			}
			sortByPrefix(entries, nil, 0)
			for _, e := range entries {
				got = append(got, e.prefix)
			}
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Error("the order differs from that of slices.Sort")
			}
		})
	}
}
