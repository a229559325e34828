package site

import (
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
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

// A world is an Engine with an origin that a test controls. It lives in a synctest bubble, and so on a fake clock.
type world struct {
	t      *testing.T
	engine *Engine
	log    *logging.Loggers
	logs   *observer.ObservedLogs

	healthChecks string
	named        string
	peer         request.Peer
	serving      *testSite // the site that /robots.txt passes through, if any

	mu      sync.Mutex
	origin  http.HandlerFunc
	fetches int
	limits  map[string]int
}

func newWorld(t *testing.T, robotsTxt string) *world {
	core, logs := observer.New(zap.InfoLevel)
	w := &world{t: t, log: logging.New(zap.New(core)), logs: logs, limits: make(map[string]int)}
	w.publish(robotsTxt)
	w.engine = NewEngine(Hooks{
		Fetched: func(source.Result) {}, Limited: func(l logging.Limit) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.limits[l.String()]++
		},
		Stripped: func(htmlfilter.Region) {}, Unfiltered: func(string) {},
	})
	t.Cleanup(func() {
		expect.NoError(t, w.engine.Close())
		time.Sleep(time.Minute) // for the fetches that are under way
	})
	return w
}

// tick lets a moment pass, as one does between any two events on a real clock.
func tick() { time.Sleep(time.Nanosecond) }

// run is t.Run in a bubble.
func run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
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
	time.Sleep(time.Minute + time.Second)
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
	tick()
	opts := Options{Policy: policy.Default(), Log: w.log, Loaded: time.Now()}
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
func (s *testSite) judge(agent, target string) policy.Decision { return s.get(agent, target).Decision }

// read returns what a client gets for /robots.txt.
func (s *testSite) read(agent, host string) (status int, body string) {
	got := s.get(agent, host+"/robots.txt")
	return got.Code, got.Body.String()
}
