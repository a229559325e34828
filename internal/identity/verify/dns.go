package verify

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
)

const (
	dnsTimeout = time.Second
	maxLookups = 64 // under way at once
	maxNames   = 8  // PTR names tried for one address

	answerTTL  = time.Hour
	noneTTL    = 10 * time.Minute
	failureTTL = 30 * time.Second
)

// An answer is what DNS said, as it is cached: one of the constants, or an
// address's names, one on a line. Verdicts are not cached, as suffixes can change.
type answer string

const (
	answerNone      answer = "none"
	answerFailed    answer = "failed"
	answerMatch     answer = "match"     // the name leads to the address
	answerElsewhere answer = "elsewhere" // the name leads only to other addresses
	answerBusy      answer = "busy"      // no look-up slot was free; this one is never cached

	moreNames = "more" // the last line of a list that was cut; names end in a dot
)

var (
	noAnswer = Result{Unverified, "DNS gave no clear answer"}
	noSlot   = Result{Unverified, "too many DNS look-ups are under way"}
)

// checkDNS judges an address by forward-confirmed reverse DNS.
func (v *Verifier) checkDNS(ctx context.Context, entry *crawler.Entry, addr netip.Addr) Result {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	var result Result
	switch found := v.reverse(ctx, addr); found {
	case answerBusy:
		result = noSlot
	case answerFailed:
		result = noAnswer
	case answerNone:
		result = Result{Impostor, "the address has no reverse DNS name"}
	default:
		result = v.confirm(ctx, entry, addr, found)
	}
	if result == noSlot {
		v.opts.Overloaded()
	}
	return result
}

// confirm looks among an address's names for one of the vendor's that leads back to it.
func (v *Verifier) confirm(ctx context.Context, entry *crawler.Entry, addr netip.Addr, names answer) Result {
	denial := Result{Impostor, "the address's reverse DNS name is not under " + strings.Join(entry.DNS, " or ")}
	var doubt Result
	for name := range strings.SplitSeq(string(names), "\n") {
		if name == moreNames {
			return cmp.Or(doubt, Result{Unverified, "the address has too many reverse DNS names"})
		}
		if !slices.ContainsFunc(entry.DNS, func(suffix string) bool { return isUnder(name, suffix) }) {
			continue
		}
		shown := "the address's reverse DNS name, " + strings.TrimSuffix(name, ".")
		switch got := v.forward(ctx, name, addr); {
		case got == answerMatch:
			return Result{Verified, shown + ", leads back to it"}
		case got == answerNone && entry.NoForwardDNS:
			doubt = cmp.Or(doubt, Result{Unverified, shown + ", has no address, as is usual for this crawler"})
		case got == answerNone, got == answerElsewhere:
			denial.Reason = shown + ", does not lead back to it"
		case got == answerBusy:
			doubt = noSlot
		default:
			doubt = cmp.Or(doubt, noAnswer)
		}
	}
	return cmp.Or(doubt, denial)
}

func (v *Verifier) reverse(ctx context.Context, addr netip.Addr) answer {
	return v.cached(ctx, v.cacheKey(addr), func(ctx context.Context) (answer, error) {
		names, err := v.resolver.names(ctx, addr)
		if len(names) > maxNames {
			names = append(names[:maxNames], moreNames)
		}
		return cmp.Or(answer(strings.Join(names, "\n")), answerNone), err
	})
}

func (v *Verifier) forward(ctx context.Context, name string, addr netip.Addr) answer {
	return v.cached(ctx, v.cacheKey(addr)+"/"+name, func(ctx context.Context) (answer, error) {
		addresses, err := v.resolver.addresses(ctx, name, addr)
		switch {
		case len(addresses) == 0:
			return answerNone, err
		case slices.ContainsFunc(addresses, net.IP(addr.AsSlice()).Equal):
			return answerMatch, nil
		}
		return answerElsewhere, nil
	})
}

func (v *Verifier) cacheKey(addr netip.Addr) string {
	return "dns:" + cmp.Or(v.opts.Resolver, "system") + "/" + addr.String()
}

// A lookup asks DNS one question.
type lookup func(context.Context) (answer, error)

// cached returns key's answer from the cache, or from the one look-up for it.
func (v *Verifier) cached(ctx context.Context, key string, ask lookup) answer {
	if value, ok := v.opts.Store.Get(ctx, key); ok {
		return answer(value)
	}
	// The clock too: a look-up can time out before the context's timer has run.
	if deadline, ok := ctx.Deadline(); ctx.Err() != nil || ok && time.Now().After(deadline) {
		return answerFailed
	}
	// singleflight dictates the result's type.
	flight := v.flights.DoChan(key, func() (any, error) { return v.fill(key, ask), nil })
	select {
	case result := <-flight:
		return result.Val.(answer)
	case <-ctx.Done():
		return answerFailed
	}
}

// fill runs a look-up and caches its answer. It has a context of its own,
// because other requests wait on it when the first has hung up.
func (v *Verifier) fill(key string, ask lookup) answer {
	if !v.slots.TryAcquire(1) {
		return answerBusy
	}
	defer v.slots.Release(1)

	ctx, cancel := context.WithTimeout(context.Background(), dnsTimeout)
	defer cancel()
	got, err := ask(ctx)
	ttl := answerTTL
	switch {
	case err != nil:
		got, ttl = answerFailed, failureTTL
		v.opts.DNSLogger.Warn("a DNS look-up failed; the client passes unverified", zap.String("lookup", key), zap.Error(err))
	case got == answerNone, got == answerElsewhere:
		ttl = noneTTL
	}
	v.opts.Store.Set(context.Background(), key, string(got), ttl)
	return got
}

// isUnder reports whether a lower-case name is suffix or lies below it. It
// compares labels, since a label may itself hold an escaped dot.
func isUnder(name, suffix string) bool {
	have, want := dns.SplitDomainName(name), dns.SplitDomainName(strings.ToLower(strings.Trim(suffix, ".")))
	if len(want) == 0 || len(have) < len(want) {
		return false
	}
	have = have[len(have)-len(want):]
	if !slices.Equal(have[1:], want[1:]) {
		return false
	}
	start, end, wild := strings.Cut(want[0], "*")
	if !wild {
		return have[0] == want[0]
	}
	rest, ok := strings.CutPrefix(have[0], start)
	return ok && strings.HasSuffix(rest, end)
}
