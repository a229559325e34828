package caddymodule

import (
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// arrivalVar is the request variable that holds its arrival.
const arrivalVar = "robots.arrival"

// An arrival is what a request held before any handler changed it. Caddy itself keeps the URL, but not these.
type arrival struct {
	host   string
	header http.Header // kept only for a POST, which may be a press
}

// noteArrivals makes a server note each request's arrival. Caddy has no hook that runs ahead of all
// handlers, but it tries the first route's matchers on every request. So one more stands there.
//
// A handler in a named route is loaded after Caddy has copied the routes. A copy shares its route's matcher
// sets if there are any, so the first route that has some gets the matcher too.
func noteArrivals(server *caddyhttp.Server) {
	for i := range server.Routes {
		sets := &server.Routes[i].MatcherSets
		if len(*sets) == 0 {
			if i == 0 {
				*sets = caddyhttp.MatcherSets{{arrivalMatcher{}}}
			}
			continue
		}
		if first := &(*sets)[0]; !slices.Contains(*first, any(arrivalMatcher{})) {
			*first = append(caddyhttp.MatcherSet{arrivalMatcher{}}, *first...)
		}
		return
	}
}

// An arrivalMatcher notes an arrival, and matches every request.
type arrivalMatcher struct{}

// MatchWithError implements caddyhttp.RequestMatcherWithError.
func (arrivalMatcher) MatchWithError(r *http.Request) (bool, error) {
	if caddyhttp.GetVar(r.Context(), arrivalVar) == nil {
		a := &arrival{host: r.Host}
		if r.Method == http.MethodPost {
			a.header = r.Header.Clone()
		}
		caddyhttp.SetVar(r.Context(), arrivalVar, a)
	}
	return true, nil
}

// noteArrival finds the request's arrival. Without one, a changed Host does harm only if sites go by their names.
func (x *exchange) noteArrival() {
	x.arrival.host = x.r.Host
	if noted, ok := caddyhttp.GetVar(x.r.Context(), arrivalVar).(*arrival); ok {
		x.arrival = *noted
	} else if len(x.handler.config.traitsOf(x.server).sites) > 0 {
		x.handler.config.warnOfCaddy(`a request's first Host is not known, so nothing is enforced where an earlier handler changes it; ` +
			`if "robots" stands in a named route, use "import" in place of "invoke"`)
	}
	if x.arrival.header == nil {
		x.arrival.header = x.r.Header
	}
}
