package rules

import (
	"context"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// An OwnFetch marks a request that this package made. It travels in the context,
// where no client can forge it.
type OwnFetch struct {
	probe     bool // it only asks which site answers for /robots.txt
	reached   *Finder
	publisher finderID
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

// ServeOwnFetch is for a handler that meets one of our own requests. It answers with the
// site's own file, before any added lines, or else lets the request go on to the origin.
func (f *Finder) ServeOwnFetch(w http.ResponseWriter, r *http.Request, own *OwnFetch, uri string, next func(http.ResponseWriter, *http.Request) error) error {
	if own.probe {
		own.reached = f
		w.WriteHeader(http.StatusOK)
		return nil
	}
	isRobotsTxt := f.policy.IsRobotsTxt(uri)
	if isRobotsTxt && f.editor != nil && own.publisher == 0 {
		own.publisher = f.id
	}
	if !isRobotsTxt || f.local == nil || f.policy.Observe {
		return next(w, r)
	}
	_, err := w.Write(f.local.Held().Body)
	return err
}

// checkPublishing warns if crawlers cannot read what this site enforces.
// Only a request can tell, since any matcher or route may keep /robots.txt from it.
func (f *Finder) checkPublishing(req *request.Facts) {
	origin := req.Route.Origin(req.Host.Clone())
	go func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer time.AfterFunc(source.Timeout, cancel).Stop()
		own := &OwnFetch{probe: true}
		origin.Fetch(withOwnFetch(ctx, own))
		if other := own.reached; other != f && (other == nil || !f.publishesSameAs(other)) {
			f.logFor(origin.Key.Site()).Warn("/robots.txt does not reach this robots handler, so it enforces rules that are not published; " +
				"let its matcher and route cover /robots.txt")
		}
	}()
}

func (f *Finder) publishesSameAs(other *Finder) bool {
	return other.Publishes() && f.settings.Local == other.settings.Local && f.editor.Edit().ID() == other.editor.Edit().ID()
}
