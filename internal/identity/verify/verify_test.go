package verify

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

const (
	inside  = "192.0.2.1"
	outside = "203.0.113.5"
)

func TestCheck(t *testing.T) {
	s := newSite(t, zone{
		"198.51.100.1": {"PTR a.bot.test."}, "a.bot.test": {"A 198.51.100.1"},
		"10.0.0.2": {"PTR b.bot.test."}, "b.bot.test": {"A 10.0.0.2"},
		"2001:db8::2": {"PTR c.bot.test."}, "c.bot.test": {"AAAA 2001:db8::2"},
		"198.51.100.9": {"SERVFAIL"},
	}, nil)
	var (
		v4       = []string{"192.0.2.0/24", "10.0.0.1"}
		ranges   = &crawler.Entry{Ranges: append([]string{"2001:db8:1::/48", "fe80::1"}, v4...)}
		both     = &crawler.Entry{Ranges: v4, DNS: []string{"bot.test"}}
		onDevice = &crawler.Entry{Ranges: v4, OnDevice: true}
	)
	for _, c := range []struct {
		name  string
		entry *crawler.Entry
		addr  string
		want  Outcome
	}{
		{"an uncatalogued client is unverified", nil, outside, Unverified},
		{"an entry with no method convicts nobody", &crawler.Entry{}, outside, Unverified},
		{"an invalid address is unverified", both, "", Unverified},
		{"an address in a CIDR is verified", ranges, inside, Verified},
		{"a mapped address is read as IPv4", ranges, "::ffff:" + inside, Verified},
		{"a zone is ignored", ranges, "fe80::1%eth0", Verified},
		{"a private address can match a range", ranges, "10.0.0.1", Verified},
		{"a private address can pass DNS", both, "10.0.0.2", Verified},
		{"IPv4 outside the ranges is an impostor", ranges, outside, Impostor},
		{"IPv6 outside the ranges is an impostor", ranges, "2001:db8::1", Impostor},
		{"IPv4 ranges cannot convict IPv6, even when DNS says no", both, "2001:db8::1", Unverified},
		{"DNS verifies where the ranges are in doubt", both, "2001:db8::2", Verified},
		{"DNS verifies where the ranges say no", both, "198.51.100.1", Verified},
		{"a no from both methods convicts", both, outside, Impostor},
		{"a no from the ranges with doubt from DNS does not", both, "198.51.100.9", Unverified},
		{"a client on people's devices is never an impostor", onDevice, outside, Unverified},
		{"a client on people's devices can be verified", onDevice, inside, Verified},
	} {
		t.Run(c.name, func(t *testing.T) { s.want(t, c.entry, c.addr, c.want) })
	}
}

func TestAddressThatMayBeAProxysIsNeverConvicted(t *testing.T) {
	s := newSite(t, nil, nil)
	entry := &crawler.Entry{Ranges: []string{"192.0.2.0/24", "2001:db8::/32"}}
	for _, addr := range []string{
		"10.1.2.3", "172.16.0.1", "192.168.1.1", "::ffff:192.168.1.1", "127.0.0.1", "::1", "169.254.1.1", "fe80::2%eth0",
		"fd00::1", "fec0::1", "100.64.0.1", "100.127.255.255", "0.0.0.0", "0.1.2.3", "::", "192.0.0.4", "198.19.0.1",
		"250.1.2.3", "64:ff9b::c000:201", "64:ff9b:1::1",
	} {
		s.want(t, entry, addr, Unverified)
	}
}

func TestRangesThatVerifySpareDNS(t *testing.T) {
	s := newSite(t, nil, nil)
	s.want(t, &crawler.Entry{Ranges: []string{inside}, DNS: []string{"bot.test"}}, inside, Verified)
	s.names.wantQueries(t, 0)
}

func TestImpostorIsToldEveryReason(t *testing.T) {
	got := newSite(t, nil, nil).want(t, &crawler.Entry{Ranges: []string{inside}, DNS: []string{"bot.test"}}, outside, Impostor)
	if want := "the address is outside the crawler's ranges, and the address has no reverse DNS name"; got.Reason != want {
		t.Errorf("reason = %q, want %q", got.Reason, want)
	}
}

func TestOutcomesHaveTheNamesThatLogsUse(t *testing.T) {
	if got := fmt.Sprint(Outcome(0), Verified, Impostor); got != "unverified verified impostor" {
		t.Errorf("names = %q", got)
	}
}

func TestVerifierIsSmallEnoughForEachOfManySites(t *testing.T) {
	const sites, limit = 1000, 1 << 10
	opts := newSite(t, nil, nil).opts
	verifiers := make([]*Verifier, sites)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range verifiers {
		verifiers[i] = New(opts)
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / sites; each > limit {
		t.Errorf("each takes %d bytes, want %d at most", each, limit)
	}
}
