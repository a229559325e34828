package caddymodule

import (
	"context"
	"net"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// An ownFetch marks a request that this module made. It travels in the context,
// where no client can forge it.
type ownFetch struct {
	// A probe only asks which site answers for /robots.txt.
	probe   bool
	reached *site
}

type ownFetchKey struct{}

func withOwnFetch(ctx context.Context, own *ownFetch) context.Context {
	return context.WithValue(ctx, ownFetchKey{}, own)
}

func ownFetchOf(ctx context.Context) *ownFetch {
	own, _ := ctx.Value(ownFetchKey{}).(*ownFetch)
	return own
}

// originOf returns the way to the robots.txt of a request's host. That is the
// whole server and not the next handler, since any route may be the one that serves it.
func originOf(r *http.Request, key source.Key) source.Origin {
	server := serverOf(r)
	origin := source.Origin{Handler: server, Key: key.Clone(), Names: func(host string) bool { return hasSite(server, host) }}
	origin.LocalAddr, _ = r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if r.TLS != nil {
		state := *r.TLS
		state.PeerCertificates, state.VerifiedChains = nil, nil // the fetch is nobody's
		origin.TLS = &state
	}
	return origin
}

// hasSite reports whether a host matcher of one of the server's sites covers the host.
func hasSite(server *caddyhttp.Server, host string) bool {
	ctx := context.WithValue(context.Background(), caddy.ReplacerCtxKey, caddy.NewReplacer())
	r := (&http.Request{Host: host}).WithContext(ctx)
	for _, route := range server.Routes {
		for _, m := range slices.Concat(route.MatcherSets...) {
			if hosts, ok := m.(*caddyhttp.MatchHost); ok && hosts.Match(r) {
				return true
			}
		}
	}
	return false
}

func fetchFrom(origin source.Origin) func(context.Context) source.Answer {
	return func(ctx context.Context) source.Answer { return origin.Fetch(withOwnFetch(ctx, new(ownFetch))) }
}

// serveOwnFetch gives a fetch the file that a crawler would get, before any block.
func (s *site) serveOwnFetch(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler, own *ownFetch) error {
	ctx := r.Context()
	caddyhttp.SetVar(ctx, recordVar, personRecord)
	caddyhttp.SetVar(ctx, caddyhttp.LogSkipVar, true)
	// So that reverse_proxy passes on the scheme and host that we gave.
	caddyhttp.SetVar(ctx, caddyhttp.TrustedProxyVarKey, true)
	switch {
	case own.probe:
		own.reached = s
		w.WriteHeader(http.StatusNoContent)
		return nil
	case s.local != nil && !s.policy.Observe && s.policy.IsRobotsTxt(clientURI(r)):
		held, _ := s.local.Peek()
		_, err := w.Write(held.Body)
		return err
	}
	return next.ServeHTTP(w, r)
}
