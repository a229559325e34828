package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// ServeHTTP hands the request to the edge, with what only Caddy knows of it.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	ctx, uri := r.Context(), clientURI(r)
	// The first robots handler decides, and no client asked for an include or an error page.
	if exchangeOf(ctx) != nil || uri == "" || ctx.Value(caddyhttp.ErrorCtxKey) != nil {
		return next.ServeHTTP(w, r)
	}
	server := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	return h.site.Serve(w, r, next, &exchange{site: h.site, r: r, server: server, uri: uri, arrival: arrivalOf(r)})
}
