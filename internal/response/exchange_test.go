package response

import (
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/netip"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	start    = "<!--GooruNoindexStart-->"
	stop     = "<!--GooruNoindexStop-->"
	page     = "<html><body>" + start + "menu" + stop + "story"
	stripped = "<html><body>story"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var stripping = policy.Rewrite{Families: must(htmlfilter.ParseFamilies("gooru")), OwnBody: true}

func gzipped(text string) string {
	var out strings.Builder
	zip := gzip.NewWriter(&out)
	must(io.WriteString(zip, text))
	must(0, zip.Close())
	return out.String()
}

func brotlied(text string) string {
	var out strings.Builder
	br := brotli.NewWriter(&out)
	must(io.WriteString(br, text))
	must(0, br.Close())
	return out.String()
}

// setHeaders takes name, value, name…
func setHeaders(h http.Header, headers []string) {
	for i := 0; i < len(headers); i += 2 {
		h.Add(headers[i], headers[i+1])
	}
}

// A site is a host with a Rewriter of its own, so nothing is known of its origin.
type site struct {
	t        *testing.T
	host     string
	rewriter *Rewriter
	rewrite  policy.Rewrite
	address  string // of its origin, if a proxy connects to one
}

func newSite(t *testing.T) *site {
	return &site{t: t, rewrite: stripping, rewriter: NewRewriter()}
}

// An exchange is one request through a Writer to a recorder. The test plays the
// origin, and the exchange is the Observer. Its checks chain.
type exchange struct {
	t        *testing.T
	request  *http.Request
	w        *Writer
	recorder *httptest.ResponseRecorder

	offered    string // the Accept-Encoding that the origin got
	regions    int
	unfiltered string
	err        error
}

func (x *exchange) Region(htmlfilter.Region)    { x.regions++ }
func (x *exchange) Unfiltered(reason, _ string) { x.unfiltered += reason }

type fakeConn struct {
	net.Conn
	remote string
}

func (c fakeConn) LocalAddr() net.Addr { return tcpAddr("198.51.100.1") }

func (c fakeConn) RemoteAddr() net.Addr {
	if strings.HasPrefix(c.remote, "/") {
		return &net.UnixAddr{Name: c.remote}
	}
	return tcpAddr(c.remote)
}

func tcpAddr(ip string) net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(ip), 80))
}

func (s *site) ask(method, uri string, headers ...string) *exchange {
	x := &exchange{t: s.t, request: httptest.NewRequest(method, uri, nil), recorder: httptest.NewRecorder()}
	x.request.Host = s.host
	setHeaders(x.request.Header, headers)
	x.w = s.rewriter.Wrap(x.recorder, x.request, uri, s.rewrite, x)
	s.t.Cleanup(x.w.Release)
	x.offered = x.request.Header.Get(acceptEncoding)
	if s.address != "" {
		httptrace.ContextClientTrace(x.request.Context()).GotConn(httptrace.GotConnInfo{Conn: fakeConn{remote: s.address}})
	}
	return x
}

func (s *site) get(headers ...string) *exchange { return s.ask(http.MethodGet, "/", headers...) }

func (x *exchange) begin(status int, headers ...string) *exchange {
	setHeaders(x.w.Header(), headers)
	x.w.WriteHeader(status)
	return x
}

func (x *exchange) beginPage(headers ...string) *exchange {
	return x.begin(http.StatusOK, append(headers, "Content-Type", "text/html")...)
}

func (x *exchange) write(text string) *exchange {
	_, _ = io.WriteString(x.w, text) // Finish gives the error again
	return x
}

func (x *exchange) flush() *exchange {
	x.t.Helper()
	expect.NoError(x.t, x.w.FlushError())
	return x
}

func (x *exchange) end(text string) *exchange {
	x.err = x.write(text).w.Finish(nil)
	x.w.Release()
	return x
}

// answerAsNginx serves the page, gzipped if the origin was offered gzip.
func (x *exchange) answerAsNginx(headers ...string) *exchange {
	body := page
	if strings.Contains(x.offered, "gzip") {
		body, headers = gzipped(page), append(headers, "Content-Encoding", "gzip")
	}
	if x.request.Method == http.MethodHead {
		body = ""
	}
	return x.beginPage(headers...).end(body)
}

func (x *exchange) header(name string) string {
	return strings.Join(x.recorder.Result().Header.Values(name), " | ")
}

// received returns what the client can decode of what it has had.
func (x *exchange) received() (string, error) {
	if x.header("Content-Encoding") != "gzip" {
		return x.recorder.Body.String(), nil
	}
	zip, err := gzip.NewReader(bytes.NewReader(x.recorder.Body.Bytes()))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(zip)
	return string(text), err
}

// gives checks a finished response's coding and its decoded body.
func (x *exchange) gives(coding, body string) *exchange {
	x.t.Helper()
	if got, err := x.received(); got != body || err != nil || x.err != nil {
		x.t.Errorf("got %.200q, want %.200q; the client's error is %v, and Finish's %v", got, body, err, x.err)
	}
	return x.with("Content-Encoding", coding)
}

// hasSent checks an unfinished response.
func (x *exchange) hasSent(body string) *exchange {
	x.t.Helper()
	if got, _ := x.received(); got != body {
		x.t.Errorf("the client has %d bytes, %.80q; want %d, %.80q", len(got), got, len(body), body)
	}
	return x
}

func (x *exchange) is(status int) *exchange {
	x.t.Helper()
	if x.recorder.Code != status {
		x.t.Errorf("the status is %d, want %d", x.recorder.Code, status)
	}
	return x
}

// with checks headers, given as name, value, name… An empty value wants none.
func (x *exchange) with(headers ...string) *exchange {
	x.t.Helper()
	for i := 0; i < len(headers); i += 2 {
		if got := x.header(headers[i]); got != headers[i+1] {
			x.t.Errorf("%s is %q, want %q", headers[i], got, headers[i+1])
		}
	}
	return x
}

// forwards checks one of the request's headers.
func (x *exchange) forwards(name, want string) *exchange {
	x.t.Helper()
	if got := x.request.Header.Get(name); got != want {
		x.t.Errorf("the request's %s is %q, want %q", name, got, want)
	}
	return x
}

func (x *exchange) offers(want string) *exchange {
	x.t.Helper()
	return x.forwards(acceptEncoding, want)
}

func (x *exchange) reports(reason string) *exchange {
	x.t.Helper()
	if x.unfiltered != reason {
		x.t.Errorf("the page was reported as unfiltered for %q, want %q", x.unfiltered, reason)
	}
	return x
}
