package replay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/preset"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

const (
	maxHosts    = 100 // clients choose Host
	maxHostName = 253
)

// A hostSite is the rules and the settings that judge some host's requests.
type hostSite struct {
	*site.Fixed

	// These say whether the option is in the configuration, or at work in the log.
	hasChallenge, hasCapacity bool
}

func newSite(s *site.Fixed) *hostSite {
	return &hostSite{Fixed: s, hasChallenge: s.Policy().Challenge != nil, hasCapacity: s.Policy().Capacity > 0}
}

// learn notes the options that a request shows to be on.
func (s *hostSite) learn(h accesslog.Handled) {
	s.hasChallenge = s.hasChallenge || h.Action == "challenge" || hadPass(h)
	s.hasCapacity = s.hasCapacity || h.Visitor != "" || h.Cause == "busy"
}

func (s *hostSite) isStrict() bool { return s.Policy().Challenge != nil && s.Policy().Challenge.Strict }

// leavesOut reports whether the challenge has patterns, and none covers a URL.
func (s *hostSite) leavesOut(uri string) bool {
	c := s.Policy().Challenge
	return c != nil && len(c.Patterns) > 0 && !s.Policy().URLStatus(policy.Request{URI: uri}, s.Rules()).Guarded
}

func (s *hostSite) treatsAsCrawler(c crawler.Client) bool { return s.Policy().TreatAsCrawler.Has(c) }

func (s *hostSite) hasPreset(name string) bool {
	patterns, _ := preset.Patterns(name) // callers give only the names of presets
	return !slices.ContainsFunc(patterns, func(p string) bool { return !slices.Contains(s.Policy().Disallow, p) })
}

// givesLeave reports whether the owner lets a client have a URL that the * group disallows,
// by a group of its own or by exempt. Caddy's log does not say so.
func (s *hostSite) givesLeave(d *policy.Decision, req *accesslog.Request) bool {
	return d.HasOwnLeave() || s.Policy().URLStatus(policy.Request{Client: d.Client, URI: req.URI, Addr: req.Addr}, s.Rules()).Exempt
}

// binds reports whether some group of robots.txt binds the client.
func (s *hostSite) binds(d *policy.Decision) bool {
	if d.Cause == policy.Open { // the engine had no need to look for the group
		return s.Rules().For(s.Policy().Agent(d.Client)).Name() != ""
	}
	return d.Group.Name() != ""
}

// A siteTable finds the site that judges a request.
type siteTable struct {
	common   *hostSite // for every host that has none of its own
	find     func(scheme, host string) *site.Fixed
	byHost   map[string]*hostSite
	unjudged int64 // requests for which find gave no site, or was not called
}

func (t *siteTable) of(req *accesslog.Request) *hostSite {
	if t.find == nil {
		return t.common
	}
	host := hostName(req.Host)
	site, known := t.byHost[host]
	if !known && len(t.byHost) < maxHosts && len(host) <= maxHostName {
		scheme := "http"
		if req.HTTPS {
			scheme = "https"
		}
		if found := t.find(scheme, host); found != nil {
			site = newSite(found)
		}
		t.byHost[strings.Clone(host)] = site
	}
	if site == nil {
		t.unjudged++
	}
	return cmp.Or(site, t.common)
}

// hasChallenge reports whether any site has that option.
func (t *siteTable) hasChallenge() bool {
	for _, site := range t.byHost {
		if site != nil && site.hasChallenge {
			return true
		}
	}
	return t.common.hasChallenge
}

// A hostFilter picks one host's requests, and remembers which hosts it saw:
// one robots.txt is seldom right for several.
type hostFilter struct {
	only    string
	seen    map[string]int64
	leftOut int64
	unnamed int64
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
