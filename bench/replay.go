package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	judge "github.com/caddyrobots/caddy-robots/internal/site"
)

// replaying returns a job that replays a log in the combined format, in which
// two requests in five are a crawler's.
func replaying(s site, lines int) job {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	var log []byte
	for i := range lines {
		header := browsers[random.IntN(len(browsers))]
		switch i % 5 {
		case 0:
			header = gptbot
		case 1:
			header = fmt.Sprintf("Site%dBot/1.0 (+https://bot.example/)", random.IntN(100))
		}
		log = fmt.Appendf(log, `203.0.113.%d - - [%s] "GET %s HTTP/1.1" 200 18342 "https://example.com/" "%s"`+"\n",
			random.IntN(256), start.Add(time.Duration(i)*time.Second).Format("02/Jan/2006:15:04:05 -0700"),
			s.urls[random.IntN(len(s.urls))], header)
	}
	engine := judge.NewFixed(policy.Default(), s.robots)
	return func() error {
		r := replay.New(engine, replay.Options{})
		if err := r.Read("bench.log", bytes.NewReader(log)); err != nil {
			return err
		}
		if sum := r.Summary(); sum.Requests != int64(lines) || sum.Refused == 0 {
			return fmt.Errorf("judged %d of %d requests, and refused %d", sum.Requests, lines, sum.Refused)
		}
		return nil
	}
}

func benchLogGrowth(s *suite) error {
	site := newSite(usualRules)
	return s.grow("Replaying a log, 50,000 to 500,000 lines", 1, replaying(site, 50_000), replaying(site, 500_000))
}
