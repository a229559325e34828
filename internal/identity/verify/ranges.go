package verify

import (
	"context"
	"net/netip"
	"time"

	"github.com/gaissmai/bart"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/internal/remote"
)

// recheckAfter is the age at which a list that lacks a client's address is fetched again.
const recheckAfter = time.Hour

// sources are an entry's Ranges, parsed.
type sources struct {
	literal *bart.Lite
	lists   []*remote.Document[*bart.Lite]
}

// checkRanges judges an address by an entry's ranges.
func (v *Verifier) checkRanges(ctx context.Context, entry *crawler.Entry, addr netip.Addr) Result {
	keeper := remote.Keeper{Storage: v.opts.Storage, Logger: v.opts.Logger}
	inside := Result{Verified, "the address is in the crawler's ranges"}
	src := v.sourcesOf(entry)
	if src.literal.Contains(addr) {
		return inside
	}
	// All of them start first, so that their waits for storage overlap.
	for _, l := range src.lists {
		l.Current(keeper)
	}

	doubt := ""
	sameFamily := hasFamily(src.literal, addr)
	for _, l := range src.lists {
		held := l.Await(ctx, keeper)
		switch {
		case held == nil:
			doubt = "the crawler's range list has not been downloaded"
		case held.Value.Contains(addr):
			return inside
		case !held.YoungerThan(remote.Lifetime, v.opts.Lists.Now()):
			doubt = "the crawler's range list is out of date"
		default:
			sameFamily = sameFamily || hasFamily(held.Value, addr)
		}
	}

	// The vendor may have added this address since, and a day is long to refuse it.
	for _, l := range src.lists {
		l.Refresh(keeper, recheckAfter)
	}
	switch {
	case doubt != "":
		return Result{Unverified, doubt}
	case !sameFamily:
		// A vendor that lists only IPv4 has said nothing about IPv6.
		return Result{Unverified, "the crawler's ranges do not cover this IP version"}
	}
	return Result{Impostor, "the address is outside the crawler's ranges"}
}

func (v *Verifier) sourcesOf(entry *crawler.Entry) sources {
	v.mu.Lock()
	defer v.mu.Unlock()
	src, ok := v.sources[entry]
	if ok {
		return src
	}
	src.literal = new(bart.Lite)
	for _, source := range entry.Ranges {
		if prefix, ok := network.Parse(source); ok {
			src.literal.Insert(prefix)
		} else {
			src.lists = append(src.lists, v.opts.Lists.At(source))
		}
	}
	v.sources[entry] = src
	return src
}

func hasFamily(table *bart.Lite, addr netip.Addr) bool {
	if addr.Is4() {
		return table.Size4() > 0
	}
	return table.Size6() > 0
}
