package response

import (
	"hash/maphash"

	"github.com/maypok86/otter/v2"
)

// A Rewriter makes Writers, and holds what they share: what is known of each
// origin, and the bounds on decoders' memory. It is safe for concurrent use.
type Rewriter struct {
	// origins is keyed by a hash of Host, which a client can make as long as it likes.
	origins *otter.Cache[uint64, origin]
	seed    maphash.Seed

	windows      slots // for decoders of brotli and zstd
	windowOffers slots // for requests that offer those codings to an origin
}

// NewRewriter returns a Rewriter that knows no origin yet.
func NewRewriter() *Rewriter {
	return &Rewriter{
		origins: otter.Must(&otter.Options[uint64, origin]{MaximumSize: maxOrigins}), seed: maphash.MakeSeed(),
		windows: make(slots, maxWindows), windowOffers: make(slots, maxWindowOffers),
	}
}
