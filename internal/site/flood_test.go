package site

import (
	"flag"
	"net/http"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/floodtest"
)

var seeds = flag.Uint64("seeds", 1, "how many ways to shift the visits of each flood and quiet day")

// play runs one of the benchmark's cases, and reports each promise that the site has broken.
func play(t *testing.T, c floodtest.Case, options ...option) {
	w, origin := newWorld(t, ""), floodtest.NewOrigin()
	w.handle(origin.ServeHTTP)
	s := w.site(append(options, withCapacity(floodtest.Workers))...)
	server := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { s.run(rw, r) })
	result, err := floodtest.Run(t.Context(), c, "http://"+shop, floodtest.InProcess{Handler: server}, origin)
	expect.NoError(t, err)
	for _, line := range result.Shortfalls() {
		t.Errorf("seed %d: %s", c.Seed, line)
	}
}

func TestFloodsAndQuietDays(t *testing.T) {
	for _, c := range floodtest.Cases() {
		for c.Seed = range *seeds {
			run(t, c.Name, func(t *testing.T) { play(t, c, withChallenge()) })
		}
	}
}

func TestAQuietDayIsQuietWithoutTheChallengeToo(t *testing.T) {
	for _, c := range floodtest.QuietDays() {
		// That case's origin never answers those who waited out its hang, and only the button gets a newcomer past them.
		if !strings.Contains(c.Name, "hung") {
			run(t, c.Name, func(t *testing.T) { play(t, c) })
		}
	}
}
