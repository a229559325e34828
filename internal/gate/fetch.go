package gate

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/gate/publish"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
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
	origin := f.Server.Origin(h.key)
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
	// Any number of hosts and sites may share an upstream. If each failed in its turn,
	// the upstream would never be up. So only those that are known to work go on.
	upstream := [2]string{origin.HealthChecks, origin.Upstreams}
	if until, ok := s.engine.resting.Load(upstream); ok && previous.Result == source.Failed && s.engine.now().Before(until.(time.Time)) {
		s.engine.reached(limitRest)
		return source.Answer{Skipped: true, Problem: "another host's /robots.txt has just failed, so the origin is left alone for now"}
	}
	answer := s.engine.queue.Run(ctx, previous, func(ctx context.Context) source.Answer {
		own := new(OwnFetch)
		answer := origin.Fetch(withOwnFetch(ctx, own))
		answer.Publisher = own.publisher
		return answer
	})
	switch {
	case answer.Skipped:
		s.engine.reached(limitFetches)
	case origin.HealthChecks != "" && answer.Result == source.Failed:
		s.engine.resting.Store(upstream, s.engine.now().Add(source.Rest))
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
	if next.HealthChecks != "" {
		log.Warn("a failed fetch of robots.txt counts in reverse_proxy's passive health checks, so the next one waits ten minutes or more; " +
			`give /robots.txt a separate reverse_proxy without health checks, or give the rules with the "file" option`)
	}
	if next.Lapses == 1 && previous.Lapses == 0 {
		log.Info("robots.txt has lost all its rules; in case a deploy is under way, it is fetched again within seconds")
	}
}

// An OwnFetch marks a request that the gate made. It travels in the context,
// where no client can forge it.
type OwnFetch struct {
	probe     bool // it only asks which site answers for /robots.txt
	reached   *Site
	publisher siteID
}

type ownFetchKey struct{}

func withOwnFetch(ctx context.Context, own *OwnFetch) context.Context {
	return context.WithValue(ctx, ownFetchKey{}, own)
}

// OwnFetchOf returns a request's mark, or nil if a client sent it.
func OwnFetchOf(ctx context.Context) *OwnFetch {
	own, _ := ctx.Value(ownFetchKey{}).(*OwnFetch)
	return own
}

// Answer is for a handler that meets one of the gate's own requests. It returns the
// body to answer with, before any added lines, or false if the request goes on to the origin.
func (s *Site) Answer(own *OwnFetch, uri string) (body []byte, answered bool) {
	if own.probe {
		own.reached = s
		return nil, true
	}
	if !s.policy.IsRobotsTxt(uri) {
		return nil, false
	}
	if s.editor != nil && own.publisher == 0 {
		own.publisher = s.id
	}
	if s.local == nil || s.policy.Observe {
		return nil, false
	}
	return s.local.Held().Body, true
}

// checkPublishing warns if crawlers cannot read what this site enforces.
// Only a request can tell, since any matcher or route may keep /robots.txt from it.
func (s *Site) checkPublishing(f *Facts) {
	origin := f.Server.Origin(f.Host.Clone())
	go func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer time.AfterFunc(source.Timeout, cancel).Stop()
		own := &OwnFetch{probe: true}
		origin.Fetch(withOwnFetch(ctx, own))
		if other := own.reached; other != s && (other == nil || !s.publishesSameAs(other)) {
			s.logFor(origin.Key.Site()).Warn("/robots.txt does not reach this robots handler, so it enforces rules that are not published; " +
				"let its matcher and route cover /robots.txt")
		}
	}()
}

func (s *Site) publishesSameAs(other *Site) bool {
	return other.Publishes() && s.opts.Local == other.opts.Local && s.editor.Edit().ID() == other.editor.Edit().ID()
}
