package gate

import (
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestOurOwnDelayIsNotHeldAgainstACrawler(t *testing.T) {
	const interval, requests = 100 * time.Millisecond, 12
	for gap, want := range map[time.Duration]int{interval: 0, 0: requests - burst} {
		now := time.Now()
		e := NewEngine(func() time.Time { return now }, Hooks{})
		t.Cleanup(func() { expect.NoError(t, e.Close()) })
		s, err := e.NewSite(Options{Policy: policy.Default()})
		expect.NoError(t, err)
		f, d := Facts{}, Decision{Decision: policy.Decision{Client: crawler.Client{Name: "FooBot"}}}
		d.Delay.Interval = interval
		// They are all released now, and the latest to arrive happens to go first.
		latest, throttled := now.Add(-interval*3/2), 0
		for i := range requests {
			if s.pace(t.Context(), &f, &d, latest.Add(-time.Duration(i)*gap)) > 0 {
				throttled++
			}
		}
		if next := s.pace(t.Context(), &f, &d, now); throttled != want || next > 0 {
			t.Errorf("of requests %v apart, %d were throttled, want %d; the next one must wait %v", gap, throttled, want, next)
		}
	}
}
