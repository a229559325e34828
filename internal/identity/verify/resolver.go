package verify

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"
)

// A resolver puts questions to a recursive DNS server. Package net will not do:
// it consults /etc/hosts, and through libc cannot tell "no" from "no answer".
type resolver struct {
	servers func() ([]string, error) // each as host:port
}

// newResolver returns a resolver that asks server, or the system's if it is empty.
func newResolver(server string) resolver {
	if server != "" {
		return resolver{func() ([]string, error) { return []string{server}, nil }}
	}
	// Read it each time, since DHCP and VPNs change it.
	return resolver{func() ([]string, error) { return serversIn("/etc/resolv.conf") }}
}

// names returns the names that addr's PTR records give, in lower case.
func (r resolver) names(ctx context.Context, addr netip.Addr) ([]string, error) {
	reversed, err := dns.ReverseAddr(addr.String())
	if err != nil {
		return nil, err
	}
	records, err := r.ask(ctx, reversed, dns.TypePTR)
	var names []string
	for _, record := range records {
		if ptr, ok := record.(*dns.PTR); ok {
			names = append(names, dns.CanonicalName(ptr.Ptr))
		}
	}
	return names, err
}

// addresses returns name's addresses of the same IP version as like.
func (r resolver) addresses(ctx context.Context, name string, like netip.Addr) ([]net.IP, error) {
	qtype := dns.TypeAAAA
	if like.Is4() {
		qtype = dns.TypeA
	}
	records, err := r.ask(ctx, name, qtype)
	var addresses []net.IP
	for _, record := range records {
		switch record := record.(type) {
		case *dns.A:
			addresses = append(addresses, record.A)
		case *dns.AAAA:
			addresses = append(addresses, record.AAAA)
		}
	}
	return addresses, err
}

// ask returns the first clear answer from the servers. No records and no error
// mean that there are none. The context must have a deadline.
func (r resolver) ask(ctx context.Context, name string, qtype uint16) ([]dns.RR, error) {
	servers, err := r.servers()
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	for i, server := range servers {
		// A dead server must leave time for the others.
		share := time.Until(deadline) / time.Duration(len(servers)-i)
		ctx, cancel := context.WithTimeout(ctx, share)
		var records []dns.RR
		records, err = exchange(ctx, server, new(dns.Msg).SetQuestion(name, qtype))
		cancel()
		if err == nil {
			return records, nil
		}
	}
	return nil, err
}

func serversIn(confPath string) ([]string, error) {
	conf, err := dns.ClientConfigFromFile(confPath)
	if err == nil && len(conf.Servers) == 0 {
		err = fmt.Errorf("%s names none", confPath)
	}
	if err != nil {
		return nil, fmt.Errorf("no DNS server is known, so set verify's resolver option: %w", err)
	}
	servers := make([]string, len(conf.Servers))
	for i, host := range conf.Servers {
		servers[i] = net.JoinHostPort(host, conf.Port)
	}
	return servers, nil
}

func exchange(ctx context.Context, server string, query *dns.Msg) ([]dns.RR, error) {
	reply, _, err := new(dns.Client).ExchangeContext(ctx, query, server)
	if reply != nil && reply.Truncated {
		reply, _, err = (&dns.Client{Net: "tcp"}).ExchangeContext(ctx, query, server)
	}
	if err != nil {
		return nil, err
	}
	aliased := holds(reply.Answer, dns.TypeCNAME)
	switch {
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return nil, fmt.Errorf("%s answered %s", server, dns.RcodeToString[reply.Rcode])
	case reply.Rcode == dns.RcodeSuccess && holds(reply.Answer, query.Question[0].Qtype):
		return reply.Answer, nil
	case aliased && (!reply.RecursionAvailable || !holds(reply.Ns, dns.TypeSOA)):
		// A resolver that has followed an alias and found nothing adds an SOA record (RFC 2308).
		return nil, errors.New(server + " answered with an alias (CNAME) and did not follow it")
	case reply.Rcode == dns.RcodeNameError, reply.RecursionAvailable, reply.Authoritative && len(reply.Answer) == 0:
		return nil, nil
	}
	// What is left is a referral to other servers.
	return nil, errors.New(server + " does not resolve names recursively")
}

func holds(records []dns.RR, rrtype uint16) bool {
	return slices.ContainsFunc(records, func(record dns.RR) bool { return record.Header().Rrtype == rrtype })
}
