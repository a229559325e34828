package caddymodule

import (
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// idleAfterReload is how long a host stays listed once nothing has used its copy
// since a reload, which may have removed its site.
const idleAfterReload = time.Hour

// A holding is the copy of robots.txt that one host is held to.
type holding struct {
	source string
	host   source.Key // zero for a file that no robot has met yet
	copy   *source.Copy
	used   time.Time
}

// holdings lists what the sites enforce, for the status route and the gauges.
func holdings(sites []*site) []holding {
	var all []holding
	var usingOrigin *site
	for _, s := range sites {
		if s.local == nil {
			usingOrigin = s
			continue
		}
		held, used := s.local.Peek()
		hosts := slices.Collect(s.local.hosts.Keys())
		if len(hosts) == 0 {
			hosts = []source.Key{{}}
		}
		for _, host := range hosts {
			all = append(all, holding{s.local.name, host, held, used})
		}
	}
	if usingOrigin == nil {
		return all
	}
	for host, src := range usingOrigin.hosts.All() {
		h := holding{source: originSource, host: host}
		h.copy, h.used = src.Peek()
		retired := h.used.Before(usingOrigin.fresh.Loaded) && time.Since(h.used) > idleAfterReload
		if !h.copy.Checked.IsZero() && !retired {
			all = append(all, h)
		}
	}
	return all
}
