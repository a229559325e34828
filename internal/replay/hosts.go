package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	maxHosts    = 100 // clients choose Host
	maxHostName = 253
)

// A hostFilter picks one host's requests, and remembers which hosts it saw:
// one robots.txt is seldom right for several.
type hostFilter struct {
	only    string
	seen    map[string]int64
	leftOut int64
	unnamed int64
}

func newHostFilter(only string) hostFilter {
	return hostFilter{only: hostName(only), seen: map[string]int64{}}
}

func (f *hostFilter) admit(logged string) bool {
	if logged == "" {
		f.unnamed++
		return true
	}
	host := hostName(logged)
	if n, ok := f.seen[host]; ok || len(f.seen) < maxHosts && len(host) <= maxHostName {
		f.seen[strings.Clone(host)] = n + 1 // a map replaces its key on every write
	}
	if f.only != "" && host != f.only {
		f.leftOut++
		return false
	}
	return true
}

// hostName drops the port and a final dot, and folds case.
func hostName(host string) string {
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host = host[:i]
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// busiest returns the n names with the highest counts.
func busiest(counts map[string]int64, n int) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	return names[:min(n, len(names))]
}
