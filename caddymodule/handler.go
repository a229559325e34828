package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// ServeHTTP hands the request to the site, with what only Caddy knows of it.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	ctx := r.Context()
	// The first robots handler decides, and no client asked for an error page.
	if exchangeOf(ctx) != nil || ctx.Value(caddyhttp.ErrorCtxKey) != nil {
		return next.ServeHTTP(w, r)
	}
	server, ok := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	if !ok {
		h.loaded.config.warnOfCaddy("a request does not name its server, so nothing is enforced")
		return next.ServeHTTP(w, r)
	}
	x := &exchange{handler: h.loaded, r: r, server: server}
	uri := x.clientURI()
	if uri == "" {
		return next.ServeHTTP(w, r) // no client asked for a template's include
	}
	x.describe(uri)
	return h.loaded.site.Serve(w, r, &x.Exchange, next, x)
}
