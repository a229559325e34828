package caddymodule

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// serverTraits are what a site needs to know of a running server's routes.
type serverTraits struct {
	sites     []siteRoute
	catchAll  proxySet        // the proxies of the routes that name no host
	named     map[string]bool // the hosts that the sites name
	hasChecks bool            // some proxy has passive health checks
}

// A siteRoute is a route that matches by host, as a site block's does.
type siteRoute struct {
	hosts   *caddyhttp.MatchHost
	proxies proxySet
}

type proxySet []*reverseproxy.Handler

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
		proxies, hosts := proxiesIn(server, caddyhttp.RouteList{route}, nil), hostsOf(route)
		t.hasChecks = t.hasChecks || slices.ContainsFunc(proxies, countsFailures)
		if hosts == nil {
			t.catchAll = append(t.catchAll, proxies...)
		}
		for _, m := range slices.Concat(route.MatcherSets...) {
			if matcher, ok := m.(*caddyhttp.MatchHost); ok {
				t.sites = append(t.sites, siteRoute{matcher, proxies})
			}
		}
		for _, host := range hosts {
			t.named[source.CanonicalHost(host)] = true
		}
	}
	return t
}

// proxiesIn returns the proxies in some routes. invoking lists the named routes that led to them.
func proxiesIn(server *caddyhttp.Server, routes caddyhttp.RouteList, invoking []string) (proxies proxySet) {
	for _, route := range routes {
		for _, handler := range route.Handlers {
			switch h := handler.(type) {
			case *reverseproxy.Handler:
				proxies = append(proxies, h)
			case *caddyhttp.Subroute:
				proxies = append(proxies, proxiesIn(server, h.Routes, invoking)...)
			case *caddyhttp.Invoke:
				if named := server.NamedRoutes[h.Name]; named != nil && !slices.Contains(invoking, h.Name) {
					proxies = append(proxies, proxiesIn(server, caddyhttp.RouteList{*named}, append(invoking, h.Name))...)
				}
			}
		}
	}
	return proxies
}

// countsFailures reports whether a proxy has passive health checks, which Caddy turns on with fail_duration.
func countsFailures(proxy *reverseproxy.Handler) bool {
	return proxy.HealthChecks != nil && proxy.HealthChecks.Passive != nil && proxy.HealthChecks.Passive.FailDuration > 0
}

// siteOf returns the first site whose host matcher covers a host, or nil.
func (t *serverTraits) siteOf(host string) *siteRoute {
	ctx := context.WithValue(context.Background(), caddy.ReplacerCtxKey, caddy.NewReplacer())
	r := (&http.Request{Host: host}).WithContext(ctx)
	for i := range t.sites {
		if t.sites[i].hosts.Match(r) {
			return &t.sites[i]
		}
	}
	return nil
}

func (t *serverTraits) hasSite(host string) bool { return t.siteOf(host) != nil }

// healthChecks names the proxies that serve a host, if they all have passive health checks.
// The name changes when the proxies do, and hosts that have the same ones share it.
func (t *serverTraits) healthChecks(host string) string {
	if !t.hasChecks {
		return ""
	}
	proxies := t.catchAll
	if site := t.siteOf(host); site != nil && len(site.proxies) > 0 {
		proxies = site.proxies
	}
	var name string
	for _, proxy := range proxies {
		if !countsFailures(proxy) {
			return "" // /robots.txt may have a proxy of its own
		}
		name += fmt.Sprintln(proxy.Upstreams)
	}
	return name
}
