package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gaissmai/bart"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/internal/remote"
)

// Lists holds vendors' range lists, by URL. One Lists can serve every Verifier
// and outlive them.
type Lists = remote.Set[*bart.Lite]

// NewLists returns an empty Lists that reads the given clock. Close it after use.
func NewLists(now func() time.Time) *Lists { return remote.NewSet(rangeList, now) }

// A rangeList is a table of networks, and is never empty.
var rangeList = remote.Kind[*bart.Lite]{
	Name:      "range list",
	IfMissing: "without a current one, its crawler has no impostors",
	Describe:  func(table *bart.Lite) zap.Field { return zap.Int("ranges", table.Size()) },

	MaxBytes:        4 << 20,
	FollowRedirects: true,
	Parse: func(body []byte) (*bart.Lite, error) {
		prefixes, err := parseList(body)
		return tableOf(prefixes), err
	},

	Folder:  "robots/ranges",
	Version: 1,
	Member:  "prefixes",
	Encode:  func(table *bart.Lite) ([]byte, error) { return json.Marshal(slices.Collect(table.AllSorted())) },
	Decode:  decodeList,
}

func decodeList(stored []byte) (*bart.Lite, error) {
	var prefixes []netip.Prefix
	if err := json.Unmarshal(stored, &prefixes); err != nil {
		return nil, err
	}
	if len(prefixes) == 0 || slices.Contains(prefixes, netip.Prefix{}) {
		return nil, errors.New("ranges are missing")
	}
	return tableOf(prefixes), nil
}

func tableOf(prefixes []netip.Prefix) *bart.Lite {
	table := new(bart.Lite)
	for _, prefix := range prefixes {
		table.Insert(prefix)
	}
	return table
}

var errNoRanges = errors.New("the answer holds no list of ranges")

// parseList reads a range file in JSON or plain text. It is strict, because a
// list that is wrong or partial would convict the real crawler.
func parseList(data []byte) ([]netip.Prefix, error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	parse := parseText
	if bytes.HasPrefix(data, []byte("{")) || bytes.HasPrefix(data, []byte("[")) {
		parse = parseJSON
	}
	prefixes, err := parse(data)
	if err != nil {
		return nil, err
	}
	// 0.0.0.0 and :: are how some lists say "none".
	prefixes = slices.DeleteFunc(prefixes, func(p netip.Prefix) bool { return p.Addr().IsUnspecified() })
	if len(prefixes) == 0 {
		return nil, errNoRanges
	}
	return prefixes, nil
}

// parseJSON takes every string that is a range, since each vendor has its own shape.
func parseJSON(data []byte) ([]netip.Prefix, error) {
	if !json.Valid(data) {
		return nil, errors.New("the answer is not valid JSON")
	}
	var (
		prefixes   []netip.Prefix
		openArrays int
		listed     bool
	)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // so that, in valid JSON, the only error is the end
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case json.Delim('['):
			openArrays++
		case json.Delim(']'):
			openArrays--
		}
		text, _ := token.(string)
		if prefix, ok := network.Parse(strings.TrimSpace(text)); ok {
			prefixes = append(prefixes, prefix)
			listed = listed || openArrays > 0 || prefix != prefixes[0]
		}
	}
	// One address outside any array is an error message that quotes ours.
	if !listed {
		return nil, errNoRanges
	}
	return prefixes, nil
}

// parseText reads ranges between white space or commas, with #, ; and // comments.
func parseText(data []byte) ([]netip.Prefix, error) {
	var prefixes []netip.Prefix
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		for _, comment := range []string{"#", ";", "//"} {
			line, _, _ = strings.Cut(line, comment)
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			prefix, ok := network.Parse(word)
			if !ok {
				return nil, fmt.Errorf("%.40q is not an address or a CIDR", word)
			}
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes, nil
}
