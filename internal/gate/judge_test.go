package gate

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestPace(t *testing.T) {
	w := newWorld(t, "User-agent: *\nCrawl-delay: 10\n")
	s := w.site(withDelay)
	for range burst {
		s.want(policy.Permitted, fooBot, "/")
	}
	s.want(policy.TooFast, fooBot, "/")
	s.want(policy.Permitted, barBot, "/")
	w.advance(10 * time.Second)
	s.want(policy.Permitted, fooBot, "/")
	s.want(policy.TooFast, fooBot, "/")
}

func TestOurOwnDelayIsNotHeldAgainstACrawler(t *testing.T) {
	const interval, requests = 100 * time.Millisecond, 12
	for gap, want := range map[time.Duration]int{interval: 0, 0: requests - burst} {
		w := newWorld(t, "")
		s := w.site(withDelay)
		f, d := s.facts(fooBot, "/"), Decision{Decision: policy.Decision{Client: crawler.Client{Name: "FooBot"}}}
		d.Delay.Interval = interval
		// They are all released now, and the latest to arrive happens to go first.
		latest, throttled := w.now().Add(-interval*3/2), 0
		for i := range requests {
			if s.pace(t.Context(), &f, &d, latest.Add(-time.Duration(i)*gap)) > 0 {
				throttled++
			}
		}
		if next := s.pace(t.Context(), &f, &d, w.now()); throttled != want || next > 0 {
			t.Errorf("of requests %v apart, %d were throttled, want %d; the next one must wait %v", gap, throttled, want, next)
		}
	}
}

func TestVerify(t *testing.T) {
	proxy, stranger := netip.MustParseAddr("198.51.100.1"), netip.MustParseAddr("203.0.113.9")
	for name, tt := range map[string]struct {
		addr          netip.Addr
		peer          Peer
		header        string
		direct        bool
		want, warning string
	}{
		"its own address":                 {addr: netip.MustParseAddr("192.0.2.1"), want: "verified"},
		"another":                         {addr: stranger, want: "impostor"},
		"through an untrusted proxy":      {addr: stranger, header: "Via", want: "unverified", warning: "untrusted proxy"},
		"a header that direct disregards": {addr: stranger, header: "Via", direct: true, want: "impostor"},
		"through a lax trusted proxy":     {addr: stranger, peer: Peer{Addr: proxy, Trusted: true}, want: "impostor", warning: "forge"},
		"a trusted proxy's own address":   {addr: proxy, peer: Peer{Addr: proxy, Trusted: true, Strict: true}, want: "unverified"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			w.peer = tt.peer
			s := w.site(func(o *Options) {
				o.Policy.Verify, o.Direct = true, tt.direct
				o.Policy.Catalog = must(crawler.Default().With(crawler.Entry{Name: "FooBot", Category: crawler.SEO, Ranges: []string{"192.0.2.0/24"}}))
			})
			f := s.facts(fooBot, "/")
			f.Addr, f.Header = tt.addr, http.Header{tt.header: {"x"}}
			if d := s.Judge(t.Context(), f); d.Verification() != tt.want || (d.Cause == policy.Impostor) != (tt.want == "impostor") {
				t.Errorf("got %s and %s", d.Verification(), d.Cause)
			}
			if tt.warning != "" {
				w.wantLog(1, tt.warning)
			}
		})
	}
}

func TestExemptTakesMappedNetworksAndUncataloguedNames(t *testing.T) {
	p := policy.Default()
	p.Exempt = must(policy.ParseExemptions(p.Catalog, false, "::ffff:192.0.2.0/120", "railtimesbot"))
	s := Fixed(p, []byte(noPrivate))
	for _, tt := range []struct {
		agent, addr string
		want        policy.Cause
	}{{fooBot, "192.0.2.7", policy.Exempt}, {"RailTimesBot/2.0", "203.0.113.9", policy.Exempt}, {fooBot, "203.0.113.9", policy.Disallowed}} {
		if d := s.Judge(t.Context(), Facts{URI: "/private/", UserAgent: tt.agent, Addr: netip.MustParseAddr(tt.addr)}); d.Cause != tt.want {
			t.Errorf("%s from %s: got %s, want %s", tt.agent, tt.addr, d.Cause, tt.want)
		}
	}
}

func TestGivingUpOnAMatchIsCounted(t *testing.T) {
	w := newWorld(t, "User-agent: *\n"+strings.Repeat("Disallow: /*aaaab*aaaab\n", 1000))
	w.site().want(policy.Permitted, fooBot, "/"+strings.Repeat("a", 8000)+"b")
	w.wantLimit(limitMatching)
}

func TestTheStatusBlamesTheRightRule(t *testing.T) {
	const rules = noPrivate + "Disallow: /tmp/\n"
	w := newWorld(t, rules)
	s := w.site()
	s.want(policy.Disallowed, fooBot, "/tmp/")
	w.change(answering(200, "# made at noon\n"+rules))
	s.want(policy.Disallowed, fooBot, "/private/") // which is line 3 now
	w.change(answering(200, "# made at one\n"+rules))
	s.want(policy.Disallowed, fooBot, "/private/")

	const want = "[{FooBot other refuse disallowed 3 Disallow: /private/ 2 false false} {FooBot other refuse disallowed 3 Disallow: /tmp/ 1 true false}]"
	if got := fmt.Sprint(w.engine.Status().Hosts[0].Refusals); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	w.wantLog(2, "refused a client")
	w.wantLog(1, "loaded robots.txt")
}

func TestStatusAndHealth(t *testing.T) {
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
	w.advance(time.Minute)
	if oldest, shutOut := w.engine.Health(time.Hour); oldest.Round(time.Second) != time.Minute || shutOut["Googlebot"] != 1 || shutOut["bingbot"] != 0 {
		t.Errorf("the oldest copy is %v old, and these are shut out: %v", oldest, shutOut)
	}
	if got := fmt.Sprint(hosts()); got != "[* rules shop.example origin]" {
		t.Errorf("the hosts are %s", got)
	}
	origin.Close()
	w.site()
	w.advance(idleAfterReload)
	if got := fmt.Sprint(hosts()); got != "[* rules]" {
		t.Errorf("an hour after a reload, the hosts are %s", got)
	}
}
