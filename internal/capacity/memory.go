package capacity

import (
	"hash/maphash"
	"net/netip"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/caddyrobots/caddy-robots/internal/request"
)

const (
	rememberFor = 7 * 24 * time.Hour
	// probation is how long nothing must become crowded after a visit, or the visit may have been a flood's first.
	probation = time.Minute
)

// A clientID is a keyed hash of a client's Authorization header, or else of its network and its User-Agent header.
type clientID uint64

func clientOf(seed maphash.Seed, req *request.Facts) clientID {
	type client struct {
		network netip.Prefix
		header  string
	}
	if credentials := req.Header.Get("Authorization"); credentials != "" {
		return clientID(maphash.String(seed, credentials))
	}
	bits := 48
	if req.Addr.Is4() {
		bits = 24
	}
	network, _ := req.Addr.Prefix(bits) // it is zero for a client with no address
	return clientID(maphash.Comparable(seed, client{network, req.UserAgent}))
}

// A sighting is a client's latest place.
type sighting struct {
	at    time.Duration
	quick bool // the client's latest answer came within a second
}

// A clientSet forgets the client that it has not seen for longest.
type clientSet struct {
	*simplelru.LRU[clientID, sighting]
}

func newClientSet(size int) clientSet {
	lru, _ := simplelru.NewLRU[clientID, sighting](size, nil) // it fails only for a size below one
	return clientSet{lru}
}

// takeOlder takes out a client that was last seen at or before the given time, if there is one.
func (s clientSet) takeOlder(limit time.Duration) (clientID, bool) {
	id, seen, ok := s.GetOldest()
	return id, ok && seen.at <= limit && s.Remove(id)
}

// maxCandidates is how many clients can become regulars in a minute.
const maxCandidates = 5_000

// A memory holds the clients that an origin knows. Its sets are apart so that a swarm cannot push
// regulars out. One that floods enters only the first set, and one that fits never enters the last.
type memory struct {
	served     clientSet // all that have had a place
	candidates clientSet // they had one while nothing was crowded, and are on probation
	regulars   clientSet // they have passed it once
	loyal      clientSet // they have passed it again
	full       func()    // is called when a regular is lost for want of room
}

func newMemory(full func()) memory {
	return memory{newClientSet(20_000), newClientSet(maxCandidates), newClientSet(40_000), newClientSet(40_000), full}
}

// age makes regulars of the candidates whose probation is over, and forgets those who have stayed away.
func (m *memory) age(now time.Duration) {
	for _, set := range [...]clientSet{m.served, m.regulars, m.loyal} {
		for more := true; more; {
			_, more = set.takeOlder(now - rememberFor)
		}
	}
	for {
		id, ok := m.candidates.takeOlder(now - probation)
		if !ok {
			return
		}
		set := m.regulars
		if m.regulars.Remove(id) || m.loyal.Contains(id) {
			set = m.loyal
		}
		if set.Add(id, sighting{at: now}) {
			m.full()
		}
	}
}

// recognise says how well a client is known.
func (m *memory) recognise(id clientID) visitor {
	switch {
	case m.loyal.Contains(id) || m.regulars.Contains(id):
		return regular
	case m.served.Contains(id):
		return returning
	}
	return newcomer
}

// note records that a client has got a place.
func (m *memory) note(id clientID, now time.Duration, calm bool) {
	m.served.Add(id, sighting{now, m.isQuick(id)})
	for _, set := range [...]clientSet{m.regulars, m.loyal} {
		if set.Contains(id) {
			set.Add(id, sighting{at: now}) // a flood can last for longer than we remember
		}
	}
	switch {
	case !calm || m.candidates.Contains(id):
	case m.candidates.Len() < maxCandidates:
		m.candidates.Add(id, sighting{at: now})
	default:
		m.full()
	}
}

// answered records how long a client's answer took.
func (m *memory) answered(id clientID, now time.Duration, quick bool) {
	m.served.Add(id, sighting{now, quick})
}

func (m *memory) isQuick(id clientID) bool {
	seen, _ := m.served.Peek(id)
	return seen.quick
}
