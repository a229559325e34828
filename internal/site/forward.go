package site

import (
	"errors"
	"net/http"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// forward passes the request on, and rewrites the answer if the client is to get another than the origin's.
func (s *Site) forward(w http.ResponseWriter, r *http.Request, x *Exchange, next Handler) error {
	defer s.challenge.NoteCookies(&x.Request, w.Header())
	rewrite := s.policy.Rewrite(&x.Decision, x.Request.URI)
	if s.policy.Observe || !rewrite.Changes() || r.Method == http.MethodConnect {
		return next.ServeHTTP(w, r)
	}
	page := pageObserver{x}
	rw := s.engine.rewriter.Wrap(w, r, x.Request.URI, rewrite, page)
	defer rw.Release()
	err := rw.Finish(next.ServeHTTP(rw, r))
	if rw.LostPrivacy() {
		s.opts.Log.Once.Warn("a deferred header directive replaces Cache-Control on crawlers' pages, so a shared cache may give stripped pages to people; " + cacheRemedy)
	}
	if !errors.Is(err, response.ErrBrokenPage) {
		return err
	}
	if r.Context().Err() == nil {
		page.warn("aborting a page that cannot be completed", zap.Error(err))
	}
	panic(http.ErrAbortHandler) // the only way to leave a response unfinished
}

// A pageObserver counts and logs what happens to one page. It implements response.Observer.
type pageObserver struct{ *Exchange }

func (o pageObserver) Region(r htmlfilter.Region) {
	o.site.engine.hooks.Stripped(r)
	if r.Unclosed {
		o.warn("an unclosed region hid the rest of a page", zap.String("family", r.Family), zap.Int64("offset", r.Start))
	}
}

func (o pageObserver) Unfiltered(reason, detail string) {
	o.site.engine.hooks.Unfiltered(reason)
	o.warn("a page passed unfiltered", zap.String("reason", detail))
}

func (o pageObserver) warn(message string, fields ...zap.Field) {
	page := []zap.Field{zap.String("host", printable.Excerpt(o.Request.Authority)), zap.String("uri", printable.Excerpt(o.Request.URI))}
	o.site.opts.Log.Page.Warn(message, append(page, fields...)...)
}
