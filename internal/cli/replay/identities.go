package replay

import (
	"hash/maphash"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
)

const (
	maxIdentities   = 8192
	maxIdentitySize = 512 // bytes of header
)

var seed = maphash.MakeSeed()

// identify remembers the policy's answers, and forgets them all when there are
// too many. A log repeats few headers, and reading one costs as much as parsing
// its line. The key is a hash of 64 bits with a random seed, so none will collide.
func (r *Replay) identify(header, method string) *crawler.Client {
	key := maphash.String(seed, header)*31 + maphash.String(seed, method)
	if client := r.identities[key]; client != nil {
		return client
	}
	if len(header) > maxIdentitySize {
		return new(r.policy.Identify(header, method))
	}
	if len(r.identities) == maxIdentities {
		clear(r.identities)
	}
	// The Client holds slices of the header, which must not pin the whole line.
	r.identities[key] = new(r.policy.Identify(strings.Clone(header), method))
	return r.identities[key]
}
