package replay

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A sender is an IPv4 address, or the /64 of an IPv6 address: one subscriber
// or server usually has a whole /64, and can use a new address for each request.
// It holds the first half of an IPv6 address, or the second half of an IPv4 one
// that is mapped to IPv6, which starts with 0:ffff as no client's /64 does.
type sender uint64

func senderOf(addr netip.Addr) sender {
	whole := addr.As16()
	if addr.Is4() {
		return sender(binary.BigEndian.Uint64(whole[8:]))
	}
	return sender(binary.BigEndian.Uint64(whole[:8]))
}

func (s sender) hash() uint64 {
	return xxhash.Sum64(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(s)))
}

func (s sender) String() string {
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], uint64(s))
	if s>>32 == 0xffff {
		return netip.AddrFrom4([4]byte(whole[4:8])).String()
	}
	return netip.PrefixFrom(netip.AddrFrom16(whole), 64).String()
}

// A sighting is the first request that an addressTable counted for a sender.
type sighting struct {
	client *identity
	url    *knownURL
}

type addressTable struct{ topTable[sender, sighting] }

func newAddressTable() addressTable { return addressTable{newTopTable[sender, sighting](topSize)} }

func (t *addressTable) record(addr netip.Addr, h *hit) {
	if !addr.IsValid() {
		return
	}
	if first, isNew := t.add(senderOf(addr), h.Cost); isNew {
		*first = sighting{h.client, h.knownURL}
	}
}

func (t *addressTable) summary() Ranking[Address] {
	out := Ranking[Address]{Rows: []Address{}, Approximate: t.slack > 0, MaxMissed: t.slack}
	for _, e := range t.costliest() {
		c := e.detail.client
		out.Rows = append(out.Rows, Address{
			Address: e.key.String(), Cost: e.Cost, Approximate: e.slack > 0,
			Client: cmp.Or(printable.Text(c.Name), c.Category.String()), Header: printable.Excerpt(c.header), Path: pathExcerpt(e.detail.url.uri),
		})
	}
	return out
}

// A urlTable goes by a hash, so that it keeps only the start of a long URL.
type urlTable struct{ topTable[uint64, *knownURL] }

// A knownURL is what is worked out once for a URL, as most requests are for a few.
type knownURL struct {
	site       *hostSite // that last judged it
	hash       uint64
	uri        string // its start
	family     string
	disallower *matcher.Rule // of the * group; nil if that allows the URL
}

func (t *urlTable) summary() Ranking[URL] {
	out := Ranking[URL]{Rows: []URL{}, Approximate: t.slack > 0, MaxMissed: t.slack}
	for _, e := range t.costliest() {
		out.Rows = append(out.Rows, URL{Path: pathExcerpt(e.detail.uri), Cost: e.Cost, Approximate: e.slack > 0})
	}
	return out
}

// maxKept is how many bytes of a header or a URL are kept, which is more than an excerpt shows.
const maxKept = 241

// snippet copies the start of a text, so that it does not keep a log's whole line in memory.
func snippet(text string) string { return strings.Clone(text[:min(len(text), maxKept)]) }

// pathExcerpt uses percent escapes, so that the path can be given to explain.
func pathExcerpt(uri string) string { return printable.Excerpt(printable.URL(snippet(uri))) }
