package replay

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/axiomhq/hyperloglog"
)

// A Family is the requests for URLs that have the same path, apart from numbers
// and hashes, and the same names of query parameters.
type Family struct {
	Family string `json:"family"` // such as /item/*/print?lang=*
	Cost
	URLs               int64 `json:"distinct_urls"` // these two are estimates from about 1,000 on
	Addresses          int64 `json:"distinct_addresses"`
	Disallowed         bool  `json:"disallowed"` // by the * group, for most of its requests
	DisallowedRequests int64 `json:"disallowed_requests"`
	Approximate        bool  `json:"approximate"` // the figures may be too low
}

const (
	maxFamilies = 1000
	// sketchPrecision makes a count of distinct values take 4 KiB, and err by about 2%.
	sketchPrecision = 12
)

type familyTable struct{ topTable[string, familyDetail] }

type familyDetail struct {
	urls, addresses distinct
	disallowed      int64
}

// A distinct counts different hashes. It needs no sketch for the first, as most families have only one.
type distinct struct {
	first  uint64
	sketch *hyperloglog.Sketch
}

func (d *distinct) add(hash uint64) {
	if d.first == 0 || d.first == hash {
		d.first = hash
		return
	}
	if d.sketch == nil {
		d.sketch, _ = hyperloglog.NewSketch(sketchPrecision, true) // the precision is valid
		d.sketch.InsertHash(d.first)
	}
	d.sketch.InsertHash(hash)
}

func (d *distinct) count() int64 {
	if d.sketch == nil {
		return int64(min(d.first, 1))
	}
	return int64(d.sketch.Estimate())
}

func (t *familyTable) record(addr netip.Addr, url *knownURL, cost Cost) {
	family, _ := t.add(url.family, cost)
	family.urls.add(url.hash)
	if addr.IsValid() {
		family.addresses.add(senderOf(addr).hash())
	}
	if url.disallower != nil {
		family.disallowed++
	}
}

func (t *familyTable) summary() []Family {
	list := []Family{}
	for _, e := range t.costliest() {
		list = append(list, Family{
			Family: pathExcerpt(e.key), Cost: e.Cost, Approximate: e.slack > 0,
			URLs: min(e.detail.urls.count(), e.Requests), Addresses: min(e.detail.addresses.count(), e.Requests),
			Disallowed: 2*e.detail.disallowed > e.Requests, DisallowedRequests: e.detail.disallowed,
		})
	}
	return list
}

// familyOf returns the name of a URL's family.
func familyOf(uri string) string {
	path, query, _ := strings.Cut(uri, "?")
	name := fold(path) + queryShape(query)
	if len(name) > maxExcerpt {
		return snippet(name)
	}
	return name
}

// queryShape returns the names in a query, in order, as in "?a=*&b=*".
func queryShape(query string) string {
	var names []string
	for _, param := range params(query) {
		name, _, _ := strings.Cut(param, "=")
		names = append(names, fold(name))
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return "?" + strings.Join(slices.Compact(names), "=*&") + "=*"
}

// params splits a query at & and also at ;, which gitweb uses.
func params(query string) []string {
	return strings.FieldsFunc(query, func(r rune) bool { return r == '&' || r == ';' })
}

// fold returns a copy of s with * for each number, hash and UUID.
func fold(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for afterDot := false; s != ""; {
		n := 0
		for n < len(s) && (isDigit(s[n]) || 'a' <= s[n]|0x20 && s[n]|0x20 <= 'z') {
			n++
		}
		word := s[:n]
		switch {
		case s[0] == '%': // the digits of an escape are no number
			n = min(len("%20"), len(s))
			b.WriteString(s[:n])
		case n == 0:
			n = 1
			b.WriteByte(s[0])
		case n == 8 && len(s) >= 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' && strings.Trim(s[:36], hexDigits+"-") == "":
			n = 36
			b.WriteByte('*')
		case n >= 7 && strings.Trim(word, hexDigits) == "", n >= 20 && strings.ContainsAny(word, "0123456789"):
			b.WriteByte('*')
		case afterDot && n == len(s) && !isDigit(word[0]): // an extension, such as mp3
			b.WriteString(word)
		default:
			for i := range n {
				if !isDigit(word[i]) {
					b.WriteByte(word[i])
				} else if i == 0 || !isDigit(word[i-1]) {
					b.WriteByte('*')
				}
			}
		}
		afterDot, s = s[0] == '.', s[n:]
	}
	return b.String()
}

const hexDigits = "0123456789abcdefABCDEF"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
