package replay

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/axiomhq/hyperloglog"
	"github.com/cespare/xxhash/v2"
)

// A Family is the requests for URLs that have the same path, apart from numbers
// and hashes, and the same names of query parameters.
type Family struct {
	Family string `json:"family"` // such as /item/*/print?lang=*
	Cost
	URLs               int64 `json:"distinct_urls"` // these two are estimates above 500
	Addresses          int64 `json:"distinct_addresses"`
	Disallowed         bool  `json:"disallowed"` // by the * group, for most of its requests
	DisallowedRequests int64 `json:"disallowed_requests"`
	Approximate        bool  `json:"approximate"` // the figures may be too low
}

const (
	maxFamilies = 1000
	// sketchPrecision makes a count of distinct values take 4 KiB, and err by about 2%.
	sketchPrecision = 12
	maxExact        = 500
)

type familyTable struct{ topTable[uint64, familyDetail] }

type familyDetail struct {
	name            string
	urls, addresses distinct
	disallowed      int64
}

// A distinct counts different hashes, exactly while they take less room than a sketch.
// The library's sparse form would be as small, but took a quarter of a replay's time.
type distinct struct {
	few    []uint64 // sorted
	sketch *hyperloglog.Sketch
}

func (d *distinct) add(hash uint64) {
	if d.sketch != nil {
		d.sketch.InsertHash(hash)
		return
	}
	if i, found := slices.BinarySearch(d.few, hash); !found {
		d.few = slices.Insert(d.few, i, hash)
	}
	if len(d.few) > maxExact {
		d.sketch, _ = hyperloglog.NewSketch(sketchPrecision, false) // the precision is valid
		for _, hash := range d.few {
			d.sketch.InsertHash(hash)
		}
		d.few = nil
	}
}

func (d *distinct) count() int64 {
	if d.sketch == nil {
		return int64(len(d.few))
	}
	return int64(d.sketch.Estimate())
}

func (t *familyTable) record(addr netip.Addr, h *hit) {
	family, isNew := t.add(xxhash.Sum64String(h.family), h.Cost)
	if isNew {
		family.name = h.family
	}
	family.urls.add(h.hash)
	if addr.IsValid() {
		family.addresses.add(senderOf(addr).hash())
	}
	if h.disallower != nil {
		family.disallowed++
	}
}

func (t *familyTable) summary() []Family {
	list := []Family{}
	for _, e := range t.costliest() {
		list = append(list, Family{
			Family: pathExcerpt(e.detail.name), Cost: e.Cost, Approximate: e.slack > 0,
			URLs: min(e.detail.urls.count(), e.Requests), Addresses: min(e.detail.addresses.count(), e.Requests),
			Disallowed: 2*e.detail.disallowed > e.Requests, DisallowedRequests: e.detail.disallowed,
		})
	}
	return list
}

// familyOf returns the name of a URL's family.
func familyOf(uri string) string {
	path, query, _ := strings.Cut(uri, "?")
	var keys []string
	for param := range params(query) {
		key, _, _ := strings.Cut(param, "=")
		keys = append(keys, fold(key))
	}
	slices.Sort(keys)
	name := fold(path)
	if len(keys) > 0 {
		name += "?" + strings.Join(slices.Compact(keys), "=*&") + "=*"
	}
	return snippet(name)
}

// params splits a query at & and also at ;, which gitweb uses.
func params(query string) iter.Seq[string] {
	return strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' })
}

// fold returns s with * for each number, hash and UUID.
func fold(s string) string {
	b := make([]byte, 0, len(s))
	for afterDot := false; s != ""; {
		n, digits, isHex := 0, 0, true // of the word at the start
		for ; n < len(s); n++ {
			if letter := s[n] | 0x20; isDigit(s[n]) {
				digits++
			} else if letter < 'a' || letter > 'z' {
				break
			} else if letter > 'f' {
				isHex = false
			}
		}
		switch {
		case s[0] == '%': // the digits of an escape are no number
			n = min(len("%20"), len(s))
			b = append(b, s[:n]...)
		case n == 0:
			n, b = 1, append(b, s[0])
		case n == 8 && len(s) >= 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' && strings.Trim(s[:36], hexDigits+"-") == "":
			n, b = 36, append(b, '*')
		case n >= 7 && isHex, n >= 20 && digits > 0:
			b = append(b, '*')
		case digits == 0, afterDot && n == len(s) && !isDigit(s[0]): // that is an extension, such as mp3
			b = append(b, s[:n]...)
		default:
			for i := range n {
				if !isDigit(s[i]) {
					b = append(b, s[i])
				} else if i == 0 || !isDigit(s[i-1]) {
					b = append(b, '*')
				}
			}
		}
		afterDot, s = s[0] == '.', s[n:]
	}
	return string(b)
}

const hexDigits = "0123456789abcdefABCDEF"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// family returns the narrowest group of URLs that holds nearly all of the hits, or else the busiest area.
func (c crowd) family() string {
	for _, width := range widths {
		if names, covered := c.thin(1000).commonest(1, width); covered >= 0.9 {
			return pathExcerpt(names[0])
		}
	}
	names, _ := c.commonest(1, (*hit).area)
	return pathExcerpt(names[0])
}
