package main

import (
	"slices"
)

// A series holds one value for each round.
type series []float64

// over divides round by round, which cancels a slow spell that both sides met.
func (s series) over(other series) series {
	ratios := make(series, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios
}

func (s series) median() float64 { return s.quantile(0.5) }

func (s series) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	at := q * float64(len(s)-1)
	below := int(at)
	above := min(below+1, len(s)-1)
	return sorted[below] + (sorted[above]-sorted[below])*(at-float64(below))
}
