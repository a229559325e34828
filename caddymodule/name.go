package caddymodule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// nameOrigin returns the name of the origin whose places a handler uses.
func (c *loadedConfig) nameOrigin(h *Handler, server *caddyhttp.Server) (string, error) {
	name, places := h.CapacityName, *h.Capacity
	if name == "" {
		return c.nameHandler(server), nil
	}
	if other, ok := c.places[name]; ok && other != places {
		return "", fmt.Errorf("%q has %d places in one robots block and %d in another; sites that share an origin must give the same number", name, other, places)
	}
	c.places[name] = places
	return name, nil
}

// nameHandler names the handler that a server is loading, as in "example.com:443". The name is the same after a reload
// that adds or moves other sites, which is how a handler finds its places again. A site's second handler gets a number.
func (c *loadedConfig) nameHandler(server *caddyhttp.Server) string {
	var name string
	if server != nil && len(server.Listen) > 0 {
		name = server.Listen[0]
		// Caddy loads the routes in order, and drops the JSON of each when it is done.
		if i := slices.IndexFunc(server.Routes, func(r caddyhttp.Route) bool { return r.HandlersRaw != nil }); i >= 0 {
			name = withHost(hostsOf(server.Routes[i]), name)
		} else if len(server.NamedRoutes) == 0 && server.Errors == nil {
			c.warnOfCaddy(`a handler cannot find its site, so a reload that adds sites may swap their places; give "capacity" a name`)
		}
	}
	c.named[name]++
	if c.named[name] > 1 {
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
