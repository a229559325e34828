package replay_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

const day = 24 * time.Hour

// every returns n requests, the first at noon.
func every(gap time.Duration, n int) string {
	var log strings.Builder
	for i := range n {
		log.WriteString(getAt(noon.Add(time.Duration(i)*gap), gptbot, "/"))
	}
	return log.String()
}

func TestTimelineStep(t *testing.T) {
	inYear := func(year int) string { return getAt(noon.AddDate(year-noon.Year(), 0, 0), gptbot, "/") }
	tests := []struct {
		name, log string
		step      replay.Step
		first     string
		periods   int
		omitted   int64
	}{
		{"one request", every(0, 1), replay.Minute, "2026-09-09 12:00:00", 1, 0},
		{"two days go by hour", every(time.Hour, 48), replay.Hour, "2026-09-09 12:00:00", 48, 0},
		{"merged minutes lose nothing", every(time.Minute, 6000), replay.Hour, "2026-09-09 12:00:00", 100, 0},
		{"a month goes by day", every(day, 30), replay.Day, "2026-09-09 00:00:00", 30, 0},
		{"a year goes by week, from Monday", every(time.Hour, 52*7*24), replay.Week, "2026-09-07 00:00:00", 53, 0},
		{"five years go by month", every(day, 5*365), replay.Month, "2026-09-01 00:00:00", 61, 0},
		{"decades go by year", every(30*day, 365), replay.Year, "2026-01-01 00:00:00", 31, 0},
		{"a wrong clock does not squeeze the rest", inYear(2001) + every(day, 30) + inYear(2077), replay.Day, "2026-09-09 00:00:00", 30, 2},
		{"impossible years are left out", inYear(1) + inYear(1970) + every(0, 1) + inYear(9999), replay.Minute, "2026-09-09 12:00:00", 1, 3},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := run(t, tt.log)
			got := s.Timeline
			first := got.Periods[0].Start.Format(time.DateTime)
			if got.Step != tt.step || first != tt.first || len(got.Periods) != tt.periods || got.Omitted != tt.omitted {
				t.Errorf("got %d by %s from %s, and %d omitted", len(got.Periods), got.Step, first, got.Omitted)
			}
			sum := got.Omitted
			for _, p := range got.Periods {
				sum += p.Requests()
			}
			if sum != s.Requests {
				t.Errorf("the periods hold %d of %d requests", sum, s.Requests)
			}
		})
	}
}

func TestTimelineIsInUTCAndHasNoGaps(t *testing.T) {
	later := noon.Add(2 * time.Minute).In(time.FixedZone("", 2*60*60))
	s := run(t, getAt(later, gptbot, "/")+get(firefox, "/")+get(firefox, "/")+get(googlebot, "/"))
	want := []replay.Period{
		{Start: noon, People: 2, Allowed: 1},
		{Start: noon.Add(time.Minute)},
		{Start: later.UTC(), Refused: 1},
	}
	if !slices.Equal(s.Timeline.Periods, want) || !s.From.Equal(noon) || !s.To.Equal(later) {
		t.Errorf("got %v, from %v to %v", s.Timeline.Periods, s.From, s.To)
	}
}

func TestASwarmIsNotDrawnAsPeople(t *testing.T) {
	for _, times := range []int{1, 12} { // the longer log is sampled
		s := run(t, generate(traffic{}, times, people(200, articles), swarm(3000, diffs, chromes(2), wednesday)).String())
		var scrapers, all, early int64
		for _, p := range s.Timeline.Periods {
			scrapers, all = scrapers+p.Swarm, all+p.Requests()
			if p.Start.Before(noon.Add(2 * day)) {
				early += p.Swarm
			}
		}
		if want := s.Swarms[0].Requests; scrapers > want || scrapers < want*99/100 || all != s.Requests || early > 0 {
			t.Errorf("it draws %d of the swarm's %d requests, %d before it began, and %d of all %d", scrapers, want, early, all, s.Requests)
		}
	}
}
