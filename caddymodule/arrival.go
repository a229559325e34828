package caddymodule

import (
	"net/http"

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
func noteArrivals(server *caddyhttp.Server) {
	if server == nil || len(server.Routes) == 0 {
		return
	}
	sets := &server.Routes[0].MatcherSets
	if len(*sets) > 0 && len((*sets)[0]) > 0 {
		if _, noting := (*sets)[0][0].(arrivalMatcher); noting {
			return
		}
	}
	*sets = append(caddyhttp.MatcherSets{{arrivalMatcher{matches: len(*sets) == 0}}}, *sets...)
}

// An arrivalMatcher notes an arrival, and leaves its route matching what it did without it.
type arrivalMatcher struct{ matches bool }

// MatchWithError implements caddyhttp.RequestMatcherWithError.
func (m arrivalMatcher) MatchWithError(r *http.Request) (bool, error) {
	a := &arrival{host: r.Host}
	if r.Method == http.MethodPost {
		a.header = r.Header.Clone()
	}
	caddyhttp.SetVar(r.Context(), arrivalVar, a)
	return m.matches, nil
}

func arrivalOf(r *http.Request) arrival {
	a := arrival{host: r.Host}
	if noted, ok := caddyhttp.GetVar(r.Context(), arrivalVar).(*arrival); ok {
		a = *noted
	}
	if a.header == nil {
		a.header = r.Header
	}
	return a
}
