package edge

import (
	"errors"
	"net/http"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

// forward passes the request on, and rewrites the answer if the client is to get another than the origin's.
func (x *exchange) forward(w http.ResponseWriter) error {
	r := x.r
	rewrite := x.policy.Rewrite(&x.decision.Decision, x.facts.URI)
	if x.policy.Observe || !rewrite.Changes() || r.Method == http.MethodConnect {
		return x.next.ServeHTTP(w, r)
	}
	rw := x.engine.rewriter.Wrap(w, r, x.facts.URI, rewrite, x)
	defer rw.Release()
	err := rw.Finish(x.next.ServeHTTP(rw, r))
	if rw.LostPrivacy() {
		x.warnedOfPages.Do(func() {
			x.opts.Log.Warn("a deferred header directive replaces Cache-Control on crawlers' pages, so a shared cache may give stripped pages to people; " + cacheRemedy)
		})
	}
	if !errors.Is(err, response.ErrBrokenPage) {
		return err
	}
	if r.Context().Err() == nil {
		x.warn("aborting a page that cannot be completed", zap.Error(err))
	}
	panic(http.ErrAbortHandler) // the only way to leave a response unfinished
}

// Region implements response.Observer.
func (x *exchange) Region(r htmlfilter.Region) {
	if x.engine.hooks.Stripped(r); r.Unclosed {
		x.warn("an unclosed region hid the rest of a page", zap.String("family", r.Family), zap.Int64("offset", r.Start))
	}
}

// Unfiltered implements response.Observer.
func (x *exchange) Unfiltered(reason, detail string) {
	x.engine.hooks.Unfiltered(reason)
	x.warn("a page passed unfiltered", zap.String("reason", detail))
}

func (x *exchange) warn(message string, fields ...zap.Field) {
	page := []zap.Field{zap.String("host", gate.ForLog(x.facts.Authority)), zap.String("uri", gate.ForLog(x.facts.URI))}
	x.opts.PageLog.Warn(message, append(page, fields...)...)
}
