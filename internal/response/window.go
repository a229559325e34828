package response

import (
	"context"
	"time"
)

// A brotli or zstd decoder may hold up to 16 MiB of a page, its window, for as
// long as the client takes to read. These bounds are for all of a Rewriter's responses.
const (
	maxWindows = 8

	// maxWindowOffers is how many requests at once may offer those codings to an
	// origin. It leaves windows free for origins that use them unasked.
	maxWindowOffers = 4

	// windowWait is how long a page waits for a window before it passes unfiltered.
	windowWait = 2 * time.Second
)

// slots bounds how many responses hold something at once.
type slots chan struct{}

// A slot is one place in slots. The zero slot holds none.
type slot struct{ in slots }

// take reports whether a place was free.
func (s *slot) take(from slots) bool {
	select {
	case from <- struct{}{}:
		s.in = from
	default:
	}
	return s.in != nil
}

// await reports whether a place came free in time.
func (s *slot) await(ctx context.Context, from slots, limit time.Duration) bool {
	if s.take(from) {
		return true
	}
	select {
	case from <- struct{}{}:
		s.in = from
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return s.in != nil
}

func (s *slot) release() {
	if s.in != nil {
		<-s.in
		s.in = nil
	}
}
