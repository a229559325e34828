package replay

import (
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	cachedSenders = 8192
	maxCachedSize = 512 // bytes of header and method
)

type sender struct{ header, method string }

// An identifier remembers the policy's answers: a log repeats few headers,
// and reading one costs as much as parsing the line.
type identifier struct {
	policy *policy.Policy
	cache  *simplelru.LRU[sender, crawler.Client]
}

func newIdentifier(p *policy.Policy) identifier {
	cache, _ := simplelru.NewLRU[sender, crawler.Client](cachedSenders, nil) // fails only for a size below 1
	return identifier{p, cache}
}

func (id identifier) identify(header, method string) crawler.Client {
	if len(header)+len(method) > maxCachedSize {
		return id.policy.Identify(header, method)
	}
	client, ok := id.cache.Get(sender{header, method})
	if !ok {
		// The Client holds slices of the header, which must not pin the whole line.
		header, method = strings.Clone(header), strings.Clone(method)
		client = id.policy.Identify(header, method)
		id.cache.Add(sender{header, method}, client)
	}
	return client
}
