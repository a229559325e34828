package caddymodule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// nameHandler names the handler that a server is loading, as in "example.com:443". The name is the same after a reload
// that adds or moves other sites, which is how a handler finds its places again. A site's second handler gets a number.
func (c *loadedConfig) nameHandler(server *caddyhttp.Server) string {
	var name string
	if server != nil && len(server.Listen) > 0 {
		name = server.Listen[0]
		// Caddy loads the routes in order, and drops the JSON of each when it is done.
		if i := slices.IndexFunc(server.Routes, func(r caddyhttp.Route) bool { return r.HandlersRaw != nil }); i >= 0 {
			name = withHost(hostsOf(server.Routes[i]), name)
		}
	}
	if c.named[name]++; c.named[name] > 1 {
		return fmt.Sprintf("%s (%d)", name, c.named[name])
	}
	return name
}

func withHost(hosts []string, listen string) string {
	switch {
	case len(hosts) == 0:
		return listen
	case strings.HasPrefix(listen, ":"):
		return slices.Min(hosts) + listen
	}
	return slices.Min(hosts) + " on " + listen
}
