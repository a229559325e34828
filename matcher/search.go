package matcher

import "strings"

// Each rule with a wildcard may have to search the whole path, so thousands of
// them and a long path could take a tenth of a second. Work is counted in bytes
// searched, of which the slowest take about a nanosecond each.
const (
	sieveAfter = 128 << 10 // the work after which building a sieve pays
	maxWork    = 2 << 20   // the work after which wildcards are no longer tried
)

// A search looks for the entry that decides one URL.
type search struct {
	path   string // escaped
	cut    bool   // the URL goes on past path
	google bool

	inOrder bool // the first entry in the file decides, and not the longest

	best  *entry // of those that match
	work  int
	sieve *sieve

	// The strongest entries that were not tried, because the work had run out.
	untriedAllow, untriedDisallow *entry
}

// try considers an entry whose prefix starts the path.
func (s *search) try(e *entry) {
	if s.prefers(e, s.best) && (s.google || !e.googleOnly) && s.matches(e) {
		s.best = e
	}
}

// prefers reports whether e decides when both entries match. The other may be nil.
func (s *search) prefers(e, other *entry) bool {
	if s.inOrder && other != nil {
		return e.line < other.line
	}
	return e.beats(other)
}

func (s *search) matches(e *entry) bool {
	rest, tail := e.pattern[e.prefixEnd:], s.path[e.prefixEnd:]
	if strings.HasPrefix(rest, star) {
		if s.cut && (e.allow || strings.HasSuffix(rest, "$")) {
			return e.allow // the part not read could decide: assume that it allows
		}
		if s.work > sieveAfter && !s.sieved().mayMatch(rest) {
			return false
		}
		if s.work > maxWork {
			s.skip(e)
			return false
		}
	}
	matched, work := matchTail(rest, tail)
	s.work += work
	return matched
}

func (s *search) sieved() *sieve {
	if s.sieve == nil {
		s.sieve = newSieve(s.path)
	}
	return s.sieve
}

func (s *search) skip(e *entry) {
	strongest := &s.untriedDisallow
	if e.allow {
		strongest = &s.untriedAllow
	}
	if s.prefers(e, *strongest) {
		*strongest = e
	}
}

// unfinished reports whether an entry that was not tried could turn the verdict round.
func (s *search) unfinished() bool {
	rival := s.untriedDisallow
	if s.best != nil && !s.best.allow {
		rival = s.untriedAllow
	}
	return rival != nil && s.prefers(rival, s.best)
}

// A sieve is a Bloom filter of a path's runs of one to four bytes. It rules out
// most patterns at a cost that does not depend on the length of the path.
type sieve [1 << (sieveBits - 6)]uint64

const sieveBits = 18

func newSieve(path string) *sieve {
	s := new(sieve)
	var run uint32 // the last four bytes
	for i := range len(path) {
		run = run<<8 | uint32(path[i])
		for _, mask := range [...]uint32{0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF} {
			word, bit := sieveSlot(run & mask)
			s[word] |= bit
		}
	}
	return s
}

func sieveSlot(run uint32) (word uint32, bit uint64) {
	hash := run * 0x9E3779B1 >> (32 - sieveBits)
	return hash / 64, 1 << (hash % 64)
}

// mayMatch reports false if the pattern has literal text that the path lacks.
func (s *sieve) mayMatch(pattern string) bool {
	var run uint32
	for i := range len(pattern) {
		if c := pattern[i]; c == '*' || c == '$' {
			run = 0
			continue
		}
		run = run<<8 | uint32(pattern[i])
		if word, bit := sieveSlot(run); s[word]&bit == 0 {
			return false
		}
	}
	return true
}
