package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/rules/grace"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// idleAfterReload is how long a host stays listed once nothing has used its copy
// since a reload, which may have removed its site.
const idleAfterReload = time.Hour

// A HostStatus is one host's rules from one source.
type HostStatus struct {
	Host        string               `json:"host"` // "*" for a file or rules that no robot has met yet
	Scheme      string               `json:"scheme,omitempty"`
	Source      string               `json:"source"`
	Result      string               `json:"result"`
	Rules       int                  `json:"rules"`
	Fetched     time.Time            `json:"fetched,omitzero"`
	AgeSeconds  *float64             `json:"age_seconds,omitempty"`
	LastError   string               `json:"last_error,omitempty"`
	ShutOut     []string             `json:"shut_out"`
	Diagnostics []matcher.Diagnostic `json:"diagnostics"`
	Refusals    []RefusalStatus      `json:"refusals"`
	Grace       []grace.Period       `json:"grace,omitempty"`
	Challenges  ChallengeStatus      `json:"challenges,omitzero"`
}

// A ChallengeStatus counts one host's challenges.
type ChallengeStatus struct {
	Asked    int64 `json:"asked"`
	Pressed  int64 `json:"pressed"`
	Unasked  int64 `json:"unasked"`  // got a disallowed URL, though they had no pass
	Observed int64 `json:"observed"` // would have been asked, but for observe mode
}

// A RefusalStatus counts one client's refusals by one line.
type RefusalStatus struct {
	Client   string `json:"client"`
	Category string `json:"category"`
	Action   string `json:"action"`
	Cause    string `json:"cause"`
	Line     int    `json:"line,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Count    int64  `json:"count"`
	Outdated bool   `json:"outdated,omitempty"` // the line is an earlier file's
	Observed bool   `json:"observed,omitempty"` // in observe mode, so the client was served
}

// hostRules are the rules that one host is held to.
type hostRules struct {
	source string
	host   *host // nil for a file or rules that no robot has met yet
	*heldFile
}

// enforced lists what the open sites enforce.
func (c *Cache) enforced() []hostRules {
	var all []hostRules
	var usingOrigin *Finder
	unmet := make(map[finderID]*Finder)
	sites := c.open()
	for _, f := range sites {
		if f.local == nil {
			usingOrigin = f
		} else {
			unmet[f.id] = f
		}
	}
	for _, h := range c.hosts.all() {
		if f := c.finder(h.local.Load()); f != nil {
			all = append(all, hostRules{f.sourceName(), h, f.local})
			delete(unmet, f.id)
		}
		if usingOrigin == nil || h.origin.Held().Checked.IsZero() {
			continue
		}
		if used := h.lastUsed(); !used.Before(usingOrigin.schedule.Loaded) || time.Since(used) <= idleAfterReload {
			all = append(all, hostRules{originSource, h, &h.origin})
		}
	}
	for _, f := range sites {
		if unmet[f.id] != nil {
			all = append(all, hostRules{f.sourceName(), nil, f.local})
		}
	}
	return all
}

// Lists returns the state of every block list.
func (c *Cache) Lists() (all []publish.ListStatus) {
	for _, f := range c.open() {
		all = append(all, f.editor.Lists()...)
	}
	slices.SortFunc(all, func(a, b publish.ListStatus) int { return cmp.Compare(a.List, b.List) })
	return slices.CompactFunc(all, func(a, b publish.ListStatus) bool { return a.List == b.List })
}

// Hosts returns the state of every host.
func (c *Cache) Hosts() []HostStatus {
	type place struct {
		source string
		host   source.Key
	}
	tallies := make(map[place][]*tally)
	for t := range c.tallies.Values() {
		at := place{t.source, t.host}
		tallies[at] = append(tallies[at], t)
	}
	all := []HostStatus{}
	for _, r := range c.enforced() {
		row := r.status(time.Now())
		if r.host != nil {
			row.Host, row.Scheme = r.host.key.Site(), r.host.key.Scheme()
			row.Refusals, row.Challenges = r.refusals(tallies[place{r.source, r.host.key}])
			row.Challenges.Pressed, row.Challenges.Unasked = r.host.presses.Load(), r.host.unasked.Load()
			if c.finder(r.host.gracious.Load()) != nil {
				row.Grace = r.host.history.Running(time.Now())
			}
		}
		all = append(all, row)
	}
	slices.SortStableFunc(all, func(a, b HostStatus) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Scheme, b.Scheme))
	})
	return all
}

func (r hostRules) status(now time.Time) HostStatus {
	held, review := r.Held(), r.lastReview()
	st := HostStatus{
		Host: "*", Source: r.source, Result: held.Result.String(), Rules: review.Rules, Fetched: held.Fetched, LastError: held.Problem,
		ShutOut:     append([]string{}, review.ShutOut...),
		Diagnostics: append([]matcher.Diagnostic{}, review.Diagnostics...),
		Refusals:    []RefusalStatus{},
	}
	if held.IsGood() {
		st.AgeSeconds = new(now.Sub(held.Fetched).Round(time.Millisecond).Seconds())
	}
	return st
}

func (r hostRules) refusals(tallies []*tally) ([]RefusalStatus, ChallengeStatus) {
	review, rows := r.lastReview(), []RefusalStatus{}
	var challenges ChallengeStatus
	for _, t := range tallies {
		// People get challenges too, so those are never listed as refusals.
		if t.cause == policy.Challenged || t.cause == policy.BusyAsked {
			if t.observed {
				challenges.Observed += t.count.Load()
			} else {
				challenges.Asked += t.count.Load()
			}
			continue
		}
		rows = append(rows, RefusalStatus{
			Client: printable.Text(t.client), Category: t.category, Action: t.action, Cause: t.cause.String(),
			Line: t.line, Rule: t.rule, Count: t.count.Load(), Observed: t.observed,
			// A block list can change the file between two reviews.
			Outdated: t.cause != policy.Busy && t.layout != review.Layout && t.began.Before(review.At),
		})
	}
	slices.SortFunc(rows, func(a, b RefusalStatus) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Client, b.Client), cmp.Compare(a.Line, b.Line))
	})
	return rows, challenges
}

// Health returns the age of the oldest copy that was used within the given time,
// and for each major search engine the number of hosts that shut it out.
func (c *Cache) Health(usedWithin time.Duration) (oldest time.Duration, shutOut map[string]int) {
	now := time.Now()
	shutOut = make(map[string]int)
	for _, r := range c.enforced() {
		if held := r.Held(); held.IsGood() && r.host != nil && now.Sub(r.host.lastUsed()) < usedWithin {
			oldest = max(oldest, now.Sub(held.Fetched))
		}
		for _, name := range r.lastReview().ShutOut {
			shutOut[name]++
		}
	}
	return oldest, shutOut
}
