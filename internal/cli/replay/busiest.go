package replay

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"net/netip"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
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
	category          crawler.Category
	name, header, uri snippet
}

type addressTable struct{ topTable[sender, sighting] }

func (t *addressTable) record(c *crawler.Client, req *accesslog.Request, cost Cost) {
	if !req.Addr.IsValid() {
		return
	}
	if first, blank := t.add(senderOf(req.Addr), cost); blank {
		first.category = c.Category
		first.name.set(c.Name)
		first.header.set(req.UserAgent)
		first.uri.set(req.URI)
	}
}

func (t *addressTable) summary() Ranking[Address] {
	out := Ranking[Address]{Rows: []Address{}, Approximate: t.slack > 0, MaxMissed: t.slack}
	for _, e := range t.busiest(func(a, b *topEntry[sender, sighting]) int { return cmp.Compare(a.key, b.key) }) {
		first := &e.detail
		out.Rows = append(out.Rows, Address{
			Address: e.key.String(), Cost: e.Cost, Approximate: e.slack > 0,
			Client: cmp.Or(printable(string(first.name)), first.category.String()),
			Header: excerpt(string(first.header)), Path: pathExcerpt(string(first.uri)),
		})
	}
	return out
}

// A urlTable goes by a hash, so that it keeps only the start of a long URL.
type urlTable struct{ topTable[uint64, urlDetail] }

type urlDetail struct {
	text snippet

	// The * group's verdict is kept once it is known, since most requests are for a few URLs.
	hasStar  bool
	starLine *UnboundLine // nil if the group allows the URL
}

var seed = maphash.MakeSeed()

// record returns nil for a URL that has no detail yet.
func (t *urlTable) record(uri string, cost Cost) *urlDetail {
	url, blank := t.add(maphash.String(seed, uri), cost)
	if blank {
		url.text.set(uri)
		url.hasStar, url.starLine = false, nil
	}
	return url
}

func (t *urlTable) summary() Ranking[URL] {
	out := Ranking[URL]{Rows: []URL{}, Approximate: t.slack > 0, MaxMissed: t.slack}
	for _, e := range t.busiest(func(a, b *topEntry[uint64, urlDetail]) int { return bytes.Compare(a.detail.text, b.detail.text) }) {
		out.Rows = append(out.Rows, URL{Path: pathExcerpt(string(e.detail.text)), Cost: e.Cost, Approximate: e.slack > 0})
	}
	return out
}
