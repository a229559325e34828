package site

import (
	"context"
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/identity"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// burst is how many requests a crawler may make at once under a Crawl-delay.
const burst = 3

// pace spends one request of a crawler's budget, and throttles it if it is early. The commands have no store, and throttle nobody.
func (s *Site) pace(ctx context.Context, req *request.Facts, who *identity.Identity, d *policy.Decision) {
	interval := d.Delay.Interval
	if interval == 0 || s.opts.Store == nil {
		return
	}
	key := "delay:" + req.Host.Hostname() + ":" + who.Key(req)
	// Requests that waited for our fetch, or for DNS, are released together. The burst
	// absorbs a wait of under one interval. One that we held for longer spends a budget
	// of the interval in which it arrived, so that our delay is not held against it.
	if time.Since(req.Arrived) >= interval {
		key += "@" + strconv.FormatInt(req.Arrived.UnixNano()/int64(interval), 10)
	}
	if early := s.opts.Store.Take(ctx, key, interval, burst); early > 0 {
		d.Cause, d.RetryAfter = policy.TooFast, early
	}
}
