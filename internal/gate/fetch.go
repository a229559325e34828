package gate

import (
	"context"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// fetcher returns the way to get the rules that the site holds a host to.
func (s *Site) fetcher(f *Facts, h *host) source.Fetcher {
	if s.local != nil {
		return s.localFetcher()
	}
	return s.originFetcher(f, h)
}

func (s *Site) localFetcher() source.Fetcher {
	return source.Fetcher{
		Schedule: s.schedule,
		Fetch:    func(context.Context, *source.Copy) source.Answer { return s.opts.Local.answer() },
		Done:     func(previous, next *source.Copy) { s.report(s.local, "", previous, next) },
	}
}

func (s *Site) originFetcher(f *Facts, h *host) source.Fetcher {
	origin := f.Server.Origin(f.Host.Clone())
	return source.Fetcher{
		Schedule: s.schedule, HealthChecks: origin.HealthChecks,
		Fetch: func(ctx context.Context, previous *source.Copy) source.Answer { return s.fetch(ctx, origin, previous) },
		Done: func(previous, next *source.Copy) {
			if s.local == nil { // a site with rules of its own has nothing to say of the origin's
				s.report(&h.origin, h.key.Site(), previous, next)
			}
			s.engine.hosts.reweigh(h, s.engine.now())
		},
	}
}

// fetch asks the origin for a host's file, unless that could do harm.
func (s *Site) fetch(ctx context.Context, origin source.Origin, previous *source.Copy) source.Answer {
	e := s.engine
	if e.failing.mustRest(origin.HealthChecks, previous, e.now()) {
		e.reached(limitRest)
		return source.Answer{Skipped: true, Problem: "another host's /robots.txt has just failed, so the origin is left alone for now"}
	}
	answer := e.queue.Run(ctx, previous, func(ctx context.Context) source.Answer {
		own := new(OwnFetch)
		answer := origin.Fetch(withOwnFetch(ctx, own))
		answer.Publisher = own.publisher
		return answer
	})
	if answer.Skipped {
		e.reached(limitFetches)
	}
	if answer.Harmful {
		e.failing.add(origin.HealthChecks, e.now())
		s.logFor(origin.Key.Site()).Warn(
			"a failed fetch of robots.txt can count in reverse_proxy's passive health checks, so the next one waits ten minutes or more; "+
				`give /robots.txt a separate reverse_proxy without health checks, or give the rules with the "file" option`,
			zap.Int("status", answer.Reply.Status))
	}
	return answer
}

// report counts a fetch, logs what changed, and reviews the new copy.
func (s *Site) report(r *rules, host string, previous, next *source.Copy) {
	s.engine.hooks.Fetched(next.Result)
	log := s.logFor(host)
	logOutcome(log, previous, next)
	if next.Result != source.Failed {
		reviewer := publish.Reviewer{Policy: s.policy, Schedule: s.schedule, Log: log}
		pub := s.publication(next)
		r.review.Store(reviewer.Review(r.lastReview(), next, pub.draft, pub.file))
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
