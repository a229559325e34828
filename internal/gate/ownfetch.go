package gate

import (
	"context"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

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

// AnswerOwnFetch is for a handler that meets one of the gate's own requests. It returns the
// body to answer with, before any added lines, or false if the request goes on to the origin.
func (s *Site) AnswerOwnFetch(own *OwnFetch, uri string) (body []byte, answered bool) {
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
