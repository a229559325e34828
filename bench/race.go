package main

import (
	"fmt"
	"slices"
)

// A rival is a load, and the words for its row.
type rival struct {
	work string
	load *load
}

// race adds a row for each rival, with its request rate over the baseline's.
func (s *suite) race(beside string, baseline *load, rivals ...rival) error {
	loads := []*load{baseline}
	for _, r := range rivals {
		loads = append(loads, r.load)
	}
	for _, l := range loads {
		if err := l.check(s.ctx); err != nil {
			return err
		}
	}
	// Each side is measured once a round, and each goes first in turn.
	for round := range s.rounds {
		for i := range loads {
			if err := loads[(round+i)%len(loads)].measure(s.ctx); err != nil {
				return err
			}
		}
	}
	for _, r := range rivals {
		detail := fmt.Sprintf("%.0f vs %.0f requests/s", r.load.rate.median(), baseline.rate.median())
		if baseline.coding != "" {
			detail += fmt.Sprintf("; %.1f vs %.1f KB sent (%.2fx)", r.load.sent/1000, baseline.sent/1000, r.load.sent/baseline.sent)
		}
		ratio := r.load.rate.over(baseline.rate)
		s.speeds = append(s.speeds, fmt.Sprintf("| %s | %s | %.2fx (%.2f–%.2f) | %s |", r.work, beside, ratio.median(), ratio.quantile(0.25), ratio.quantile(0.75), detail))
	}
	return nil
}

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
