package verify

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/internal/gate/store"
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
	answerNone   answer = "none"
	answerFailed answer = "failed"
	answerMatch  answer = "match" // the name leads to the address

	moreNames = "more" // the last line of a list that was cut; names end in a dot
)

// A dnsCheck judges an address by forward-confirmed reverse DNS.
type dnsCheck struct {
	resolver  resolver
	cache     store.Store
	keyPrefix string
	log       *zap.Logger

	flights  singleflight.Group
	slots    *semaphore.Weighted
	warnings rate.Sometimes
}

func newDNSCheck(opts Options) *dnsCheck {
	return &dnsCheck{
		resolver:  newResolver(opts.Resolver),
		cache:     opts.Store,
		keyPrefix: "dns:" + cmp.Or(opts.Resolver, "system") + "/",
		log:       opts.Logger,
		slots:     semaphore.NewWeighted(maxLookups),
		warnings:  rate.Sometimes{Interval: time.Minute},
	}
}

func (c *dnsCheck) check(ctx context.Context, suffixes []string, addr netip.Addr) Result {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	noAnswer := Result{Unverified, "DNS gave no clear answer"}

	found := c.reverse(ctx, addr)
	switch found {
	case answerFailed:
		return noAnswer
	case answerNone:
		return Result{Impostor, "the address has no reverse DNS name"}
	}

	result := Result{Impostor, "the address's reverse DNS name is not under " + strings.Join(suffixes, " or ")}
	doubt := false
	for name := range strings.SplitSeq(string(found), "\n") {
		if name == moreNames {
			return Result{Unverified, "the address has too many reverse DNS names"}
		}
		if !slices.ContainsFunc(suffixes, func(suffix string) bool { return isUnder(name, suffix) }) {
			continue
		}
		shown := "the address's reverse DNS name, " + strings.TrimSuffix(name, ".")
		switch c.forward(ctx, name, addr) {
		case answerMatch:
			return Result{Verified, shown + ", leads back to it"}
		case answerNone:
			result.Reason = shown + ", does not lead back to it"
		default:
			doubt = true
		}
	}
	if doubt {
		return noAnswer
	}
	return result
}

func (c *dnsCheck) reverse(ctx context.Context, addr netip.Addr) answer {
	return c.cached(ctx, c.keyPrefix+addr.String(), func(ctx context.Context) (answer, error) {
		names, err := c.resolver.names(ctx, addr)
		if len(names) > maxNames {
			names = append(names[:maxNames], moreNames)
		}
		return cmp.Or(answer(strings.Join(names, "\n")), answerNone), err
	})
}

func (c *dnsCheck) forward(ctx context.Context, name string, addr netip.Addr) answer {
	return c.cached(ctx, c.keyPrefix+addr.String()+"/"+name, func(ctx context.Context) (answer, error) {
		ok, err := c.resolver.leadsTo(ctx, name, addr)
		if ok {
			return answerMatch, nil
		}
		return answerNone, err
	})
}

// A lookup asks DNS one question.
type lookup func(context.Context) (answer, error)

// cached returns key's answer from the cache, or from the one look-up for it.
func (c *dnsCheck) cached(ctx context.Context, key string, ask lookup) answer {
	if value, ok := c.cache.Get(ctx, key); ok {
		return answer(value)
	}
	// The clock too: a look-up can time out before the context's timer has run.
	if deadline, ok := ctx.Deadline(); ctx.Err() != nil || ok && time.Now().After(deadline) {
		return answerFailed
	}
	// singleflight dictates the result's type.
	flight := c.flights.DoChan(key, func() (any, error) { return c.fill(key, ask), nil })
	select {
	case result := <-flight:
		return result.Val.(answer)
	case <-ctx.Done():
		return answerFailed
	}
}

// fill runs a look-up and caches its answer. It has a context of its own,
// because other requests wait on it when the first has hung up.
func (c *dnsCheck) fill(key string, ask lookup) answer {
	if !c.slots.TryAcquire(1) {
		c.warnings.Do(func() {
			c.log.Warn("too many DNS look-ups are under way; further clients pass unverified", zap.Int("limit", maxLookups))
		})
		return answerFailed
	}
	defer c.slots.Release(1)

	ctx, cancel := context.WithTimeout(context.Background(), dnsTimeout)
	defer cancel()
	got, err := ask(ctx)
	ttl := answerTTL
	switch {
	case err != nil:
		got, ttl = answerFailed, failureTTL
		c.warnings.Do(func() {
			c.log.Warn("a DNS look-up failed; the client passes unverified", zap.String("lookup", key), zap.Error(err))
		})
	case got == answerNone:
		ttl = noneTTL
	}
	c.cache.Set(context.Background(), key, string(got), ttl)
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
