package verify

import (
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/gaissmai/bart"
	"go.uber.org/zap"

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
