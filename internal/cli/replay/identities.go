package replay

import (
	"hash/maphash"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const maxIdentities = 8192

// An identity is what one User-Agent header, with one method, says of its sender.
type identity struct {
	crawler.Client
	header   string // its start
	requests int
}

// isBrowser reports whether the client passes as a person with a browser, and not as an app.
func (c *identity) isBrowser() bool {
	return c.Kind() == crawler.Person && (strings.HasPrefix(c.header, "Mozilla/") || strings.HasPrefix(c.header, "Opera/"))
}

// fetchesOnDemand reports whether the client fetches one page at a time for a person, so that it has no cause to walk a site.
func (c *identity) fetchesOnDemand() bool {
	return c.Entry != nil && !c.Entry.OnDevice && (c.Category == crawler.Assistant || c.Category == crawler.Preview)
}

type identityKey struct {
	catalog *crawler.Catalog
	hash    uint64
}

var seed = maphash.MakeSeed()

// identify remembers the policy's answers, and forgets them all when there are
// too many. A log repeats few headers, and reading one costs as much as parsing
// its line. The key is a hash of 64 bits with a random seed, so none will collide.
// The identity may be kept, and knows only the start of a long header. The Client knows it all.
func (r *Replay) identify(p *policy.Policy, header, method string) (*identity, *crawler.Client) {
	key := identityKey{p.Catalog, maphash.String(seed, header)*31 + maphash.String(seed, method)}
	c := r.identities[key]
	if c == nil {
		if len(r.identities) == maxIdentities {
			clear(r.identities)
		}
		// The Client holds slices of the header, which must not pin the whole line.
		c = &identity{header: snippet(header)}
		c.Client = p.Identify(c.header, method)
		r.identities[key] = c
	}
	c.requests++
	if len(header) > len(c.header) {
		return c, new(p.Identify(header, method))
	}
	return c, &c.Client
}
