package integration

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// User-Agent headers.
const (
	browser   = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36"
	gooru     = "Gooru-WebSpider/1.0 (Linux; PI)"
	googlebot = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	slurp     = "Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/help/us/ysearch/slurp)"
	gptBot    = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"
	fooBot    = "FooBot/1.0 (+https://example.com/bot)"
	curl      = "curl/8.5.0"
	app       = "Zephyr/2.0"
)

// An endpoint is a server on loopback, and a client that adds nothing of its own.
type endpoint struct {
	t      *testing.T
	scheme string
	addr   string
	client *http.Client
}

func newEndpoint(t *testing.T) endpoint {
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	return endpoint{t: t, scheme: "http", addr: freeAddr(t), client: &http.Client{
		Transport:     transport,
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (e endpoint) port() string {
	_, port, _ := net.SplitHostPort(e.addr)
	return port
}

// request builds a request with exactly the given target. Headers come as name, value, name…
func (e endpoint) request(method, agent, target, body string, headers ...string) *http.Request {
	req := &http.Request{
		Method: method, URL: &url.URL{Scheme: e.scheme, Host: e.addr, Opaque: target},
		Header: http.Header{"User-Agent": {agent}},
	}
	if strings.HasPrefix(target, "//") {
		req.URL.Opaque, req.URL.Path = "", target // as Opaque, it would be taken for a host
	}
	if body != "" {
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Add(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	return req
}

func (e endpoint) get(agent, target string, headers ...string) reply {
	return e.send(http.MethodGet, agent, target, "", headers...)
}

func (e endpoint) send(method, agent, target, body string, headers ...string) reply {
	r := reply{t: e.t, asked: method + " " + clip(target) + " as " + clip(agent)}
	resp, err := e.client.Do(e.request(method, agent, target, body, headers...))
	if r.err = err; err != nil {
		return r
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	r.status, r.proto, r.header, r.trailer, r.body, r.err = resp.StatusCode, resp.Proto, resp.Header, resp.Trailer, string(data), err
	return r
}

// getHTTP10 asks as the oldest crawlers do, with no Host. The reply's body is the whole response.
func (e endpoint) getHTTP10(agent, target string) reply {
	conn, err := net.Dial("tcp", e.addr)
	expect.NoError(e.t, err)
	defer conn.Close()
	write(conn, "GET "+target+" HTTP/1.0\r\nUser-Agent: "+agent+"\r\n\r\n")
	data, err := io.ReadAll(conn)
	return reply{t: e.t, asked: "GET " + target + " over HTTP/1.0", body: string(data), err: err}
}

// A reply is a whole response. Its methods check it, and chain.
type reply struct {
	t     *testing.T
	asked string

	status          int
	proto           string
	header, trailer http.Header
	body            string
	err             error
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.err != nil || r.status != status {
		r.t.Errorf("%s: got %d (error: %v), want %d; the body is %q", r.asked, r.status, r.err, status, clip(r.body))
	}
	return r
}

// equals checks for a 200 with exactly this body.
func (r reply) equals(body string) reply {
	r.t.Helper()
	if r.is(http.StatusOK); r.body != body {
		r.t.Errorf("%s:\n got %q\nwant %q", r.asked, clip(r.body), clip(body))
	}
	return r
}

func (r reply) has(parts ...string) reply {
	r.t.Helper()
	if !containsAll(r.body, parts) {
		r.t.Errorf("%s: want %q in %q", r.asked, parts, clip(r.body))
	}
	return r
}

func (r reply) lacks(part string) reply {
	r.t.Helper()
	if strings.Contains(r.body, part) {
		r.t.Errorf("%s: want no %q in %q", r.asked, part, clip(r.body))
	}
	return r
}

// with checks a header's lines, joined by " | ". An empty value wants none.
func (r reply) with(name, value string) reply {
	r.t.Helper()
	if got := strings.Join(r.header.Values(name), " | "); got != value {
		r.t.Errorf("%s: %s is %q, want %q", r.asked, name, got, value)
	}
	return r
}

func (r reply) isBroken() {
	r.t.Helper()
	if r.err == nil {
		r.t.Errorf("%s: got a finished %d, want a broken transfer; the body is %q", r.asked, r.status, clip(r.body))
	}
}

func clip(text string) string { return text[:min(len(text), 600)] }
