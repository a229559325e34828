package gate

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	fooBot  = "FooBot/1.0"
	barBot  = "BarBot/1.0"
	gptBot  = "GPTBot/1.2"

	noPrivate = "User-agent: *\nDisallow: /private/\n"
	noNews    = "User-agent: *\nDisallow: /news/\n"
	shop      = "shop.example"
)

// A world is an Engine with a clock and an origin that a test controls. It is the gate's Server.
type world struct {
	t      *testing.T
	engine *Engine
	log    *zap.Logger
	logs   *observer.ObservedLogs

	healthChecks string
	named        string
	peer         Peer
	serving      *Site // the site that /robots.txt passes through, if any

	mu      sync.Mutex
	time    time.Time
	origin  http.HandlerFunc
	fetches int
	limits  map[Limit]int
}

func newWorld(t *testing.T, robotsTxt string) *world {
	core, logs := observer.New(zap.InfoLevel)
	w := &world{t: t, log: zap.New(core), logs: logs, time: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), limits: make(map[Limit]int)}
	w.publish(robotsTxt)
	w.engine = NewEngine(w.now, Hooks{Fetched: func(source.Result) {}, Limited: func(l Limit) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.limits[l]++
	}})
	t.Cleanup(func() { expect.NoError(t, w.engine.Close()) })
	return w
}

// now moves on a little with each reading, as a real clock does.
func (w *world) now() time.Time { return w.advance(time.Nanosecond) }

func (w *world) advance(d time.Duration) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.time = w.time.Add(d)
	return w.time
}

func (w *world) handle(origin http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.origin = origin
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (w *world) publish(robotsTxt string) { w.handle(answering(http.StatusOK, robotsTxt)) }

// change gives the origin a new answer, and lets the copy become due.
func (w *world) change(origin http.HandlerFunc) {
	w.handle(origin)
	w.advance(defaultRefresh + time.Second)
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	own := OwnFetchOf(r.Context())
	if own != nil && w.serving != nil {
		if body, answered := w.serving.Answer(own, r.RequestURI); answered {
			_, _ = rw.Write(body)
			return
		}
	}
	w.mu.Lock()
	origin := w.origin
	if own != nil && !own.probe {
		w.fetches++
	}
	w.mu.Unlock()
	origin(rw, r)
}

func (w *world) Origin(key source.Key) source.Origin {
	origin := source.Origin{Handler: w, Key: key, Names: func(string) bool { return false }}
	if w.healthChecks != "" {
		origin.Health = oneCheckedProxy(w.healthChecks)
	}
	return origin
}

type oneCheckedProxy string

func (p oneCheckedProxy) ID() string                 { return string(p) }
func (oneCheckedProxy) Behind(string) source.Proxies { return source.Proxies{Checked: true} }

func (w *world) Names(key source.Key) bool { return key.Host == w.named }
func (w *world) Peer() Peer                { return w.peer }

func (w *world) wantFetches(want int) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fetches != want {
		w.t.Errorf("the origin has had %d fetches, want %d", w.fetches, want)
	}
}

func (w *world) wantLog(want int, text string) {
	w.t.Helper()
	if got := w.logs.FilterMessageSnippet(text).Len(); got != want {
		w.t.Errorf("%d log lines say %q, want %d", got, text, want)
	}
}

// wantLimit checks that a limit was counted and logged.
func (w *world) wantLimit(l Limit) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if logged := w.logs.FilterMessage(limits[l].warning).Len(); w.limits[l] == 0 || logged == 0 {
		w.t.Errorf("the limit %s was counted %d times and logged %d times", l, w.limits[l], logged)
	}
}

// A testSite is a Site in its world.
type testSite struct {
	*Site
	w *world
}

type option func(*Options)

func (w *world) site(options ...option) testSite {
	w.t.Helper()
	opts := Options{Policy: policy.Default(), Log: w.log, Loaded: w.now()}
	for _, set := range options {
		set(&opts)
	}
	s, err := w.engine.NewSite(opts)
	expect.NoError(w.t, err)
	return testSite{s, w}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func withGrace(o *Options) { o.Policy.Grace = 24 * time.Hour }
func withDelay(o *Options) { o.Policy.MaxDelay = 30 * time.Second }
func observing(o *Options) { o.Policy.Observe = true }

func withRules(text string) option { return func(o *Options) { o.Local.Text = text } }

func withBlock(words ...string) option {
	return func(o *Options) { o.Policy.Block = must(policy.ParseBlocklist(o.Policy.Catalog, words...)) }
}

// facts returns a GET of a target, which is a path on the shop or a host and a path.
func (s testSite) facts(agent, target string) Facts {
	i := strings.IndexByte(target, '/')
	return Facts{
		Method: http.MethodGet, URI: target[i:], UserAgent: agent, Header: http.Header{}, Addr: netip.MustParseAddr("203.0.113.9"),
		Host: source.Key{Server: ":8080", Host: source.CanonicalHost(cmp.Or(target[:i], shop))}, Server: s.w,
	}
}

func (s testSite) judge(agent, target string) Decision {
	return s.Judge(context.Background(), s.facts(agent, target))
}

func (s testSite) want(cause policy.Cause, agent, target string) {
	s.w.t.Helper()
	if d := s.judge(agent, target); d.Cause != cause {
		s.w.t.Errorf("%s on %s: the cause is %s, want %s", agent, target, d.Cause, cause)
	}
}

// read asks for /robots.txt as the handler does, and returns what the client gets.
func (s testSite) read(agent, host string) (status int, body string) {
	ctx, f := context.Background(), s.facts(agent, host+"/robots.txt")
	d := s.Judge(ctx, f)
	s.Expire(&f)
	watch := s.WatchRead(ctx, &f, &d)
	req := httptest.NewRequest(http.MethodGet, "/robots.txt", nil)
	if s.Publishes() {
		file := s.RobotsTxt(ctx, &f, func() source.Answer { return source.Ask(s.w, req) })
		if status, body = http.StatusOK, string(file.Body); file.Unavailable != nil {
			status = file.Unavailable.Reply.Status
		}
	} else {
		rec := httptest.NewRecorder()
		s.w.ServeHTTP(rec, req)
		status, body = rec.Code, rec.Body.String()
	}
	if watch != nil {
		watch(status)
	}
	return status, body
}
