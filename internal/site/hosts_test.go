package site

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// smallHost is the least memory that a host counts for.
const smallHost = 6_000

// perHost serves each host a file of its own, of about the given size.
func perHost(rules string, size int) http.HandlerFunc {
	const line = "Disallow: /some/other/folder/\n"
	filler := strings.Repeat(line, size/len(line))
	return func(w http.ResponseWriter, r *http.Request) { answering(200, rules+filler+"Disallow: /"+r.Host)(w, r) }
}

func (s *testSite) visit(kind string, hosts int, want policy.Cause, path string) {
	s.w.t.Helper()
	for i := 0; i < hosts && !s.w.t.Failed(); i++ {
		s.want(want, fooBot, fmt.Sprint(i, ".", kind, path))
	}
}

func TestAHostingCompanysHostsAllFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for hosts, size := range map[int]int{10_000: 2 << 10, 500: 100 << 10} {
			if testing.Short() {
				t.Skip("it is long")
			}
			w := newWorld(t, "")
			w.handle(perHost(noPrivate, size))
			s := w.site()
			s.visit("example", hosts, policy.Disallowed, "/private/")
			s.visit("example", hosts, policy.Disallowed, "/private/")
			w.wantFetches(hosts)
		}
	})
}

func TestGraceWorksForThousandsOfHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.handle(perHost(noPrivate, 500))
		s := w.site(withGrace, func(o *Options) { o.Store = forgetful{} })
		s.visit("example", 4000, policy.Permitted, "/news/")
		w.change(perHost(noNews+"Disallow: /private/\n", 500))
		s.visit("example", 4000, policy.Grace, "/news/")
		s.visit("example", 4000, policy.Disallowed, "/private/")
	})
}

// forgetful is a store that is always too full to keep a value.
type forgetful struct{ store.Store }

func (forgetful) Get(context.Context, string) (string, bool)                     { return "", false }
func (forgetful) Set(context.Context, string, string, time.Duration)             {}
func (forgetful) Add(_ context.Context, _, value string, _ time.Duration) string { return value }

func TestHostsWithRulesDisplaceAFloodThatCameFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 200
		w := newWorld(t, "")
		w.handle(answering(404, ""))
		s := w.site(func(o *Options) { o.CacheSize = 2 * room * smallHost })
		s.visit("invalid", 2*room, policy.Permitted, "/private/")
		w.publish(noPrivate)
		s.visit("example", room/2, policy.Disallowed, "/private/")
		w.change(answering(503, ""))
		s.visit("example", room/2, policy.Disallowed, "/private/")
	})
}

func TestMadeUpHostsCannotPushOutRealOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 200
		w := newWorld(t, noPrivate)
		w.named = "named.example"
		s := w.site(func(o *Options) { o.CacheSize = 2 * room * smallHost })
		flood := func() {
			for range 3 {
				s.visit("invalid", 5*room, policy.Disallowed, "/private/")
			}
		}
		s.visit("example", room/2, policy.Disallowed, "/private/")
		flood()
		s.want(policy.Disallowed, fooBot, "named.example/private/")
		flood()
		w.wantLimit("hosts")
		if n := len(w.engine.Status().Hosts); n > 2*room {
			t.Errorf("%d hosts are held", n)
		}

		w.change(answering(503, ""))
		s.visit("example", room/2, policy.Disallowed, "/private/")
		s.want(policy.Disallowed, fooBot, "named.example/private/")

		w.publish(noPrivate)
		time.Sleep(2 * 24 * time.Hour)
		s.want(policy.Disallowed, fooBot, "late.example/private/")
		flood()
		w.change(answering(503, ""))
		s.want(policy.Disallowed, fooBot, "late.example/private/") // it took an idle host's place
	})
}

func TestLargeFilesThatDoNotFitAreLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		w.handle(perHost(noPrivate, 100<<10))
		w.site(func(o *Options) { o.CacheSize = 8 << 20 }).visit("example", 30, policy.Disallowed, "/private/")
		w.wantLimit("parsed_files")
	})
}
