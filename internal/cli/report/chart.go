package report

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// The chart's own units. The page stretches it to any size, so its labels are
// HTML, which stays legible on a phone.
const (
	slotWidth   = 10
	chartHeight = 1000
	leastHeight = 10 // so that a single refusal shows
)

// A chart is a stacked bar for each period.
type chart struct {
	Label         string // for those who cannot see it
	Width, Height int
	Scale         []string // from the top
	Dates         []string
	Bars          []bar
}

type bar struct {
	X        int
	Title    string
	Segments []segment
}

type segment struct {
	Class     string
	Y, Height int64
}

// A series is one colour of a chart.
type series struct {
	class string
	value func(replay.Period) int64
}

var (
	refusedSeries    = series{"refused", func(p replay.Period) int64 { return p.Refused }}
	turnedAwaySeries = series{"away", func(p replay.Period) int64 { return p.TurnedAway }}
	swarmSeries      = series{"scrapers", func(p replay.Period) int64 { return p.Swarm }}
	allowedSeries    = series{"allowed", func(p replay.Period) int64 { return p.Allowed }}
	peopleSeries     = series{"people", func(p replay.Period) int64 { return p.People }}
)

// newChart stacks the series from the bottom. It returns nil if all are zero.
func newChart(label string, t replay.Timeline, stack ...series) *chart {
	var peak int64
	for _, p := range t.Periods {
		var sum int64
		for _, s := range stack {
			sum += s.value(p)
		}
		peak = max(peak, sum)
	}
	if peak == 0 {
		return nil
	}
	scale := roundUp(peak)
	c := &chart{
		Label:  label,
		Width:  len(t.Periods) * slotWidth,
		Height: chartHeight,
		Scale:  []string{humanize.Comma(scale), humanize.Comma(scale / 2), "0"},
		Dates:  dateLabels(t),
	}
	for i, p := range t.Periods {
		b := bar{
			X:     i * slotWidth,
			Title: fmt.Sprintf("%s: %s of %s refused", periodName(t.Step, p.Start), humanize.Comma(p.Refused), replay.Amount(p.Requests(), "request")),
		}
		y := int64(chartHeight)
		for _, s := range stack {
			if n := s.value(p); n > 0 {
				height := max(n*chartHeight/scale, leastHeight)
				y -= height
				b.Segments = append(b.Segments, segment{s.class, y, height})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

// roundUp returns a round number, at least n, whose half is round too.
func roundUp(n int64) int64 {
	for unit := int64(1); ; unit *= 10 {
		for _, half := range []int64{1, 2, 3, 4, 5, 6, 8} {
			if 2*half*unit >= n {
				return 2 * half * unit
			}
		}
	}
}

// dateLabels names the first, middle and last periods.
func dateLabels(t replay.Timeline) []string {
	name := func(i int) string { return periodName(t.Step, t.Periods[i].Start) }
	switch n := len(t.Periods); {
	case n == 1:
		return []string{name(0)}
	case n%2 == 0 && n < 12: // no bar is near enough to the middle
		return []string{name(0), name(n - 1)}
	default:
		return []string{name(0), name(n / 2), name(n - 1)}
	}
}
