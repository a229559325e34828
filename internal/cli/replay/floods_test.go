package replay_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	uptimeRobot = "Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)"

	served     = "allow unbound"
	asked      = "challenge busy"
	turnedAway = "throttle busy"
)

// A wave is n requests in Caddy's log, which arrive a second apart and take the origin 0.25 s if they reach it.
type wave struct {
	n, from                 int // from is the second after noon
	agent, visitor, outcome string
	waited                  float64
}

func logOf(waves ...wave) string {
	type entry struct {
		end  float64
		text string
	}
	var entries []entry
	for _, w := range waves {
		action, cause, _ := strings.Cut(w.outcome, " ")
		took := w.waited + 0.25
		for i := range w.n {
			end := float64(noon.Unix()) + float64(w.from+i) + took
			entries = append(entries, entry{end, fmt.Sprintf(
				`{"logger":"http.log.access","ts":%.3f,"request":{"client_ip":"192.0.2.7","method":"GET","uri":"/diff?to=%d","headers":{"User-Agent":[%q]}},`+
					`"duration":%g,"size":100,"robots":{"action":%q,"cause":%q,"visitor":%q,"waited":%g}}`+"\n", end, i, w.agent, took, action, cause, w.visitor, w.waited)})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return int(1000 * (a.end - b.end)) })
	var log strings.Builder
	for _, e := range entries {
		log.WriteString(e.text)
	}
	return log.String()
}

func describeParties(f replay.Flood) (rows []string) {
	for _, p := range f.Parties {
		rows = append(rows, fmt.Sprintf("%s: %d, %d waited, %d asked, %d turned away, %gs", p.Who, p.Requests, p.Waited, p.Asked, p.TurnedAway, p.LongestWait.Seconds()))
	}
	return rows
}

func TestAFloodThatHurtNobody(t *testing.T) {
	s := run(t, logOf(
		wave{20, -600, firefox, "regular", served, 0},
		wave{300, 0, android, "new", asked, 2}, wave{100, 10, android, "new", served, 1.5},
		wave{30, 20, firefox, "regular", served, 0}, wave{2, 60, firefox, "regular", served, 0.5},
		wave{1, 100, iPhone, "new", "allow pressed", 0}, wave{4, 110, iPhone, "returning", served, 0.25},
		wave{40, 30, googlebot, "regular", served, 0}, wave{5, 30, uptimeRobot, "returning", served, 0},
		wave{20, 320, firefox, "regular", served, 0},
	))
	if len(s.Floods) != 1 {
		t.Fatalf("got %+v", s.Floods)
	}
	f := s.Floods[0]
	if want := []string{
		"regulars: 32, 2 waited, 0 asked, 0 turned away, 0.5s",
		"newcomers who pressed: 5, 4 waited, 1 asked, 0 turned away, 0.25s",
		"search engines: 40, 0 waited, 0 asked, 0 turned away, 0s",
		"monitors: 5, 0 waited, 0 asked, 0 turned away, 0s",
		"new browsers: 400, 400 waited, 300 asked, 0 turned away, 2s",
	}; !slices.Equal(describeParties(f), want) {
		t.Errorf("got\n%s", strings.Join(describeParties(f), "\n"))
	}
	f.Parties = nil
	if want := (replay.Flood{
		Began: noon, Ended: noon.Add(301 * time.Second), Who: "new browsers", Requests: 400, Stopped: 300, Family: "/diff?to=*", Header: android, Advice: []string{},
	}); !reflect.DeepEqual(f, want) {
		t.Errorf("got  %+v\nwant %+v", f, want)
	}
}

func TestWhoWasHurtAndWhatToDo(t *testing.T) {
	scrapers := wave{100, 0, android, "new", asked, 2}
	for name, tt := range map[string]struct {
		waves        []wave
		hurt, advice string
	}{
		"a search engine was turned away": {[]wave{scrapers, {3, 10, googlebot, "new", turnedAway, 10}}, "search engines", `raise "capacity"`},
		"a regular was asked":             {[]wave{scrapers, {1, 10, firefox, "regular", asked, 2}}, "regulars", `raise "capacity"`},
		"a regular waited long":           {[]wave{scrapers, {1, 10, firefox, "regular", served, 8}}, "regulars", `raise "capacity"`},
		"a monitor was turned away":       {[]wave{scrapers, {1, 10, uptimeRobot, "new", turnedAway, 0}}, "monitors", `"exempt"`},
		"a press did not help": {
			[]wave{scrapers, {1, 10, iPhone, "new", "allow pressed", 0}, {1, 12, iPhone, "returning", turnedAway, 30}}, "newcomers who pressed", `raise "capacity"`,
		},
		"the flood had a search engine's name": {[]wave{{100, 0, googlebot, "new", turnedAway, 0}}, "search engines", `"verify"`},
		"new browsers had no button":           {[]wave{{100, 0, android, "new", turnedAway, 10}}, "", `Add "challenge"`},
		"an AI crawler was turned away":        {[]wave{scrapers, {50, 10, gptbot, "regular", turnedAway, 10}}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := run(t, logOf(tt.waves...))
			if len(s.Floods) != 1 {
				t.Fatalf("got %+v", s.Floods)
			}
			f, hurt := s.Floods[0], ""
			for _, p := range f.Parties {
				if p.Hurt {
					hurt += p.Who
				}
			}
			if advice := strings.Join(f.Advice, " "); hurt != tt.hurt || f.Hurt != (hurt != "") || !strings.Contains(advice, tt.advice) || tt.advice == "" && advice != "" {
				t.Errorf("%q were hurt, and the advice is %q", hurt, advice)
			}
		})
	}
}

func TestWhatMakesAFlood(t *testing.T) {
	burst := func(from int) string { return logOf(wave{20, from, android, "new", asked, 2}) }
	for name, tt := range map[string]struct {
		logs []string
		want []int64 // each flood's requests
	}{
		"short waits make none":               {[]string{logOf(wave{500, 0, firefox, "new", served, 0.5})}, nil},
		"nor does a person who gives up":      {[]string{strings.ReplaceAll(logOf(wave{1, 0, firefox, "new", turnedAway, 3}), `"visitor"`, `"gave_up":true,"visitor"`)}, nil},
		"one who is turned away makes one":    {[]string{logOf(wave{1, 0, googlebot, "new", turnedAway, 10})}, []int64{1}},
		"so do many long waits":               {[]string{logOf(wave{10, 0, firefox, "new", served, 1.5})}, []int64{10}},
		"so does a prefetch with no place":    {[]string{logOf(wave{1, 0, firefox, "new", "decline prefetch", 2})}, []int64{1}},
		"nor does the challenge alone":        {[]string{logOf(wave{500, 0, firefox, "", "challenge challenged", 0})}, nil},
		"nor does observe mode":               {[]string{strings.ReplaceAll(burst(0), `"visitor"`, `"observed":true,"visitor"`)}, nil},
		"a lull does not end one":             {[]string{burst(0) + burst(60)}, []int64{40}},
		"a minute of calm does":               {[]string{burst(0) + burst(100)}, []int64{20, 20}},
		"rotated logs may come in any order":  {[]string{burst(120), burst(0), burst(60)}, []int64{60}},
		"a log with no visitor field will do": {[]string{logOf(wave{20, 0, android, "", asked, 0})}, []int64{20}},
	} {
		var got []int64
		for _, f := range run(t, tt.logs...).Floods {
			got = append(got, f.Requests)
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s: got floods of %v", name, got)
		}
	}
}

func TestTheSmallestFloodsAreForgotten(t *testing.T) {
	waves := []wave{{50, 0, android, "new", asked, 0}}
	for i := range 120 {
		waves = append(waves, wave{10, 1000 + 100*i, android, "new", asked, 0})
	}
	if s := run(t, logOf(waves...)); len(s.Floods) != 100 || s.Floods[0].Requests != 50 || !strings.Contains(strings.Join(s.Warnings, ""), "21 small ones") {
		t.Errorf("got %d floods, and %q", len(s.Floods), s.Warnings)
	}
}

func TestAClientsCountsShowWhatCapacityDid(t *testing.T) {
	s := summarise(t, newReplay(policy.Default(), ""), logOf(wave{34, 0, googlebot, "new", turnedAway, 10}, wave{6, 0, googlebot, "new", served, 0}))
	want := replay.Counts{Cost: replay.Cost{Requests: 40, Bytes: 4000, ServerTime: 10e6}, TurnedAway: 34, Waited: 34, WaitTime: 340e6}
	if period := s.Timeline.Periods[0]; s.Clients[0].Counts != want || s.Counts != want || period.Allowed != 6 || period.TurnedAway != 34 {
		t.Errorf("got %+v, drawn as %+v", s.Clients[0].Counts, period)
	}
}
