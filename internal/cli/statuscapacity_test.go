package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
)

func TestWhichClassesAreProblems(t *testing.T) {
	now := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for name, tt := range map[string]struct {
		visitor, kind string
		crowded       bool
		turnedAway    time.Duration // how long ago, if ever
		want          string
	}{
		"a quiet day":                    {"regular", "page", false, 0, ""},
		"a crowded class":                {"new", "crawler", true, time.Second, "come faster than they are served"},
		"a swarm that has gone":          {"new", "crawler", false, time.Minute, ""},
		"a regular, within the hour":     {"regular", "page", false, 59 * time.Minute, `turned away, last 59m ago (0 since the start); if the application`},
		"a regular, over an hour ago":    {"regular", "page", false, 61 * time.Minute, ""},
		"a search engine that is unsure": {"new", "search", false, time.Minute, `"verify" lets the real ones past`},
	} {
		class := capacity.ClassStatus{ClassName: capacity.ClassName{Visitor: tt.visitor, Kind: tt.kind}, Crowded: tt.crowded}
		if tt.turnedAway > 0 {
			class.LastTurnedAway = now.Add(-tt.turnedAway)
		}
		got := statusResult{now: now}.capacityProblems(capacity.OriginStatus{Classes: []capacity.ClassStatus{class}})
		if len(got) != min(len(tt.want), 1) || !strings.Contains(strings.Join(got, ""), tt.want) {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestEachLineHasItsRemedy(t *testing.T) {
	line := func(visitor, kind string, places, seconds float64) capacity.LineStatus {
		return capacity.LineStatus{ClassName: capacity.ClassName{Visitor: visitor, Kind: kind}, Share: 0.5, Places: places, Seconds: seconds}
	}
	for want, l := range map[string]capacity.LineStatus{
		`"exempt" its path`:         line("regular", "part", 2, 25),
		`"block" it`:                line("new", "crawler", 2, 0.2),
		`"verify"`:                  line("new", "search", 2, 0.2),
		`"treat_as_crawler"`:        line("returning", "program", 2, 0.2),
		`if it is a swarm`:          line("new", "page", 2, 0.2),
		`none is needed for a visi`: line("regular", "page", 2, 0.2),
		`none is needed`:            line("new", "crawler", 0.01, 0.2),
	} {
		if got := remedyFor(l); !strings.Contains(got, want) {
			t.Errorf("%+v: got %s, want %s", l, got, want)
		}
	}
}
