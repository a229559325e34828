package signature

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/internal/network"
)

const (
	failuresPerSecond = 200 // for each of the two budgets
	forgerMemory      = time.Minute
	maxRemembered     = 10_000 // forgers, and good signatures
)

var (
	errMismatch   = errors.New("the signature does not match the request")
	errOverloaded = errors.New("too many bad signatures are arriving to check this one")
)

// A verifier does the costly arithmetic for the whole process, within a budget.
//
// Only a failure spends the budget, so no number of good signatures empties it.
// When a flood has emptied it, a reserve still serves the networks that have sent
// no bad signature lately. A forger gets about one try a minute from the reserve.
type verifier struct {
	common, reserve *rate.Limiter
	forgers         *otter.Cache[netip.Prefix, time.Time] // when each last failed

	// good makes a replayed signature cheap, which the budget alone would not.
	good *otter.Cache[[sha256.Size]byte, struct{}]
}

func newVerifier() *verifier {
	return &verifier{
		common:  rate.NewLimiter(failuresPerSecond, failuresPerSecond),
		reserve: rate.NewLimiter(failuresPerSecond, failuresPerSecond),
		forgers: otter.Must(&otter.Options[netip.Prefix, time.Time]{MaximumSize: maxRemembered}),
		good:    otter.Must(&otter.Options[[sha256.Size]byte, struct{}]{MaximumSize: maxRemembered}),
	}
}

// verify returns nil if sig is key's signature of one of the bases.
func (v *verifier) verify(key ed25519.PublicKey, bases [][]byte, sig []byte, from netip.Addr, now time.Time) error {
	// The key and the signature have fixed lengths, and the first base determines any other.
	digest := sha256.Sum256(slices.Concat(key, sig, bases[0]))
	if _, ok := v.good.GetIfPresent(digest); ok {
		return nil
	}
	source := networkOf(from)
	budget := v.common
	if budget.TokensAt(now) < 1 {
		budget = v.reserve
		if failed, ok := v.forgers.GetIfPresent(source); ok && now.Sub(failed) < forgerMemory || budget.TokensAt(now) < 1 {
			return errOverloaded
		}
	}
	if slices.ContainsFunc(bases, func(base []byte) bool { return ed25519.Verify(key, base, sig) }) {
		v.good.Set(digest, struct{}{})
		return nil
	}
	// A reservation can go into debt, so concurrent failures are all paid for.
	budget.ReserveN(now, len(bases))
	v.forgers.Set(source, now)
	return errMismatch
}

// networkOf returns the addresses that one party is likely to hold. Requests with no address count as one party.
func networkOf(addr netip.Addr) netip.Prefix {
	addr = network.Plain(addr)
	prefix, _ := addr.Prefix(min(addr.BitLen(), 48)) // the length is always in range
	return prefix
}
