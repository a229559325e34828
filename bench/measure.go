package main

import (
	"runtime"
	"slices"
	"time"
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

// interleave measures each side once a round, and lets each go first in turn.
func (s *suite) interleave(sides int, measure func(side int) error) error {
	for round := range s.rounds {
		for i := range sides {
			if err := s.ctx.Err(); err != nil {
				return err
			}
			if err := measure((round + i) % sides); err != nil {
				return err
			}
		}
	}
	return nil
}

// A job is work in this process. It fails if its outcome is wrong.
type job func() error

// time returns the seconds that one call of each job takes.
func (s *suite) time(jobs ...job) ([]series, error) {
	seconds := make([]series, len(jobs))
	err := s.interleave(len(jobs), func(side int) error {
		runtime.GC() // so that no side pays for another's garbage
		start, calls := time.Now(), 0
		for ; calls == 0 || time.Since(start) < s.slice; calls++ {
			if err := jobs[side](); err != nil {
				return err
			}
		}
		seconds[side] = append(seconds[side], time.Since(start).Seconds()/float64(calls))
		return nil
	})
	return seconds, err
}

// A contest is the same work done by us and by a peer.
type contest struct {
	work, beside string
	ours, peer   job
	items        int // how many headers, URLs or pages one call handles
	note         string
}

// compare adds a row that says how many times faster we are.
func (s *suite) compare(c contest) error {
	seconds, err := s.time(c.ours, c.peer)
	if err != nil {
		return err
	}
	s.report.speeds = append(s.report.speeds, speedRow{
		work: c.work, beside: c.beside, ratio: seconds[1].over(seconds[0]),
		detail: each(seconds[0], c.items) + " vs " + each(seconds[1], c.items) + c.note,
	})
	return nil
}

// grow adds a row that says how many times longer the larger job takes.
func (s *suite) grow(work string, items int, usual, tenfold job) error {
	seconds, err := s.time(usual, tenfold)
	if err != nil {
		return err
	}
	s.report.growth = append(s.report.growth, growthRow{
		work: work, ratio: seconds[1].over(seconds[0]),
		usual: each(seconds[0], items), tenfold: each(seconds[1], items),
	})
	return nil
}
