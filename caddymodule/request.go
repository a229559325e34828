package caddymodule

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/net/http/httpguts"

	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/network"
)

// An exchange is one request on its way through a handler. It is the gate's
// view of the server, and the source of the placeholders and the access log's fields.
type exchange struct {
	site     *site
	r        *http.Request
	server   *caddyhttp.Server
	uri      string
	decision *gate.Decision
}

// facts returns what the gate is told of the request.
func (x *exchange) facts() gate.Facts {
	r := x.r
	text, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	addr, _ := netip.ParseAddr(text)
	return gate.Facts{
		Method: r.Method, URI: x.uri, UserAgent: r.UserAgent(), Header: r.Header, Addr: network.Plain(addr),
		Authority: x.authority(), Host: x.hostKey(), Server: x,
	}
}

// authority returns the Host that the client sent, to us or to a trusted proxy.
func (x *exchange) authority() string {
	if hosts := x.r.Header["X-Forwarded-Host"]; len(hosts) > 0 && x.isFromTrustedProxy() {
		return hosts[len(hosts)-1] // of several, reverse_proxy passes on the last
	}
	return x.r.Host
}

// hostKey says whose robots.txt binds the request.
func (x *exchange) hostKey() source.Key {
	r := x.r
	key := source.Key{Host: source.CanonicalHost(r.Host), HTTPS: r.TLS != nil}
	if listen := x.server.Listen; len(listen) > 0 {
		key.Server = listen[0] // unlike the server's name, it is the same after a reload
	}
	if !x.isFromTrustedProxy() {
		return key
	}
	// Of several, reverse_proxy passes on the last.
	if proto := r.Header["X-Forwarded-Proto"]; len(proto) > 0 {
		key.HTTPS = strings.HasPrefix(strings.ToLower(proto[len(proto)-1]), "https")
	}
	if host := source.CanonicalHost(x.authority()); host != key.Host && httpguts.ValidHostHeader(host) {
		key.Forwarded = host
	}
	return key
}

func (x *exchange) isFromTrustedProxy() bool {
	trusted, _ := caddyhttp.GetVar(x.r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	return trusted
}

// Origin implements gate.Server. The way to robots.txt is the whole server and
// not the next handler, since any route may be the one that serves it.
func (x *exchange) Origin(key source.Key) source.Origin {
	traits := x.site.config.traitsOf(x.server)
	origin := source.Origin{Handler: x.server, Key: key, Names: traits.hasSite}
	if traits.checks != "" {
		origin.Health = traits
	}
	origin.LocalAddr, _ = x.r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if x.r.TLS != nil {
		state := *x.r.TLS
		state.PeerCertificates, state.VerifiedChains = nil, nil // the fetch is nobody's
		origin.TLS = &state
	}
	return origin
}

// Names implements gate.Server.
func (x *exchange) Names(key source.Key) bool {
	usual := key.UsualPorts()
	return key.Forwarded == "" && slices.Contains(usual[:], key) && x.site.config.traitsOf(x.server).named[key.Hostname()]
}

// Peer implements gate.Server.
func (x *exchange) Peer() gate.Peer {
	remote, _ := netip.ParseAddrPort(x.r.RemoteAddr)
	return gate.Peer{Addr: network.Plain(remote.Addr()), Trusted: x.isFromTrustedProxy(), Strict: x.server.TrustedProxiesStrict > 0}
}

// clientURI returns the path and query that the client sent, before any rewrite.
// It is empty for a request that Caddy made itself, such as a template's include.
func clientURI(r *http.Request) string {
	uri, url := r.RequestURI, r.URL
	if original, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request); ok {
		uri, url = original.RequestURI, original.URL
	}
	if uri != "" && uri[0] != '/' {
		return url.RequestURI() // "GET http://host/path", as sent to proxies
	}
	return uri
}
