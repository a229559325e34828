package source

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/coding"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	userAgent    = "caddy-robots"
	maxRedirects = 5 // RFC 9309, section 2.3.1.2

	// remoteAddr is reserved for documentation. A client's own address might
	// be blocked, and its 403 would then stand for everyone.
	remoteAddr = "192.0.2.1:0"

	// statusCanceled is what Caddy writes for a request whose context ends.
	statusCanceled = 499
)

// An Origin fetches one host's robots.txt from a handler, as a crawler would get it.
type Origin struct {
	Handler   http.Handler
	Key       Key
	TLS       *tls.ConnectionState // nil for plain HTTP
	LocalAddr net.Addr
}

// Fetch gets the file.
func (o Origin) Fetch(ctx context.Context) Answer {
	target := &url.URL{Scheme: o.Key.Scheme(), Host: o.Key.Host, Path: "/robots.txt"}
	var first Reply
	var redirects []string
	elsewhere := func(why string) Answer {
		return Answer{Result: Elsewhere, Redirects: redirects, Reply: first, Problem: "/robots.txt " + why + `; give the rules with the "file" option`}
	}
	for hops := 0; ; hops++ {
		rec := o.get(ctx, target)
		last := Reply{Status: rec.status, Location: rec.header.Get("Location"), RetryAfter: rec.header.Get("Retry-After")}
		if hops == 0 {
			first = last
		}
		// No site answered for that name, or a catch-all one knows nothing of it.
		if target.Host != o.Key.Host && rec.err == nil && (rec.status == 0 || rec.status/100 == 4 && !isTransient(rec.status)) {
			return elsewhere(fmt.Sprintf("redirects to %.200q, which this server does not serve", target))
		}
		if rec.status/100 != 3 {
			answer := judge(ctx, rec)
			answer.Redirects, answer.Reply = redirects, last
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
		target.Host = strings.ToLower(target.Host)
		if target.Hostname() == o.Key.Hostname() {
			redirects = append(redirects, target.RequestURI())
		}
	}
}

// serves reports whether a URL may be one of this server's.
func (o Origin) serves(u *url.URL) bool {
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return false
	}
	port := ":" + u.Port()
	return port == ":" || port == ":80" || port == ":443" || strings.HasSuffix(o.Key.Host, port) ||
		o.LocalAddr != nil && strings.HasSuffix(o.LocalAddr.String(), port)
}

func (o Origin) get(ctx context.Context, target *url.URL) (rec *recorder) {
	if o.LocalAddr != nil {
		ctx = context.WithValue(ctx, http.LocalAddrContextKey, o.LocalAddr)
	}
	req := &http.Request{
		Method: http.MethodGet, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		URL:        &url.URL{Path: "/" + strings.TrimPrefix(target.Path, "/"), RawPath: target.RawPath, RawQuery: target.RawQuery},
		RequestURI: target.RequestURI(),
		Host:       target.Host,
		Header:     http.Header{"User-Agent": {userAgent}, "Accept": {"*/*"}},
		Body:       http.NoBody,
		RemoteAddr: remoteAddr,
		TLS:        o.TLS,
	}
	if (target.Scheme == "https") != (o.TLS != nil) {
		req.Header.Set("X-Forwarded-Proto", target.Scheme)
	}
	rec = &recorder{header: http.Header{}}
	defer func() {
		// A proxy aborts with a panic when its upstream breaks, or when we stop reading.
		if cause := recover(); cause != nil && !rec.full {
			rec.err = errCutOff
			if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
				rec.err = fmt.Errorf("a handler panicked: %v", cause)
			}
		}
	}()
	o.Handler.ServeHTTP(rec, req.WithContext(ctx))
	return rec
}

func isTransient(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == statusCanceled
}

// judge turns a final response into an Answer (RFC 9309, section 2.3.1).
func judge(ctx context.Context, rec *recorder) Answer {
	answered := fmt.Sprintf("/robots.txt answered %d", rec.status)
	switch {
	case ctx.Err() != nil:
		return Answer{Problem: "/robots.txt did not arrive in time"}
	case isTransient(rec.status):
		return Answer{Problem: answered}
	case rec.status == http.StatusUnauthorized || rec.status == http.StatusForbidden:
		return Answer{Result: Forbidden, Problem: answered + `; open it to everyone, or give the rules with the "file" option`}
	case rec.status >= 400:
		return Answer{Result: Missing}
	}
	body, err := rec.decoded()
	if err != nil {
		return Answer{Problem: "/robots.txt could not be read: " + err.Error()}
	}
	return Answer{Result: Found, Body: body}
}

var errCutOff = errors.New("its body was cut off")

// decoded returns the whole body, or as much as MaxBody allows.
func (rec *recorder) decoded() ([]byte, error) {
	c := coding.Of(rec.header)
	switch {
	case rec.err != nil:
		return nil, rec.err
	case rec.isShort():
		return nil, errCutOff
	case !c.Known():
		return nil, fmt.Errorf("its Content-Encoding %.40q is not supported", c)
	case len(rec.data) == 0:
		return nil, nil
	}
	var out capped
	if err := c.Decode(&out, bytes.NewReader(rec.data)); err != nil && !out.full {
		return nil, fmt.Errorf("decoding %s: %w", c, err)
	}
	return bytes.Clone(out.data), nil
}
