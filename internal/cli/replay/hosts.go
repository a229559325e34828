package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/printable"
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

func (f *hostFilter) admit(req *accesslog.Request) bool {
	// A word that only may be a host must not hide the requests for a domain.
	logged := req.Host
	if logged == "" || req.HostIsGuess && strings.Contains(f.only, ".") {
		f.unnamed++
		return true
	}
	host := hostName(logged)
	if f.seen[host] > 0 || len(f.seen) < maxHosts && len(host) <= maxHostName {
		f.seen[strings.Clone(host)]++ // each write replaces the key, which must not be a slice of the line
	}
	if f.only != "" && host != f.only {
		f.leftOut++
		return false
	}
	return true
}

// names lists the busiest hosts.
func (f *hostFilter) names() string {
	const shown = 3
	list := printable.Text(strings.Join(busiest(f.seen, shown), ", "))
	if len(f.seen) > shown {
		list += " and more"
	}
	return list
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
