package rules

import (
	"context"
	"maps"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// fetcher returns the way to get the rules that the site holds a host to.
func (f *Finder) fetcher(req *request.Facts, h *host) source.Fetcher {
	if f.local != nil {
		return f.localFetcher()
	}
	return f.originFetcher(req, h)
}

func (f *Finder) localFetcher() source.Fetcher {
	return source.Fetcher{
		Schedule: f.schedule,
		Fetch:    func(context.Context, *source.Copy) source.Answer { return f.settings.Local.answer() },
		Done:     func(previous, next *source.Copy) { f.report(f.local, "", previous, next) },
	}
}

func (f *Finder) originFetcher(req *request.Facts, h *host) source.Fetcher {
	origin := req.Route.Origin(req.Host.Clone())
	return source.Fetcher{
		Schedule: f.schedule, HealthChecks: origin.HealthChecks,
		Fetch: func(ctx context.Context, previous *source.Copy) source.Answer { return f.fetch(ctx, origin, previous) },
		Done: func(previous, next *source.Copy) {
			if f.local == nil { // a site with rules of its own has nothing to say of the origin's
				f.report(&h.origin, h.key.Site(), previous, next)
			}
			f.cache.hosts.reweigh(h, time.Now())
		},
	}
}

// fetch asks the origin for a host's file, unless that could do harm.
func (f *Finder) fetch(ctx context.Context, origin source.Origin, previous *source.Copy) source.Answer {
	c := f.cache
	if c.failing.mustRest(origin.HealthChecks, previous, time.Now()) {
		c.reached(logging.LimitRest)
		return source.Answer{Skipped: true, Problem: "another host's /robots.txt has just failed, so the origin is left alone for now"}
	}
	answer := c.queue.Run(ctx, previous, func(ctx context.Context) source.Answer {
		own := new(OwnFetch)
		answer := origin.Fetch(withOwnFetch(ctx, own))
		answer.Publisher = own.publisher
		return answer
	})
	if answer.Skipped {
		c.reached(logging.LimitFetches)
	}
	if answer.Harmful {
		c.failing.add(origin.HealthChecks, time.Now())
		f.logFor(origin.Key.Site()).Warn(
			"a failed fetch of robots.txt can count in reverse_proxy's passive health checks, so the next one waits ten minutes or more; "+
				`give /robots.txt a separate reverse_proxy without health checks, or give the rules with the "file" option`,
			zap.Int("status", answer.Reply.Status))
	}
	return answer
}

// report counts a fetch, logs what changed, and reviews the new copy.
func (f *Finder) report(r *heldFile, host string, previous, next *source.Copy) {
	f.cache.fetched(next.Result)
	log := f.logFor(host)
	logOutcome(log, previous, next)
	if next.Result != source.Failed {
		reviewer := publish.Reviewer{Policy: f.policy, Schedule: f.schedule, Log: log}
		view := f.viewOf(next)
		r.review.Store(reviewer.Review(r.lastReview(), next, view.draft, view.file))
	}
}

// logOutcome reports a problem when it begins and when it ends.
func logOutcome(log *zap.Logger, previous, next *source.Copy) {
	problem := zap.String("error", next.Problem)
	switch {
	case next.Problem == previous.Problem:
	case next.Problem == "":
		log.Info("robots.txt is available again")
	case next.Result != source.Failed:
		log.Warn("there is no robots.txt to enforce, so everyone passes", problem)
	case !next.IsGood():
		log.Warn("cannot get robots.txt, so everyone passes", problem)
	default:
		log.Warn("cannot get robots.txt, so the last good copy stands", problem, zap.Time("fetched", next.Fetched))
	}
	if next.Lapses == 1 && previous.Lapses == 0 {
		log.Info("robots.txt has lost all its rules; in case a deploy is under way, it is fetched again within seconds")
	}
}

// failingUpstreams holds those with health checks on which a fetch has lately failed. Any number of
// hosts and sites may share one. If each failed in its turn, it would never be up.
type failingUpstreams struct {
	mu         sync.Mutex
	byUpstream map[string]rest
}

type rest struct {
	until time.Time
	// After one failure, the hosts that are known to work go on. After a second,
	// the fault is likely to be every host's.
	total bool
}

// add notes a failed fetch. The key is a source.Origin's HealthChecks.
func (u *failingUpstreams) add(key string, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.byUpstream, func(_ string, r rest) bool { return now.After(r.until) })
	_, again := u.byUpstream[key]
	u.byUpstream[key] = rest{now.Add(source.Rest), again}
}

// mustRest reports whether a host with the given copy must leave its upstream alone.
func (u *failingUpstreams) mustRest(key string, held *source.Copy, now time.Time) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	r := u.byUpstream[key]
	return now.Before(r.until) && (r.total || held.Result == source.Failed)
}
