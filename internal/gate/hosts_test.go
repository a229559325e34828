package gate

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// perHost serves each host a file of its own, of about the given size.
func perHost(rules string, size int) http.HandlerFunc {
	const line = "Disallow: /some/other/folder/\n"
	filler := strings.Repeat(line, size/len(line))
	return func(w http.ResponseWriter, r *http.Request) { answering(200, rules+filler+"Disallow: /"+r.Host)(w, r) }
}

func (s testSite) visit(kind string, hosts int, want policy.Cause, path string) {
	s.w.t.Helper()
	for i := 0; i < hosts && !s.w.t.Failed(); i++ {
		s.want(want, fooBot, fmt.Sprint(i, ".", kind, path))
	}
}

func TestAHostingCompanysHostsAllFit(t *testing.T) {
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
}

func TestGraceWorksForThousandsOfHosts(t *testing.T) {
	w := newWorld(t, "")
	w.handle(perHost(noPrivate, 500))
	s := w.site(withGrace)
	s.visit("example", 4000, policy.Permitted, "/news/")
	w.change(perHost(noNews, 500))
	s.visit("example", 4000, policy.Grace, "/news/")
}

func TestMadeUpHostsCannotPushOutRealOnes(t *testing.T) {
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
	w.wantLimit(limitHosts)
	if n := len(w.engine.Status().Hosts); n > 2*room {
		t.Errorf("%d hosts are held", n)
	}

	w.change(answering(503, ""))
	s.visit("example", room/2, policy.Disallowed, "/private/")
	s.want(policy.Disallowed, fooBot, "named.example/private/")

	w.publish(noPrivate)
	w.advance(2 * settledFor)
	s.want(policy.Disallowed, fooBot, "late.example/private/")
	flood()
	w.change(answering(503, ""))
	s.want(policy.Disallowed, fooBot, "late.example/private/") // it took an idle host's place
}

func TestLargeFilesThatDoNotFitAreLogged(t *testing.T) {
	w := newWorld(t, "")
	w.handle(perHost(noPrivate, 100<<10))
	w.site(func(o *Options) { o.CacheSize = 8 << 20 }).visit("example", 30, policy.Disallowed, "/private/")
	w.wantLimit(limitParsedFiles)
}
