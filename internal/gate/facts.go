package gate

import (
	"net/http"
	"net/netip"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// Facts are what the gate is told of one request.
// A Snapshot needs neither Host nor Server.
type Facts struct {
	Method    string
	URI       string // the path and query as the client sent them
	UserAgent string
	Header    http.Header // may be nil
	Addr      netip.Addr  // the client's, as network.Plain gives it; may be zero

	// Client stands in for UserAgent when the caller knows who is asking,
	// as a command does that is given a catalogue name.
	Client *crawler.Client

	Pressed bool // the request is the press of a challenge's button

	Authority string // the Host as the client sent it, which a signature covers
	Host      source.Key
	Server    Server
}

// A Server is the gate's way to what a request came through.
// The gate asks it only when it must, and only while Judge runs.
type Server interface {
	// Origin returns the way to a host's robots.txt, which may outlive the request.
	Origin(source.Key) source.Origin
	// Names reports whether the configuration names a host, and not by a wildcard.
	Names(source.Key) bool
	// Peer describes the other end of the connection.
	Peer() Peer
}

// A Peer is whoever opened the connection: the client, or a proxy.
type Peer struct {
	Addr    netip.Addr
	Trusted bool // it is one of the server's trusted proxies
	Strict  bool // the server takes no client's word for its address
}

// IsRead reports whether the request is a GET or a HEAD.
func (f *Facts) IsRead() bool { return f.Method == http.MethodGet || f.Method == http.MethodHead }

func (f *Facts) identify(p *policy.Policy) crawler.Client {
	if f.Client != nil {
		return *f.Client
	}
	return p.Identify(f.UserAgent, f.Method)
}
