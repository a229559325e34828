package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// Exemptions are the clients, networks and paths that are never refused or throttled.
type Exemptions struct {
	who      Who
	networks []netip.Prefix
	patterns []matcher.Pattern
}

// ParseExemptions tells patterns, addresses and clients apart by their look.
func ParseExemptions(catalog *crawler.Catalog, ignoreCase bool, words ...string) (Exemptions, error) {
	var e Exemptions
	var names []string
	for _, word := range words {
		if pattern, ok := matcher.NewPattern(word, ignoreCase); ok {
			e.patterns = append(e.patterns, pattern)
			continue
		}
		if _, known := catalog.Lookup(word); known || !looksLikeNetwork(word) {
			names = append(names, word)
			continue
		}
		prefix, ok := network.Parse(word)
		if !ok {
			return Exemptions{}, &WordError{word, fmt.Errorf("%q is neither a CIDR such as 192.0.2.0/24 nor a pattern, which starts with /", word)}
		}
		e.networks = append(e.networks, prefix)
	}
	var err error
	e.who, err = ParseSpared(catalog, names...)
	return e, err
}

// Strangers returns the words that were taken for the names of clients which the catalogue lacks.
func (e *Exemptions) Strangers() []string { return e.who.strangers }

func looksLikeNetwork(word string) bool {
	address, _, _ := strings.Cut(word, "/")
	return strings.EqualFold(word, "localhost") || strings.Contains(address, ":") || word != "" && strings.Trim(address, "0123456789.*,-") == ""
}

func (p *Policy) exempts(req *Request, cleaned string) bool {
	e := &p.Exempt
	return p.selects(e.who, req.Client) ||
		slices.ContainsFunc(e.networks, func(n netip.Prefix) bool { return n.Contains(req.Addr) }) ||
		// Both forms, or /exempt/../private would be exempt.
		slices.ContainsFunc(e.patterns, func(m matcher.Pattern) bool { return m.Match(req.URI) && m.Match(cleaned) })
}
