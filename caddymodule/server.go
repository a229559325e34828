package caddymodule

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// serverTraits are what the gate needs to know of a running server's routes.
type serverTraits struct {
	matchers     []*caddyhttp.MatchHost
	named        map[string]bool // the hosts in those matchers
	healthChecks string          // see source.Origin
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
				t.matchers = append(t.matchers, hosts)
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
		var description strings.Builder
		for _, proxy := range proxies {
			fmt.Fprintln(&description, proxy.Upstreams, countsFailures(proxy))
		}
		t.healthChecks = source.Digest([]byte(description.String()))
	}
	return t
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

// hasSite reports whether the host matcher of one of the server's sites covers a host.
func (t *serverTraits) hasSite(host string) bool {
	ctx := context.WithValue(context.Background(), caddy.ReplacerCtxKey, caddy.NewReplacer())
	r := (&http.Request{Host: host}).WithContext(ctx)
	return slices.ContainsFunc(t.matchers, func(m *caddyhttp.MatchHost) bool { return m.Match(r) })
}
