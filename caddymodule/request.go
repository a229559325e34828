package caddymodule

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/net/http/httpguts"

	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

// An exchange is one request on its way through a handler. It is the site's
// view of the server, and the source of the placeholders and the access log's fields.
type exchange struct {
	site.Exchange
	handler *loadedHandler
	r       *http.Request
	server  *caddyhttp.Server
	arrival arrival
	trusted bool // the peer is one of the server's trusted proxies
}

// describe sets the facts of the request as the client sent it, whatever handlers have changed since.
func (x *exchange) describe(uri string) {
	r := x.r
	x.noteArrival()
	text, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	x.trusted, _ = caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	addr, _ := netip.ParseAddr(text)
	x.Request = request.Facts{
		Method: r.Method, URI: uri, UserAgent: r.UserAgent(), Header: r.Header, Addr: network.Plain(addr), Arrived: time.Now(),
		Authority: x.arrival.host, Route: x,
		Host: source.Key{Server: x.listener(), Host: source.CanonicalHost(x.arrival.host), HTTPS: r.TLS != nil},
	}
	if x.trusted {
		believeProxy(&x.Request)
	}
}

// original returns the request's URL and address from before any rewrite.
func (x *exchange) original() (requestURI string, u *url.URL, remoteAddr string) {
	original, ok := x.r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	if !ok || original.URL == nil {
		x.handler.config.warnOfCaddy("a request's first URL is not kept, so a URL is judged as earlier handlers have rewritten it")
		return x.r.RequestURI, x.r.URL, x.r.RemoteAddr
	}
	return original.RequestURI, original.URL, original.RemoteAddr
}

// believeProxy takes the scheme and the Host that the client sent to a trusted proxy. Of several, reverse_proxy passes on the last.
func believeProxy(req *request.Facts) {
	if proto := req.Header["X-Forwarded-Proto"]; len(proto) > 0 {
		req.Host.HTTPS = strings.HasPrefix(strings.ToLower(proto[len(proto)-1]), "https")
	}
	if hosts := req.Header["X-Forwarded-Host"]; len(hosts) > 0 {
		req.Authority = hosts[len(hosts)-1]
		if host := source.CanonicalHost(req.Authority); host != req.Host.Host && httpguts.ValidHostHeader(host) {
			req.Host.Forwarded = host
		}
	}
}

// listener returns the address that the request came to, as the configuration has it.
// Unlike the server's name, that is the same after a reload.
func (x *exchange) listener() string {
	listen := x.server.Listen
	if len(listen) == 0 {
		return ""
	}
	if len(listen) > 1 && x.localAddr() != nil {
		_, port, _ := net.SplitHostPort(x.localAddr().String())
		return listen[max(0, slices.IndexFunc(listen, func(l string) bool { return strings.HasSuffix(l, ":"+port) }))]
	}
	return listen[0]
}

func (x *exchange) localAddr() net.Addr {
	addr, _ := x.r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return addr
}

// Origin implements request.Route. The way to robots.txt is the whole server and
// not the next handler, since any route may be the one that serves it.
func (x *exchange) Origin(key source.Key) source.Origin {
	traits := x.handler.config.traitsOf(x.server)
	origin := source.Origin{
		Handler: x.server, Key: key, LocalAddr: x.localAddr(), PeerAddr: x.r.RemoteAddr,
		Names: traits.hasSite, HealthChecks: traits.healthChecks(key.Host),
	}
	if x.r.TLS != nil {
		state := *x.r.TLS
		state.PeerCertificates, state.VerifiedChains = nil, nil // the fetch is nobody's
		origin.TLS = &state
	}
	return origin
}

// Names implements request.Route.
func (x *exchange) Names(key source.Key) bool {
	usual := key.UsualPorts()
	return key.Forwarded == "" && slices.Contains(usual[:], key) && x.handler.config.traitsOf(x.server).named[key.Hostname()]
}

// Peer implements request.Route.
func (x *exchange) Peer() request.Peer {
	remote, _ := netip.ParseAddrPort(x.r.RemoteAddr)
	return request.Peer{Addr: network.Plain(remote.Addr()), Trusted: x.trusted, Strict: x.server.TrustedProxiesStrict > 0}
}

// Resend implements site.Server.
func (x *exchange) Resend(w http.ResponseWriter, change func(*http.Request) *http.Request) {
	r := *x.r
	r.RequestURI, r.URL, r.RemoteAddr = x.original()
	r.URL = new(*r.URL)
	r.Host, r.Header = x.arrival.host, x.arrival.header.Clone()
	x.server.ServeHTTP(w, change(&r))
}

// Error implements site.Server. It is not caddyhttp.Error, whose ID and stack trace cost more than a refusal.
func (*exchange) Error(status int, cause error) error {
	return caddyhttp.HandlerError{StatusCode: status, Err: cause}
}

// StatusOf implements site.Server.
func (*exchange) StatusOf(err error) int {
	return caddyhttp.Error(http.StatusInternalServerError, err).StatusCode
}

// clientURI returns the path and query that the client sent, before any rewrite.
// It is empty for a request that Caddy made itself, such as a template's include.
func (x *exchange) clientURI() string {
	uri, u, _ := x.original()
	if uri != "" && uri[0] != '/' {
		return u.RequestURI() // "GET http://host/path", as sent to proxies
	}
	return uri
}
