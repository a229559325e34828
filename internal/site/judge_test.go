package site

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

func TestPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "User-agent: *\nCrawl-delay: 10\n")
		s := w.site(withDelay)
		for range 3 {
			s.want(policy.Permitted, fooBot, "/")
		}
		s.want(policy.TooFast, fooBot, "/")
		s.want(policy.Permitted, barBot, "/")
		time.Sleep(10 * time.Second)
		s.want(policy.Permitted, fooBot, "/")
		s.want(policy.TooFast, fooBot, "/")
	})
}

func TestVerify(t *testing.T) {
	proxy, stranger := netip.MustParseAddr("198.51.100.1"), netip.MustParseAddr("203.0.113.9")
	for name, tt := range map[string]struct {
		addr          netip.Addr
		peer          request.Peer
		header        string
		direct        bool
		want, warning string
	}{
		"its own address":                 {addr: netip.MustParseAddr("192.0.2.1"), want: "verified"},
		"another":                         {addr: stranger, want: "impostor"},
		"through an untrusted proxy":      {addr: stranger, header: "Via", want: "unverified", warning: "untrusted proxy"},
		"a header that direct disregards": {addr: stranger, header: "Via", direct: true, want: "impostor"},
		"through a lax trusted proxy":     {addr: stranger, peer: request.Peer{Addr: proxy, Trusted: true}, want: "impostor", warning: "forge"},
		"a trusted proxy's own address":   {addr: proxy, peer: request.Peer{Addr: proxy, Trusted: true, Strict: true}, want: "unverified"},
	} {
		run(t, name, func(t *testing.T) {
			w := newWorld(t, "")
			w.peer = tt.peer
			s := w.site(func(o *Options) {
				o.Policy.Verify, o.Direct = true, tt.direct
				o.Policy.Catalog = must(crawler.Default().With(crawler.Entry{Name: "FooBot", Category: crawler.SEO, Ranges: []string{"192.0.2.0/24"}}))
			})
			r := newRequest(http.MethodGet, fooBot, "/", tt.header, "x")
			r.RemoteAddr = netip.AddrPortFrom(tt.addr, 1).String()
			if d := s.do(r).Decision; d.Verification != tt.want || (d.Cause == policy.Impostor) != (tt.want == "impostor") {
				t.Errorf("got %s and %s", d.Verification, d.Cause)
			}
			if tt.warning != "" {
				w.wantLog(1, tt.warning)
			}
		})
	}
}

func TestGivingUpOnAMatchIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "User-agent: *\n"+strings.Repeat("Disallow: /*aaaab*aaaab\n", 1000))
		w.site().want(policy.Permitted, fooBot, "/"+strings.Repeat("a", 8000)+"b")
		w.wantLimit("matching")
	})
}

func TestTheStatusBlamesTheRightRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const text = noPrivate + "Disallow: /tmp/\n"
		w := newWorld(t, text)
		s := w.site()
		s.want(policy.Disallowed, fooBot, "/tmp/")
		w.change(answering(200, "# made at noon\n"+text))
		s.want(policy.Disallowed, fooBot, "/private/") // which is line 3 now
		w.change(answering(200, "# made at one\n"+text))
		s.want(policy.Disallowed, fooBot, "/private/")

		const want = "[{FooBot other refuse disallowed 3 Disallow: /private/ 2 false false} {FooBot other refuse disallowed 3 Disallow: /tmp/ 1 true false}]"
		if got := fmt.Sprint(w.engine.Status().Hosts[0].Refusals); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		w.wantLog(2, "refused a client")
		w.wantLog(1, "loaded robots.txt")
	})
}

func TestStatusAndHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "User-agent: Googlebot\nDisallow: /\n")
		hosts := func() (names []string) {
			for _, h := range w.engine.Status().Hosts {
				names = append(names, h.Host+" "+h.Source)
			}
			return names
		}
		origin := w.site()
		w.site(withRules(noNews))
		origin.want(policy.Permitted, fooBot, "/")
		time.Sleep(time.Minute)
		if oldest, shutOut := w.engine.Rules.Health(time.Hour); oldest.Round(time.Second) != time.Minute || shutOut["Googlebot"] != 1 || shutOut["bingbot"] != 0 {
			t.Errorf("the oldest copy is %v old, and these are shut out: %v", oldest, shutOut)
		}
		if got := fmt.Sprint(hosts()); got != "[* rules shop.example origin]" {
			t.Errorf("the hosts are %s", got)
		}
		origin.Close()
		w.site()
		time.Sleep(time.Hour)
		if got := fmt.Sprint(hosts()); got != "[* rules]" {
			t.Errorf("an hour after a reload, the hosts are %s", got)
		}
	})
}
