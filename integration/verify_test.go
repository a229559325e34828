package integration

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const (
	behindProxy = "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}"

	realAddr  = "198.51.100.7"
	falseAddr = "203.0.113.9"
	darkAddr  = "203.0.113.53" // its look-up fails
)

func from(addr string) []string { return []string{"X-Forwarded-For", addr} }

// startDNS serves a zone in which only realAddr is one of foo.test's.
func startDNS(t *testing.T) (addr string, queries *atomic.Int64) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	expect.NoError(t, err)
	zone := map[string]string{
		"7.100.51.198.in-addr.arpa.": "PTR crawl.foo.test.",
		"9.113.0.203.in-addr.arpa.":  "PTR crawl.foo.test.",
		"crawl.foo.test.":            "A " + realAddr,
	}
	queries = new(atomic.Int64)
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, NotifyStartedFunc: func() { close(started) }, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, q *dns.Msg) {
		queries.Add(1)
		name, reply := q.Question[0].Name, new(dns.Msg).SetReply(q)
		reply.RecursionAvailable = true
		switch record, known := zone[name]; {
		case known:
			rr, _ := dns.NewRR(name + " 60 " + record) // the zone is well formed
			reply.Answer = []dns.RR{rr}
		case strings.HasPrefix(name, "53."):
			reply.Rcode = dns.RcodeServerFailure
		default:
			reply.Rcode = dns.RcodeNameError
		}
		_ = w.WriteMsg(reply) // the test may be over
	})}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { expect.NoError(t, server.Shutdown()) })
	return conn.LocalAddr().String(), queries
}

// verifying returns options that verify FooBot, and send no query beyond loopback.
func verifying(t *testing.T, method string) string {
	resolver, _ := startDNS(t)
	return fmt.Sprintf("verify {\nresolver %s\n}\nclient FooBot {\n%s\n}\n", resolver, method)
}

func TestVerifyByDNS(t *testing.T) {
	t.Parallel()
	resolver, queries := startDNS(t)
	o := newOrigin(t, noPrivate)
	options := "verify {\nresolver " + resolver + "\n}\nclient FooBot {\ndns foo.test\n}\nexempt /press/\n"
	c := setup{global: behindProxy}.start(t, proxySite(options, o))

	c.get(fooBot, "/", from(realAddr)...).is(200)
	c.get(fooBot, "/private/", from(realAddr)...).is(403).has("line 2")
	c.get(fooBot, "/", from(falseAddr)...).is(403).has("claims to be from FooBot").with("Cache-Control", "no-store")
	asked := queries.Load()
	c.get(fooBot, "/", from(realAddr+", "+falseAddr)...).is(403)
	c.get(fooBot, "/robots.txt", from(falseAddr)...).is(200)
	c.get(fooBot, "/press/", from(falseAddr)...).is(200)
	c.get(browser, "/", from("203.0.113.77")...).is(200)
	if n := queries.Load() - asked; n != 0 {
		t.Errorf("%d more queries, want none", n)
	}
	c.get(fooBot, "/", from(darkAddr)...).is(200)
	c.get(fooBot, "/", from("10.1.2.3")...).is(200)
	c.get(fooBot, "/").is(200)
	c.wantLog(1, "refused", `"cause":"impostor"`, falseAddr)
	c.wantMetric(`caddy_robots_verifications_total{client="FooBot",outcome="verified"}`, 2)
	c.wantMetric(`caddy_robots_verifications_total{client="FooBot",outcome="unverified"}`, 3)

	c.reload(proxySite(options+"mode observe", o))
	c.get(fooBot, "/", from(falseAddr)...).is(200)
}

func TestRangeListsSurviveRestartsAndOutages(t *testing.T) {
	t.Parallel()
	vendor := newOrigin(t, "")
	vendor.handle("/ranges.json", serve(`{"prefixes":[{"ipv4Prefix":"198.51.100.0/24"}]}`))
	site := proxySite(verifying(t, "ranges http://"+vendor.addr+"/ranges.json"), newOrigin(t, ""))
	s := setup{global: behindProxy, dir: t.TempDir()}
	c := s.start(t, site)
	if c.get(browser, "/").is(200); len(vendor.requests("/ranges.json")) != 0 {
		t.Error("the list was fetched before any client claimed the name")
	}
	expect.Eventually(t, "the list", func() bool { return c.get(fooBot, "/", from(falseAddr)...).status == 403 })
	c.stop()

	vendor.close()
	c = s.start(t, site)
	c.get(fooBot, "/", from(realAddr)...).is(200)
	c.get(fooBot, "/", from(falseAddr)...).is(403)

	setup{global: behindProxy}.start(t, site).get(fooBot, "/", from(falseAddr)...).is(200)
}

// The PROXY protocol gives a connection on loopback a public peer.
func TestProxiesAreNeverConvicted(t *testing.T) {
	t.Parallel()
	const wrapper = "listener_wrappers {\nproxy_protocol {\nallow 127.0.0.1/32\n}\n}\n"
	const trusted = "trusted_proxies static " + falseAddr + "/32\n"
	tests := []struct {
		name, servers, verify string
		headers               []string
		status                int
		warning               string
	}{
		{"a direct client", "", "", nil, 403, ""},
		{"an untrusted proxy", "", "", from(realAddr), 200, "set trusted_proxies and"},
		{"direct, whatever the headers say", "", "direct", from(realAddr), 403, ""},
		{"a trusted proxy that names no client", trusted + "trusted_proxies_strict", "", nil, 200, ""},
		{"a trusted proxy without strict", trusted, "", from("203.0.113.10"), 403, "set trusted_proxies_strict"},
		{"a client that goes around the proxies", "trusted_proxies static 192.0.2.0/24\ntrusted_proxies_strict", "", from(realAddr), 403, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			options := strings.Replace(verifying(t, "ranges "+realAddr), "verify {", "verify {\n"+tt.verify, 1)
			c := setup{global: "servers {\n" + wrapper + tt.servers + "\n}"}.start(t, proxySite(options, newOrigin(t, "")))
			c.client.Transport.(*http.Transport).DialContext = dialAs(falseAddr)
			c.get(fooBot, "/", tt.headers...).is(tt.status)
			if tt.warning != "" {
				c.wantLog(1, tt.warning)
			}
		})
	}
}

func dialAs(peer string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err == nil {
			write(conn, "PROXY TCP4 "+peer+" 127.0.0.1 1234 80\r\n")
		}
		return conn, err
	}
}
