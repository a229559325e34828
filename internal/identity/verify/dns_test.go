package verify

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

var byDNS = &crawler.Entry{DNS: []string{"bot.test", "proxy-*-eu.vendor.test"}}

// confirmed is a zone where inside and name lead to each other.
func confirmed(name string) zone {
	return zone{inside: {"PTR " + name + "."}, strings.ToLower(name): {"A " + inside}}
}

func (s *nameServer) wantQueries(t *testing.T, want int32) {
	t.Helper()
	if got := s.queries.Load(); got != want {
		t.Errorf("%d DNS queries, want %d", got, want)
	}
}

func numbered(format string, count int) []string {
	records := make([]string, count)
	for i := range records {
		records[i] = fmt.Sprintf(format, i+2)
	}
	return records
}

func TestReverseDNS(t *testing.T) {
	ptr, back := []string{"PTR a.bot.test."}, []string{"A " + inside}
	for _, c := range []struct {
		name string
		zone zone
		want Outcome
	}{
		{"a confirmed name under the suffix verifies", confirmed("crawl.a.bot.test"), Verified},
		{"the suffix itself verifies", confirmed("bot.test"), Verified},
		{"letter case is ignored", confirmed("A.Bot.TEST"), Verified},
		{"a star matches within its label", confirmed("proxy-1-2-eu.vendor.test"), Verified},
		{"a star does not cross labels", confirmed("proxy-1.x-eu.vendor.test"), Impostor},
		{"the text around a star does not overlap", confirmed("proxy-eu.vendor.test"), Impostor},
		{"a suffix starts at a label", confirmed("notbot.test"), Impostor},
		{"a suffix ends the name", confirmed("bot.test.other.test"), Impostor},
		{"an escaped dot is no boundary", confirmed(`a\.bot.test`), Impostor},
		{"a name shorter than the suffix is foreign", confirmed("test"), Impostor},
		{"NXDOMAIN convicts", nil, Impostor},
		{"an empty answer convicts", zone{inside: {}}, Impostor},
		{"a name that does not exist convicts", zone{inside: ptr}, Impostor},
		{"a name that leads elsewhere convicts", zone{inside: ptr, "a.bot.test": {"A " + outside}}, Impostor},
		{"aliases are followed both ways", zone{inside: {"CNAME r.test."}, "r.test": ptr, "a.bot.test": {"CNAME f.test."}, "f.test": back}, Verified},
		{"a later name can verify", zone{inside: {"PTR x.test.", "PTR b.bot.test.", ptr[0]}, "b.bot.test": {"SERVFAIL"}, "a.bot.test": back}, Verified},
		{"a truncated answer is asked again over TCP", zone{inside: ptr, "a.bot.test": append(numbered("A 192.0.2.%d", 100), back...)}, Verified},
		{"as many foreign names as are tried convict", zone{inside: numbered("PTR n%d.test.", maxNames)}, Impostor},
		{"names that were not tried leave doubt", zone{inside: numbered("PTR n%d.bot.test.", maxNames+1)}, Unverified},
		{"SERVFAIL leaves doubt", zone{inside: {"SERVFAIL"}}, Unverified},
		{"REFUSED leaves doubt", zone{inside: {"REFUSED"}}, Unverified},
		{"a referral leaves doubt", zone{inside: {"REFERRAL"}}, Unverified},
		{"a reverse answer with only an alias leaves doubt", zone{inside: {"ALIAS r.test."}}, Unverified},
		{"a forward answer with only an alias leaves doubt", zone{inside: ptr, "a.bot.test": {"ALIAS f.test."}}, Unverified},
		{"NXDOMAIN with only an alias leaves doubt", zone{inside: {"ALIAS r.test.", "NXDOMAIN"}}, Unverified},
		{"an alias whose target is denied convicts", zone{inside: {"CNAME r.test."}, "r.test": {"NXDOMAIN", "SOA"}}, Impostor},
		{"an alias whose target has no address convicts", zone{inside: ptr, "a.bot.test": {"CNAME f.test."}, "f.test": {"SOA"}}, Impostor},
		{"a time-out leaves doubt", zone{inside: {"SILENCE"}}, Unverified},
		{"one failed confirmation leaves doubt", zone{inside: {ptr[0], "PTR b.bot.test."}, "a.bot.test": {"SERVFAIL"}}, Unverified},
	} {
		t.Run(c.name, func(t *testing.T) { newSite(t, c.zone, nil).want(t, byDNS, inside, c.want) })
	}
}

func TestVendorWhoseNamesDoNotResolve(t *testing.T) {
	entry := &crawler.Entry{DNS: []string{"bot.test"}, NoForwardDNS: true}
	ptr := []string{"PTR a.bot.test."}
	for _, c := range []struct {
		name string
		zone zone
		want Outcome
	}{
		{"a name that does not exist leaves doubt", zone{inside: ptr}, Unverified},
		{"a name with no address leaves doubt", zone{inside: ptr, "a.bot.test": {}}, Unverified},
		{"a name that leads back verifies", confirmed("a.bot.test"), Verified},
		{"a name that leads elsewhere convicts", zone{inside: ptr, "a.bot.test": {"A " + outside}}, Impostor},
		{"a foreign name convicts", zone{inside: {"PTR a.other.test."}}, Impostor},
		{"no name convicts", nil, Impostor},
	} {
		t.Run(c.name, func(t *testing.T) { newSite(t, c.zone, nil).want(t, entry, inside, c.want) })
	}
}

func TestSilentNamesShareOneTimeOut(t *testing.T) {
	z := zone{inside: numbered("PTR n%d.bot.test.", maxNames)}
	for _, name := range numbered("n%d.bot.test", maxNames) {
		z[name] = []string{"SILENCE"}
	}
	s := newSite(t, z, nil)
	s.want(t, byDNS, inside, Unverified)
	s.names.wantQueries(t, 2)
}

func TestHostsFileIsNotConsulted(t *testing.T) {
	newSite(t, nil, nil).want(t, &crawler.Entry{DNS: []string{"localhost"}}, "127.0.0.1", Unverified)
}

// A recorder notes what a Store is told to keep.
type recorder struct {
	store.Store
	sets []string
}

func (r *recorder) Set(ctx context.Context, key, value string, ttl time.Duration) {
	r.sets = append(r.sets, fmt.Sprintf("%s %q %v", key, value, ttl))
	r.Store.Set(ctx, key, value, ttl)
}

func TestAnswersAreCachedInAStableFormat(t *testing.T) {
	for _, c := range []struct {
		name    string
		zone    zone
		outcome Outcome
		sets    []string
	}{
		{"names and confirmations for an hour", zone{inside: {"PTR x.test.", "PTR A.bot.test."}, "a.bot.test": {"A " + inside}}, Verified, []string{
			`dns:RESOLVER/192.0.2.1 "x.test.\na.bot.test." 1h0m0s`,
			`dns:RESOLVER/192.0.2.1/a.bot.test. "match" 1h0m0s`,
		}},
		{"denials for ten minutes", nil, Impostor, []string{`dns:RESOLVER/192.0.2.1 "none" 10m0s`}},
		{"a name that leads elsewhere for ten minutes", zone{inside: {"PTR a.bot.test."}, "a.bot.test": {"A " + outside}}, Impostor, []string{
			`dns:RESOLVER/192.0.2.1 "a.bot.test." 1h0m0s`,
			`dns:RESOLVER/192.0.2.1/a.bot.test. "elsewhere" 10m0s`,
		}},
		{"failures for half a minute", zone{inside: {"SERVFAIL"}}, Unverified, []string{`dns:RESOLVER/192.0.2.1 "failed" 30s`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, c.zone, nil)
			cache := &recorder{Store: s.opts.Store}
			s.Verifier.opts.Store = cache
			s.want(t, byDNS, inside, c.outcome)
			s.want(t, byDNS, inside, c.outcome)
			s.names.wantQueries(t, int32(len(c.sets)))
			got := strings.ReplaceAll(strings.Join(cache.sets, "\n"), s.names.addr, "RESOLVER")
			if want := strings.Join(c.sets, "\n"); got != want {
				t.Errorf("cached:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func TestCacheStaysRightAcrossReloads(t *testing.T) {
	s := newSite(t, confirmed("a.new.test"), nil)
	s.want(t, byDNS, inside, Impostor)
	s.want(t, &crawler.Entry{DNS: []string{"new.test"}}, inside, Verified)
	s.want(t, byDNS, inside, Impostor)

	s.opts.Resolver = startNameServer(t, confirmed("a.bot.test")).addr
	s.Verifier = New(s.opts)
	s.want(t, byDNS, inside, Verified)
}

func TestRequestsShareALookUpThatOutlivesTheFirst(t *testing.T) {
	s := newSite(t, confirmed("a.other.test"), nil)
	s.names.gate.Lock()
	ctx, hangUp := context.WithCancel(t.Context())
	var first, rest sync.WaitGroup
	first.Go(func() { s.Check(ctx, byDNS, netip.MustParseAddr(inside)) })
	expect.Eventually(t, "the query arrives", func() bool { return s.names.queries.Load() > 0 })
	hangUp()
	first.Wait()
	for i := range 20 {
		rest.Go(func() { s.want(t, &crawler.Entry{DNS: []string{fmt.Sprintf("bot%d.test", i)}}, inside, Impostor) })
	}
	time.Sleep(100 * time.Millisecond)
	s.names.gate.Unlock()
	rest.Wait()
	s.names.wantQueries(t, 1)
}

func TestPastTheCapClientsPassUnverifiedAndUncached(t *testing.T) {
	s := newSite(t, nil, nil)
	var overloads atomic.Int32
	s.opts.Overloaded = func() { overloads.Add(1) }
	s.Verifier = New(s.opts)
	// This address lacks only its forward look-ups, and counts once for both.
	const halfKnown = "198.51.100.1"
	s.opts.Store.Set(t.Context(), s.cacheKey(netip.MustParseAddr(halfKnown)), "a.bot.test.\nb.bot.test.", time.Hour)

	expect.NoError(t, s.slots.Acquire(t.Context(), maxLookups))
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() { s.want(t, byDNS, inside, Unverified) })
	}
	clients.Wait()
	s.want(t, byDNS, halfKnown, Unverified)
	s.names.wantQueries(t, 0)

	s.slots.Release(1)
	s.want(t, byDNS, inside, Impostor)
	s.want(t, byDNS, outside, Impostor)
	if overloads.Load() != 21 || s.logs.Len() > 0 {
		t.Errorf("%d overloads, want 21; log = %v", overloads.Load(), s.logs.All())
	}
}

func TestFailuresAreLoggedSparingly(t *testing.T) {
	s := newSite(t, zone{inside: {"REFUSED"}, outside: {"REFUSED"}}, nil)
	s.want(t, byDNS, inside, Unverified)
	s.want(t, byDNS, outside, Unverified)
	if s.logs.Len() != 1 || !strings.Contains(fmt.Sprint(s.logs.All()[0].ContextMap()), "REFUSED") {
		t.Errorf("log = %v", s.logs.All())
	}
}

func TestDeadServerLeavesTimeForTheNext(t *testing.T) {
	s := newSite(t, nil, nil)
	dead := startNameServer(t, zone{inside: {"SILENCE"}})
	s.resolver.servers = func() ([]string, error) { return []string{dead.addr, s.names.addr}, nil }
	s.want(t, byDNS, inside, Impostor)
}

func TestServersInResolvConf(t *testing.T) {
	for _, c := range []struct {
		name, conf string
		want       []string
	}{
		{"each server gets the DNS port", "search a.test\nnameserver 192.0.2.53\nnameserver ::1\n", []string{"192.0.2.53:53", "[::1]:53"}},
		{"a file with none is an error", "search a.test\n", nil},
		{"a missing file is an error", "", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "resolv.conf")
			if c.conf != "" {
				expect.NoError(t, os.WriteFile(path, []byte(c.conf), 0o600))
			}
			if got, err := serversIn(path); !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
				t.Errorf("servers = %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
