package caddymodule

import (
	"time"

	"github.com/caddyrobots/caddy-robots/internal/source"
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
		h := holding{source: s.local.name}
		h.copy, h.used = s.local.Peek()
		listed := len(all)
		for h.host = range s.local.hosts.Keys() {
			all = append(all, h)
		}
		if len(all) == listed {
			all = append(all, h)
		}
	}
	if usingOrigin == nil {
		return all
	}
	for host, src := range usingOrigin.hosts.All() {
		h := holding{source: originSource, host: host}
		h.copy, h.used = src.Peek()
		retired := h.used.Before(usingOrigin.fresh.Since) && time.Since(h.used) > idleAfterReload
		if !h.copy.Checked.IsZero() && !retired {
			all = append(all, h)
		}
	}
	return all
}
