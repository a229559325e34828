package replay

import (
	"maps"
	"slices"
	"sort"
	"time"
)

// A Step is the length of a Timeline's periods.
type Step string

// The steps. A week starts on Monday.
const (
	Minute Step = "minute"
	Hour   Step = "hour"
	Day    Step = "day"
	Week   Step = "week"
	Month  Step = "month"
	Year   Step = "year"
)

const (
	maxPeriods = 120  // in a Timeline
	maxBuckets = 4096 // of a minute or an hour, before they are merged

	// Only dates from 1990 to 2099 count, which bounds the buckets of a day.
	earliest = 631152000
	latest   = 4102444800

	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

var steps = []Step{Minute, Hour, Day, Week, Month, Year}

// period returns the start of the period that holds t, and of the next one.
func (s Step) period(t time.Time) (start, next time.Time) {
	switch s {
	case Year:
		start = time.Date(t.Year(), 1, 1, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(1, 0, 0)
	case Month:
		start = time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 1, 0)
	}
	length := time.Duration(s.seconds()) * time.Second
	start = t.Truncate(length) // the zero Time is a Monday
	return start, start.Add(length)
}

// seconds returns the step's length, or its longest.
func (s Step) seconds() int64 {
	return [...]int64{minute, hour, day, 7 * day, 31 * day, 366 * day}[slices.Index(steps, s)]
}

// A timeline counts requests in buckets that widen as they grow many.
type timeline struct {
	width       int64             // in seconds
	buckets     map[int64]*Period // by Unix time of their start
	undated     Period
	first, last time.Time
}

// at returns the bucket in which to count a request.
func (l *timeline) at(t time.Time) *Period {
	unix := t.Unix()
	if unix < earliest || unix >= latest {
		return &l.undated
	}
	if l.first.IsZero() || t.Before(l.first) {
		l.first = t
	}
	if t.After(l.last) {
		l.last = t
	}
	for len(l.buckets) > maxBuckets && l.width < day {
		l.widen()
	}
	return l.bucket(unix)
}

func (l *timeline) bucket(unix int64) *Period {
	start := unix - unix%l.width
	b := l.buckets[start]
	if b == nil {
		b = new(Period)
		l.buckets[start] = b
	}
	return b
}

func (l *timeline) widen() {
	narrow := l.buckets
	l.width, l.buckets = min(l.width*60, day), map[int64]*Period{}
	for start, b := range narrow {
		l.bucket(start).add(b)
	}
}

func (p *Period) add(other *Period) {
	p.People += other.People
	p.Allowed += other.Allowed
	p.Refused += other.Refused
	p.TurnedAway += other.TurnedAway
}

// countOf returns the count to which a hit belongs.
func (p *Period) countOf(h *hit) *int64 {
	switch {
	case h.isRefused:
		return &p.Refused
	case h.wasTurnedAway:
		return &p.TurnedAway
	case h.isRobot:
		return &p.Allowed
	}
	return &p.People
}

// markSwarms moves the swarms' requests to a count of their own. Each hit stands for weight requests.
func (t Timeline) markSwarms(hits crowd, weight float64) {
	for n, h := range hits {
		next := sort.Search(len(t.Periods), func(i int) bool { return t.Periods[i].Start.Unix() > h.unix })
		if next == 0 || h.isRefused {
			continue
		}
		period := &t.Periods[next-1]
		moved := min(int64(float64(n+1)*weight)-int64(float64(n)*weight), *period.countOf(h))
		*period.countOf(h) -= moved
		period.Swarm += moved
	}
}

func (l *timeline) summary() Timeline {
	out := Timeline{Periods: []Period{}, Omitted: l.undated.Requests()}
	if len(l.buckets) == 0 {
		return out
	}
	starts, strays := l.withoutStrays(slices.Sorted(maps.Keys(l.buckets)))
	out.Omitted += strays

	span := starts[len(starts)-1] - starts[0]
	for _, out.Step = range steps {
		if length := out.Step.seconds(); length >= l.width && span/length < maxPeriods-2 {
			break
		}
	}
	next, _ := out.Step.period(time.Unix(starts[0], 0).UTC())
	for _, unix := range starts {
		for unix >= next.Unix() {
			out.Periods = append(out.Periods, Period{Start: next})
			_, next = out.Step.period(next)
		}
		out.Periods[len(out.Periods)-1].add(l.buckets[unix])
	}
	return out
}

// withoutStrays drops the buckets that a year of silence parts from the middle one, so that
// one line from a wrong clock does not squeeze a month into a single bar.
func (l *timeline) withoutStrays(starts []int64) (kept []int64, strays int64) {
	from, to := len(starts)/2, len(starts)/2+1
	for from > 0 && starts[from]-starts[from-1] < Year.seconds() {
		from--
	}
	for to < len(starts) && starts[to]-starts[to-1] < Year.seconds() {
		to++
	}
	for _, start := range slices.Concat(starts[:from], starts[to:]) {
		strays += l.buckets[start].Requests()
	}
	return starts[from:to], strays
}
