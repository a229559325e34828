package caddymodule

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// A foundHandler is a robots handler in a configuration that is not yet loaded.
type foundHandler struct {
	handler *Handler
	err     error    // from decoding it
	hosts   []string // those that its routes match; nil for any
	listen  []string

	missesPOST bool // a method matcher keeps POST requests from it
	shadowed   bool // every request that reaches it has met another robots handler
}

// findHandlers returns the robots handlers that are still JSON in an app's routes, in order.
func findHandlers(app *caddyhttp.App) []foundHandler {
	var found []foundHandler
	for _, name := range slices.Sorted(maps.Keys(app.Servers)) {
		if srv := app.Servers[name]; srv != nil {
			f := finder{server: srv, invoked: make(map[string]bool)}
			f.walk(srv.Routes, nil, false)
			found = append(found, f.found...)
		}
	}
	return found
}

type finder struct {
	server  *caddyhttp.Server
	invoked map[string]bool // the named routes that are being walked
	found   []foundHandler

	missesPOST bool // the routes that are being walked do
}

// walk reads routes. decided says whether every request that gets here has met a
// robots handler, and walk returns the same for the end of the routes.
func (f *finder) walk(routes caddyhttp.RouteList, outerHosts []string, decided bool) bool {
	for _, route := range routes {
		hosts := hostsOf(route)
		if hosts == nil {
			hosts = outerHosts
		}
		inside, outerMisses := decided, f.missesPOST
		f.missesPOST = outerMisses || excludesPOST(route)
		for _, raw := range route.HandlersRaw {
			inside = f.visit(raw, hosts, inside)
		}
		f.missesPOST = outerMisses
		if len(route.MatcherSetsRaw)+len(route.MatcherSets) == 0 && route.Group == "" {
			decided = inside // no request skips this route
		}
	}
	return decided
}

// excludesPOST reports whether each of a route's matcher sets lists methods, and none lists POST.
func excludesPOST(route caddyhttp.Route) bool {
	return len(route.MatcherSetsRaw) > 0 && !slices.ContainsFunc(route.MatcherSetsRaw, func(set caddy.ModuleMap) bool {
		var methods []string
		return json.Unmarshal(set["method"], &methods) != nil || slices.Contains(methods, http.MethodPost)
	})
}

// hostsOf returns the hosts that a route matches, whether or not Caddy has loaded its matchers yet.
func hostsOf(route caddyhttp.Route) (hosts []string) {
	for _, set := range route.MatcherSetsRaw {
		var matched []string
		if json.Unmarshal(set["host"], &matched) == nil {
			hosts = append(hosts, matched...)
		}
	}
	for _, m := range slices.Concat(route.MatcherSets...) {
		if matched, ok := m.(*caddyhttp.MatchHost); ok {
			hosts = append(hosts, *matched...)
		}
	}
	return hosts
}

func (f *finder) visit(raw json.RawMessage, hosts []string, decided bool) bool {
	var node struct {
		Handler string              `json:"handler"`
		Name    string              `json:"name"`
		Routes  caddyhttp.RouteList `json:"routes"`
	}
	_ = json.Unmarshal(raw, &node) // another module's fields may have other types
	switch named := f.server.NamedRoutes[node.Name]; {
	case node.Handler == "robots":
		h := new(Handler)
		err := json.Unmarshal(raw, h)
		f.found = append(f.found, foundHandler{handler: h, err: err, hosts: hosts, listen: f.server.Listen, shadowed: decided, missesPOST: f.missesPOST})
		return true
	case node.Handler == "invoke" && named != nil && !f.invoked[node.Name]:
		f.invoked[node.Name] = true
		defer delete(f.invoked, node.Name)
		return f.walk(caddyhttp.RouteList{*named}, hosts, decided)
	}
	return f.walk(node.Routes, hosts, decided)
}
