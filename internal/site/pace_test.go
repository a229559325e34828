package site

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestOurOwnDelayIsNotHeldAgainstACrawler(t *testing.T) {
	const interval, requests = 100 * time.Millisecond, 12
	for gap, want := range map[time.Duration]int{interval: 0, 0: requests - burst} {
		synctest.Test(t, func(t *testing.T) {
			s := newWorld(t, "").site()
			isThrottled := func(arrived time.Time) bool {
				who, d := identity.Identity{Client: crawler.Client{Name: "FooBot"}}, policy.Decision{Delay: matcher.Delay{Interval: interval}}
				s.pace(t.Context(), &request.Facts{Arrived: arrived}, &who, &d)
				return d.Cause == policy.TooFast
			}
			// They are all released now, and the latest to arrive happens to go first.
			latest, throttled := time.Now().Add(-interval*3/2), 0
			for i := range requests {
				if isThrottled(latest.Add(-time.Duration(i) * gap)) {
					throttled++
				}
			}
			if throttled != want || isThrottled(time.Now()) {
				t.Errorf("of requests %v apart, %d were throttled, want %d; or the next one was", gap, throttled, want)
			}
		})
	}
}
