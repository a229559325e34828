// Package request describes one request as its client sent it, to each step that judges it.
package request

import (
	"net/http"
	"net/netip"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// Facts are what the steps are told of one request. The commands give neither Host nor Route.
type Facts struct {
	Method    string
	URI       string // the path and query as the client sent them
	UserAgent string
	Header    http.Header // may be nil
	Addr      netip.Addr  // the client's, as network.Plain gives it; may be zero
	Arrived   time.Time

	// Client stands in for UserAgent when the caller knows who is asking,
	// as a command does that is given a catalogue name.
	Client *crawler.Client

	Pressed    bool   // the request is the press of a challenge's button
	PressToken string // from that button's form

	Authority string // the Host as the client sent it, which a signature covers
	Host      source.Key
	Route     Route
}

// IsRead reports whether the request is a GET or a HEAD.
func (f *Facts) IsRead() bool { return f.Method == http.MethodGet || f.Method == http.MethodHead }

// A Route is the way by which a request came. Few requests need it, so it is asked only then.
type Route interface {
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
