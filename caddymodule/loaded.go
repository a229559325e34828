package caddymodule

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

// A loadedConfig is what the handlers and matchers of one configuration share.
// It is worked out once, because a configuration may have thousands of them.
type loadedConfig struct {
	at time.Time

	// handlers are all of its robots handlers. They are read while they are still
	// JSON, since Caddy provisions matchers before the handlers beside them.
	handlers []foundHandler
	catalog  func() *crawler.Catalog // knows the clients of all of them

	named  map[string]int // how many handlers have got each name
	places map[string]int // for each name that "capacity" gives

	loggers  sync.Once
	log      *logging.Loggers
	mistakes []site.Mistake // found when logging starts
	servers  sync.Map       // from *caddyhttp.Server to *serverTraits
}

// loadedConfigs holds each configuration until it stops. Caddy gives a
// configuration no name, but each has a metrics registry of its own.
var loadedConfigs = struct {
	sync.Mutex
	byRegistry map[*prometheus.Registry]*loadedConfig
}{byRegistry: make(map[*prometheus.Registry]*loadedConfig)}

// configOf returns the configuration that a module is being provisioned for.
func configOf(ctx caddy.Context) *loadedConfig {
	all, registry := &loadedConfigs, ctx.GetMetricsRegistry()
	all.Lock()
	defer all.Unlock()
	if c := all.byRegistry[registry]; c != nil {
		return c
	}
	c := &loadedConfig{at: time.Now(), named: make(map[string]int), places: make(map[string]int)}
	for _, module := range ctx.Modules() {
		if app, ok := module.(*caddyhttp.App); ok {
			c.handlers = findHandlers(app)
		}
	}
	c.catalog = sync.OnceValue(c.allClients)
	all.byRegistry[registry] = c
	context.AfterFunc(ctx, func() {
		all.Lock()
		defer all.Unlock()
		delete(all.byRegistry, registry)
	})
	return c
}

// startLogging takes the first handler's logger for them all, and warns of those that stand in the wrong place.
func (c *loadedConfig) startLogging(ctx caddy.Context) {
	c.loggers.Do(func() {
		c.log = logging.New(ctx.Logger())
		for _, found := range c.handlers {
			warn := func(message string) {
				c.log.Warn(message, zap.Strings("site", found.names()))
				c.mistakes = append(c.mistakes, site.Mistake{Site: strings.Join(found.names(), ", "), Message: message})
			}
			if found.shadowed {
				warn("a second robots block on one site is ignored, because the first one decides every request; merge the two")
			}
			if found.missesPOST && found.handler.Challenge != nil {
				warn("a method matcher keeps the challenge's button from working, which locks people out; let POST reach this robots handler")
			}
		}
	})
}

// warnOfCaddy says that something which we rely on is not so in this version of Caddy. Requests are still served.
func (c *loadedConfig) warnOfCaddy(effect string) {
	c.log.Once.Warn("this version of Caddy differs from what the robots module expects: " + effect)
}

func (c *loadedConfig) allClients() *crawler.Catalog {
	var entries []crawler.Entry
	for _, found := range c.handlers {
		for _, client := range found.handler.Clients {
			// A mistake in a client is for its handler to report.
			if entry, err := client.entry(); err == nil {
				entries = append(entries, entry)
			}
		}
	}
	return withAllThatFit(crawler.Default(), entries)
}

// withAllThatFit adds entries to a catalogue. Those of different sites may clash,
// and then go in by halves, which lets the later one win.
func withAllThatFit(catalog *crawler.Catalog, entries []crawler.Entry) *crawler.Catalog {
	if extended, err := catalog.With(entries...); err == nil {
		return extended
	}
	if half := len(entries) / 2; half > 0 {
		return withAllThatFit(withAllThatFit(catalog, entries[:half]), entries[half:])
	}
	return catalog
}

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
