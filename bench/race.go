package main

import "fmt"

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
		s.report.speeds = append(s.report.speeds, speedRow{work: r.work, beside: beside, ratio: r.load.rate.over(baseline.rate), detail: detail})
	}
	return nil
}
