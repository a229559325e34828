package floodtest

import (
	"fmt"
	"sync"
	"time"
)

// A reach is what a crowd is promised, besides every page that it asks for. A time of 0 sets no limit.
type reach struct {
	held, took time.Duration
	mayBeAsked bool
}

// A Result is how a case went.
type Result struct {
	Tallies []*Tally
	Peak    int // the most requests that the origin had at once
}

// A Tally is how one visitor, or one crowd of people, fared.
type Tally struct {
	Name                      string
	Visits, Lost, Asked, Late int
	Held                      time.Duration // the most by which a request took longer than on an idle site

	reach reach
	mu    sync.Mutex
	fault string // about the first visit that fell short
}

func (t *Tally) add(at time.Duration, v visit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Visits++
	t.Held = max(t.Held, v.held)
	var fault string
	switch r := t.reach; {
	case v.err != nil:
		t.Lost++
		fault = v.err.Error()
	case v.asked && !r.mayBeAsked:
		t.Asked++
		fault = "it was asked"
	case r.held > 0 && v.held > r.held, r.took > 0 && v.took > r.took:
		t.Late++
		fault = fmt.Sprintf("it took %.2f s, and a request was held for %.2f s", v.took.Seconds(), v.held.Seconds())
	}
	if t.fault == "" && fault != "" {
		t.fault = fmt.Sprintf("At %s, %s", at, fault)
	}
}

// Shortfalls has a line for each visitor who got less than was promised. Its times count from the trouble's start.
func (r Result) Shortfalls() (lines []string) {
	for _, t := range r.Tallies {
		if t.fault != "" {
			lines = append(lines, fmt.Sprintf("%s: of %d visits, %d lost, %d wrongly asked and %d late. %s", t.Name, t.Visits, t.Lost, t.Asked, t.Late, t.fault))
		}
	}
	return lines
}
