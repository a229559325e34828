package site

import (
	"cmp"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

const clientAddr = "203.0.113.9:4000"

// newRequest makes one for a target, which is a path on the shop or a host and a path. Headers come as name, value, name…
func newRequest(method, agent, target string, headers ...string) *http.Request {
	i := strings.IndexByte(target, '/')
	r := httptest.NewRequest(method, target[i:], nil)
	r.Host, r.RemoteAddr = cmp.Or(target[:i], shop), clientAddr
	r.Header.Set("User-Agent", agent)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

// A trip is the Server of one request, and then its outcome.
type trip struct {
	*httptest.ResponseRecorder
	policy.Decision

	x             Exchange
	site          *testSite
	live, arrived *http.Request
}

func (s *testSite) get(agent, target string, headers ...string) *trip {
	return s.do(newRequest(http.MethodGet, agent, target, headers...))
}

func (s *testSite) do(r *http.Request) *trip {
	rec := httptest.NewRecorder()
	t := s.run(rec, r)
	t.ResponseRecorder = rec
	return t
}

// run is the web server: it sends a request through the site to the origin, and answers an error.
func (s *testSite) run(w http.ResponseWriter, r *http.Request) *trip {
	t := &trip{site: s, live: r, arrived: r.Clone(r.Context())}
	tick()
	t.x.Request = request.Facts{
		Method: r.Method, URI: r.RequestURI, UserAgent: r.UserAgent(), Header: r.Header, Addr: netip.MustParseAddrPort(r.RemoteAddr).Addr(), Arrived: time.Now(),
		Authority: r.Host, Host: source.Key{Server: ":8080", Host: source.CanonicalHost(r.Host), HTTPS: r.TLS != nil}, Route: t,
	}
	if err := s.Serve(w, r, &t.x, toOrigin{s.w}, t); err != nil {
		w.WriteHeader(t.StatusOf(err))
	}
	return t
}

type toOrigin struct{ *world }

func (w toOrigin) ServeHTTP(rw http.ResponseWriter, r *http.Request) error {
	w.mu.Lock()
	origin := w.origin
	if rules.OwnFetchOf(r.Context()) != nil {
		w.fetches++
	}
	w.mu.Unlock()
	origin(rw, r)
	return nil
}

func (t *trip) Record()  { t.Decision = t.x.Decision }
func (t *trip) SkipLog() {}

func (t *trip) Resend(w http.ResponseWriter, change func(*http.Request) *http.Request) {
	t.site.run(w, change(t.arrived))
}

type statusError int

func (e statusError) Error() string { return http.StatusText(int(e)) }

func (*trip) Error(status int, _ error) error { return statusError(status) }

func (*trip) StatusOf(err error) int {
	status, _ := errors.AsType[statusError](err)
	return cmp.Or(int(status), http.StatusInternalServerError)
}

func (t *trip) Origin(key source.Key) source.Origin {
	w := t.site.w
	server := func(rw http.ResponseWriter, r *http.Request) {
		if w.serving != nil {
			w.serving.run(rw, r)
		} else {
			_ = toOrigin{w}.ServeHTTP(rw, r) // it returns no error
		}
	}
	return source.Origin{
		Handler: http.HandlerFunc(server), Key: key, PeerAddr: t.arrived.RemoteAddr, HealthChecks: w.healthChecks, Names: func(string) bool { return false },
	}
}

func (t *trip) Names(key source.Key) bool { return key.Host == t.site.w.named }
func (t *trip) Peer() request.Peer        { return t.site.w.peer }
