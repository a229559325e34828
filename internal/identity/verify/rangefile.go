package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/caddyrobots/caddy-robots/internal/network"
)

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
