package verify

import (
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

// A zone gives each name's records, as "TYPE data", or one of the faults
// SERVFAIL, REFUSED, NXDOMAIN, SILENCE and REFERRAL. "ALIAS name" is a CNAME that the server
// does not follow, and "SOA" marks a denial as resolvers do. An address stands for its reverse name.
type zone map[string][]string

// A nameServer is a real DNS server on loopback, over UDP and TCP.
type nameServer struct {
	addr    string
	zone    zone
	queries atomic.Int32
	gate    sync.RWMutex // answers wait while a test holds it
}

func startNameServer(t *testing.T, z zone) *nameServer {
	t.Helper()
	s := &nameServer{zone: zone{}}
	for name, records := range z {
		if reversed, err := dns.ReverseAddr(name); err == nil {
			name = reversed
		}
		s.zone[dns.Fqdn(name)] = records
	}
	var (
		udp net.PacketConn
		tcp net.Listener
	)
	expect.Eventually(t, "a port is free for both protocols", func() bool {
		var err error
		tcp, err = net.Listen("tcp", "127.0.0.1:0")
		expect.NoError(t, err)
		s.addr = tcp.Addr().String()
		if udp, err = net.ListenPacket("udp", s.addr); err != nil {
			tcp.Close()
		}
		return err == nil
	})
	for _, server := range []*dns.Server{{PacketConn: udp, Handler: s}, {Listener: tcp, Handler: s}} {
		started := make(chan struct{})
		server.NotifyStartedFunc = func() { close(started) }
		go func() { _ = server.ActivateAndServe() }()
		<-started
		t.Cleanup(func() { _ = server.Shutdown() })
	}
	return s
}

func (s *nameServer) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	s.queries.Add(1)
	s.gate.RLock()
	defer s.gate.RUnlock()

	reply := new(dns.Msg).SetReply(query)
	reply.RecursionAvailable = true
	s.resolve(reply, query.Question[0].Name)
	if reply.Rcode < 0 {
		return
	}
	if w.LocalAddr().Network() == "udp" {
		reply.Truncate(dns.MinMsgSize)
	}
	_ = w.WriteMsg(reply)
}

func (s *nameServer) resolve(reply *dns.Msg, name string) {
	records, ok := s.zone[strings.ToLower(name)]
	if !ok {
		reply.Rcode = dns.RcodeNameError
	}
	for _, text := range records {
		switch text {
		case "SERVFAIL", "REFUSED":
			reply.Rcode = dns.StringToRcode[text]
		case "SILENCE":
			reply.Rcode = -1
		case "REFERRAL":
			reply.RecursionAvailable = false
		case "NXDOMAIN":
			reply.Rcode = dns.RcodeNameError
		case "SOA":
			soa, _ := dns.NewRR("test. SOA ns.test. admin.test. 1 1 1 1 1")
			reply.Ns = append(reply.Ns, soa)
		default:
			record, err := dns.NewRR(name + " " + strings.Replace(text, "ALIAS", "CNAME", 1))
			if err != nil {
				panic(err)
			}
			if alias, ok := record.(*dns.CNAME); ok {
				reply.Answer = append(reply.Answer, alias)
				if !strings.HasPrefix(text, "ALIAS") {
					s.resolve(reply, alias.Target)
				}
			} else if record.Header().Rrtype == reply.Question[0].Qtype {
				reply.Answer = append(reply.Answer, record)
			}
		}
	}
}

// A site is a Verifier with a name server of its own, and a clock for its lists.
type site struct {
	*Verifier
	remotetest.Clock
	opts  Options
	names *nameServer
	logs  *observer.ObservedLogs
}

func newSite(t *testing.T, z zone, storage remote.Storage) *site {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	s := &site{names: startNameServer(t, z), logs: logs}
	memory, lists := store.NewMemory(func() {}), NewLists(s.Now)
	t.Cleanup(func() {
		lists.Close()
		memory.Close()
	})
	s.opts = Options{Resolver: s.names.addr, Store: memory, Lists: lists, Storage: storage, Logger: zap.New(core), DNSLogger: logging.New(zap.New(core)).Minutely}
	s.opts.Overloaded = func() {}
	s.Verifier = New(s.opts)
	return s
}

func (s *site) want(t *testing.T, entry *crawler.Entry, addr string, want Outcome) Result {
	t.Helper()
	parsed, _ := netip.ParseAddr(addr)
	got := s.Check(t.Context(), entry, parsed)
	if got.Outcome != want || got.Reason == "" {
		t.Errorf("%s is %v (%s), want %v", addr, got.Outcome, got.Reason, want)
	}
	return got
}

// claim makes a request, and waits for the downloads that it starts.
func (s *site) claim(t *testing.T, entry *crawler.Entry, addr string) {
	s.Check(t.Context(), entry, netip.MustParseAddr(addr))
	s.opts.Lists.Settle()
}
