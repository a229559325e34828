package caddymodule

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// serverTraits are what the gate needs to know of a running server's routes.
type serverTraits struct {
	sites        []siteRoute
	named        map[string]bool // the hosts in their matchers
	healthChecks string          // see source.Origin
}

// A siteRoute is a route that matches by host, as a site block's does.
type siteRoute struct {
	hosts     *caddyhttp.MatchHost
	upstreams string // describes its proxies
}

func (c *loadedConfig) traitsOf(server *caddyhttp.Server) *serverTraits {
	traits, ok := c.servers.Load(server)
	if !ok {
		traits, _ = c.servers.LoadOrStore(server, readTraits(server))
	}
	return traits.(*serverTraits)
}

func readTraits(server *caddyhttp.Server) *serverTraits {
	t := &serverTraits{named: make(map[string]bool)}
	for _, route := range server.Routes {
		for _, m := range slices.Concat(route.MatcherSets...) {
			if hosts, ok := m.(*caddyhttp.MatchHost); ok {
				t.sites = append(t.sites, siteRoute{hosts, describe(proxiesIn(caddyhttp.RouteList{route}))})
			}
		}
		for _, host := range hostsOf(route) {
			t.named[source.CanonicalHost(host)] = true
		}
	}
	proxies := proxiesIn(server.Routes)
	for _, name := range slices.Sorted(maps.Keys(server.NamedRoutes)) {
		proxies = append(proxies, proxiesIn(caddyhttp.RouteList{*server.NamedRoutes[name]})...)
	}
	if slices.ContainsFunc(proxies, countsFailures) {
		t.healthChecks = describe(proxies)
	}
	return t
}

// describe returns a text that differs when proxies' upstreams or health checks do.
func describe(proxies []*reverseproxy.Handler) string {
	var text []byte
	for _, proxy := range proxies {
		text = fmt.Appendln(text, proxy.Upstreams, countsFailures(proxy))
	}
	return source.Digest(text)
}

func proxiesIn(routes caddyhttp.RouteList) []*reverseproxy.Handler {
	var proxies []*reverseproxy.Handler
	for _, route := range routes {
		for _, handler := range route.Handlers {
			switch h := handler.(type) {
			case *reverseproxy.Handler:
				proxies = append(proxies, h)
			case *caddyhttp.Subroute:
				proxies = append(proxies, proxiesIn(h.Routes)...)
			}
		}
	}
	return proxies
}

// countsFailures reports whether a proxy has passive health checks, which Caddy turns on with fail_duration.
func countsFailures(proxy *reverseproxy.Handler) bool {
	return proxy.HealthChecks != nil && proxy.HealthChecks.Passive != nil && proxy.HealthChecks.Passive.FailDuration > 0
}

// upstreamsOf describes the proxies of the first site whose host matcher covers
// a host. It is empty for a host that only a catch-all site serves.
func (t *serverTraits) upstreamsOf(host string) string {
	ctx := context.WithValue(context.Background(), caddy.ReplacerCtxKey, caddy.NewReplacer())
	r := (&http.Request{Host: host}).WithContext(ctx)
	for _, site := range t.sites {
		if site.hosts.Match(r) {
			return site.upstreams
		}
	}
	return ""
}

func (t *serverTraits) hasSite(host string) bool { return t.upstreamsOf(host) != "" }
