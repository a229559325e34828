package source

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// maxName is the length of the longest DNS name.
const maxName = 253

// A Key says whose robots.txt is meant. Its hosts are as CanonicalHost returns them.
type Key struct {
	Server string // the listening address, since two listeners may serve different sites under one Host
	Host   string
	HTTPS  bool // as the client sees it

	Forwarded string // the host that the client asked a trusted proxy for, if that is another
}

// CanonicalHost gives one form to all the spellings of a Host: lower case, with
// no final dot and no default port. It is empty for a host that no site can have.
func CanonicalHost(host string) string {
	name, port := splitPort(host)
	name, port = strings.TrimRight(name, "."), strings.TrimLeft(port, "0")
	if len(name) > maxName {
		return ""
	}
	if len(port) > len("65535") {
		port = ""
	}
	return joinPort(strings.ToLower(name), port)
}

// splitPort keeps the brackets of an IPv6 address, and takes a host without a port.
func splitPort(host string) (name, port string) {
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		return host[:i], host[i+1:]
	}
	return host, ""
}

func joinPort(name, port string) string {
	if port == "" || port == "80" || port == "443" {
		return name
	}
	return name + ":" + port
}

// UsualPorts returns the key as honest clients most likely spell it: without a
// port, and with the listener's. Caddy ignores the port in a Host, so a client can make one up.
func (k Key) UsualPorts() [2]Key {
	name, _ := splitPort(k.Host)
	_, port, _ := net.SplitHostPort(k.Server)
	bare, listening := k, k
	bare.Host, listening.Host = name, joinPort(name, port)
	return [2]Key{bare, listening}
}

// Folded gives one key to all the ports that are not usual, so that made-up ports cause no fetch each.
func (k Key) Folded() Key {
	if name, port := splitPort(k.Host); port != "" && !strings.HasSuffix(k.Server, k.Host[len(name):]) {
		k.Host = name + ":*"
	}
	if name, port := splitPort(k.Forwarded); port != "" {
		k.Forwarded = name + ":*"
	}
	return k
}

// Site returns the host as the client knows it.
func (k Key) Site() string { return cmp.Or(k.Forwarded, k.Host) }

// Hostname returns Site without its port.
func (k Key) Hostname() string { return (&url.URL{Host: k.Site()}).Hostname() }

// Scheme returns "http" or "https".
func (k Key) Scheme() string {
	if k.HTTPS {
		return "https"
	}
	return "http"
}

// Clone returns a key that keeps no request's memory alive.
func (k Key) Clone() Key {
	k.Host, k.Forwarded = strings.Clone(k.Host), strings.Clone(k.Forwarded)
	return k
}
