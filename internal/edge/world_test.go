package edge

import (
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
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

// A world is an Engine with a clock and an origin that a test controls.
type world struct {
	t      *testing.T
	engine *Engine
	log    *zap.Logger
	logs   *observer.ObservedLogs
	clock  *expect.Clock

	healthChecks string
	named        string
	peer         gate.Peer
	serving      *testSite // the site that /robots.txt passes through, if any

	mu      sync.Mutex
	ticks   time.Duration
	origin  http.HandlerFunc
	fetches int
	limits  map[string]int
}

func newWorld(t *testing.T, robotsTxt string) *world {
	core, logs := observer.New(zap.InfoLevel)
	w := &world{t: t, log: zap.New(core), logs: logs, clock: expect.NewClock(), limits: make(map[string]int)}
	w.publish(robotsTxt)
	w.engine = NewEngine(capacity.Clock{Now: w.now, AfterFunc: w.clock.AfterFunc}, Hooks{
		Hooks: gate.Hooks{Fetched: func(source.Result) {}, Limited: func(l gate.Limit) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.limits[l.String()]++
		}},
		Stripped: func(htmlfilter.Region) {}, Unfiltered: func(string) {},
	})
	t.Cleanup(func() { expect.NoError(t, w.engine.Close()) })
	return w
}

// now moves on a little with each reading, as a real clock does.
func (w *world) now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ticks++
	return w.clock.Now().Add(w.ticks)
}

func (w *world) advance(d time.Duration) { w.clock.Advance(d) }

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
	w.advance(time.Minute + time.Second)
}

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
func (w *world) wantLimit(l string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if logged := w.logs.Filter(func(e observer.LoggedEntry) bool { return e.ContextMap()["limit"] == l }).Len(); w.limits[l] == 0 || logged == 0 {
		w.t.Errorf("the limit %s was counted %d times and logged %d times", l, w.limits[l], logged)
	}
}

// A testSite is a Site in its world.
type testSite struct {
	*Site
	w *world
}

type option func(*Options)

func (w *world) site(options ...option) *testSite {
	w.t.Helper()
	opts := Options{Options: gate.Options{Policy: policy.Default(), Log: w.log, Loaded: w.now()}, PageLog: w.log}
	for _, set := range options {
		set(&opts)
	}
	s, err := w.engine.NewSite(opts)
	expect.NoError(w.t, err)
	return &testSite{s, w}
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

func (s *testSite) want(cause policy.Cause, agent, target string) {
	s.w.t.Helper()
	if d := s.judge(agent, target); d.Cause != cause {
		s.w.t.Errorf("%s on %s: the cause is %s, want %s", agent, target, d.Cause, cause)
	}
}

// judge returns the decision on a GET.
func (s *testSite) judge(agent, target string) gate.Decision { return s.get(agent, target).Decision }

// read returns what a client gets for /robots.txt.
func (s *testSite) read(agent, host string) (status int, body string) {
	got := s.get(agent, host+"/robots.txt")
	return got.Code, got.Body.String()
}
