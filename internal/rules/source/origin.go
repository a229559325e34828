package source

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	robotsPath   = "/robots.txt"
	userAgent    = "caddy-robots"
	maxRedirects = 5 // RFC 9309, section 2.3.1.2

	// nobodysAddr is reserved for documentation. A client's own address might
	// be blocked, and its 403 would then stand for everyone.
	nobodysAddr = "192.0.2.1:0"
)

// An Origin fetches one host's robots.txt from a handler, as a crawler would get it.
type Origin struct {
	Handler   http.Handler
	Key       Key
	TLS       *tls.ConnectionState // nil for plain HTTP
	LocalAddr net.Addr
	PeerAddr  string // of the connection whose request caused the fetch

	// Names reports whether the handler has a site for a host by name, not as a catch-all.
	Names func(host string) bool

	// HealthChecks names the host's proxies if they have passive health checks, which count a failed fetch.
	HealthChecks string
}

// Fetch gets the file.
func (o Origin) Fetch(ctx context.Context) Answer {
	answer := o.follow(ctx, nobodysAddr)
	// A route may admit only some addresses, such as a CDN's. Nothing has reached the origin yet, so the
	// peer's address can be tried. A refusal may be meant for that peer alone, so it does not count.
	if answer.Problem == unanswered && o.PeerAddr != "" {
		if again := o.follow(ctx, o.PeerAddr); again.Result != Forbidden {
			answer = again
		}
	}
	answer.Harmful = answer.Result == Failed && answer.Problem != unanswered && o.HealthChecks != ""
	return answer
}

// follow sends the request for /robots.txt, and one for each redirect.
func (o Origin) follow(ctx context.Context, remoteAddr string) Answer {
	target := &url.URL{Scheme: o.Key.Scheme(), Host: o.Key.Site(), Path: robotsPath}
	var first Reply
	var redirects []string
	elsewhere := func(why string) Answer {
		return Answer{Result: Elsewhere, Redirects: redirects, Reply: first, Problem: "/robots.txt " + why + `; give the rules with the "file" option`}
	}
	for hops := 0; ; hops++ {
		rec := record(o.Handler, o.request(ctx, target, remoteAddr))
		last := rec.reply()
		if ctx.Err() != nil {
			return rec.answer(ctx)
		}
		if hops == 0 {
			first = last
		}
		if target.Host != o.Key.Site() && rec.err == nil && (rec.status == 0 || MeansNoRules(rec.status)) {
			return elsewhere(fmt.Sprintf("redirects to %.200q, which this server does not serve", target))
		}
		if rec.status/100 != 3 {
			answer := rec.answer(ctx)
			answer.Redirects = redirects
			return answer
		}
		next, err := target.Parse(last.Location)
		switch {
		case err != nil || last.Location == "" || len(last.Location) > matcher.MaxPath:
			return elsewhere(fmt.Sprintf("answers %d with no usable Location", rec.status))
		case !o.serves(next):
			return elsewhere(fmt.Sprintf("redirects to %.200q, outside this server", next.Redacted()))
		case hops == maxRedirects:
			return elsewhere("redirects in a loop, or more than five times")
		}
		target = next
		target.Host = CanonicalHost(target.Host)
		if target.Hostname() == o.Key.Hostname() {
			redirects = append(redirects, target.RequestURI())
		}
	}
}

// serves reports whether a URL is one of this server's. A catch-all site would
// answer for any name, with a file that may be no part of what crawlers read.
func (o Origin) serves(u *url.URL) bool {
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return false
	}
	if port := ":" + u.Port(); port != ":" && port != ":80" && port != ":443" {
		return strings.HasSuffix(o.Key.Site(), port) || o.LocalAddr != nil && strings.HasSuffix(o.LocalAddr.String(), port)
	}
	host := CanonicalHost(u.Hostname())
	return strings.TrimPrefix(host, "www.") == strings.TrimPrefix(o.Key.Hostname(), "www.") || o.Names(host)
}

func (o Origin) request(ctx context.Context, target *url.URL, remoteAddr string) *http.Request {
	if o.LocalAddr != nil {
		ctx = context.WithValue(ctx, http.LocalAddrContextKey, o.LocalAddr)
	}
	// Asking for gzip keeps the proxy from decoding it, less forgivingly than crawlers do.
	req := &http.Request{
		Method: http.MethodGet, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		URL:        &url.URL{Path: "/" + strings.TrimPrefix(target.Path, "/"), RawPath: target.RawPath, RawQuery: target.RawQuery},
		RequestURI: target.RequestURI(),
		Host:       target.Host,
		Header:     http.Header{"User-Agent": {userAgent}, "Accept": {"*/*"}, "Accept-Encoding": {"gzip"}},
		Body:       http.NoBody,
		RemoteAddr: remoteAddr,
		TLS:        o.TLS,
	}
	if (target.Scheme == "https") != (o.TLS != nil) {
		req.Header.Set("X-Forwarded-Proto", target.Scheme)
	}
	if o.Key.Forwarded != "" && target.Hostname() == o.Key.Hostname() {
		req.Host = o.Key.Host
		req.Header.Set("X-Forwarded-Host", target.Host)
	}
	// Keys have no final dot, but Caddy serves a site that is written with one only under that spelling.
	if name, port := splitPort(req.Host); o.Names(name+".") && !o.Names(name) {
		req.Host = joinPort(name+".", port)
	}
	// A crawler would make a new connection for another host, and strict_sni_host
	// wants the two names to agree. It also guards hosts that ask for a client
	// certificate, so a redirect may lead to their robots.txt and to nothing else.
	if o.TLS != nil && (target.Path == robotsPath || target.Hostname() == o.Key.Hostname()) {
		state := *o.TLS
		state.ServerName = (&url.URL{Host: req.Host}).Hostname()
		req.TLS = &state
	}
	if req.Host == "" {
		req.Proto, req.ProtoMinor = "HTTP/1.0", 0 // as the client was, since HTTP/1.1 needs a Host
	}
	return req.WithContext(ctx)
}
