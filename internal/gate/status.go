package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/grace"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// idleAfterReload is how long a host stays listed once nothing has used its copy
// since a reload, which may have removed its site.
const idleAfterReload = time.Hour

// A Status is what the Engine enforces on each host.
type Status struct {
	Hosts []HostStatus         `json:"hosts"`
	Lists []publish.ListStatus `json:"lists,omitempty"`

	Mistakes []Mistake `json:"mistakes,omitempty"`

	// How many handlers are in each mode.
	Enforcing int `json:"enforcing"`
	Observing int `json:"observing"`
}

// A Mistake is a handler that stands where it cannot do its work.
type Mistake struct {
	Site    string `json:"site"`
	Message string `json:"message"`
}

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
	*rules
}

// enforced lists what the open sites enforce.
func (e *Engine) enforced() []hostRules {
	var all []hostRules
	var usingOrigin *Site
	unmet := make(map[siteID]*Site)
	sites := e.Sites()
	for _, s := range sites {
		if s.local == nil {
			usingOrigin = s
		} else {
			unmet[s.id] = s
		}
	}
	for h := range e.hosts.all() {
		if s := e.site(h.local.Load()); s != nil {
			all = append(all, hostRules{s.sourceName(), h, s.local})
			delete(unmet, s.id)
		}
		if usingOrigin == nil || h.origin.Held().Checked.IsZero() {
			continue
		}
		if used := h.lastUsed(); !used.Before(usingOrigin.schedule.Loaded) || e.now().Sub(used) <= idleAfterReload {
			all = append(all, hostRules{originSource, h, &h.origin})
		}
	}
	for _, s := range sites {
		if unmet[s.id] != nil {
			all = append(all, hostRules{s.sourceName(), nil, s.local})
		}
	}
	return all
}

// Status returns the state of every host.
func (e *Engine) Status() Status {
	type place struct {
		source string
		host   source.Key
	}
	tallies := make(map[place]map[tallyKey]*tally)
	for key, t := range e.refusals.tallies.All() {
		at := place{key.source, key.host}
		if tallies[at] == nil {
			tallies[at] = make(map[tallyKey]*tally)
		}
		tallies[at][key] = t
	}
	st := Status{Hosts: []HostStatus{}}
	if s := e.newest.Load(); s != nil {
		st.Mistakes = s.opts.Mistakes
	}
	for _, s := range e.Sites() {
		if s.policy.Observe {
			st.Observing++
		} else {
			st.Enforcing++
		}
		st.Lists = append(st.Lists, s.editor.Lists()...)
	}
	slices.SortFunc(st.Lists, func(a, b publish.ListStatus) int { return cmp.Compare(a.List, b.List) })
	st.Lists = slices.CompactFunc(st.Lists, func(a, b publish.ListStatus) bool { return a.List == b.List })
	for _, r := range e.enforced() {
		row := r.status(e.now())
		if r.host != nil {
			row.Host, row.Scheme = r.host.key.Site(), r.host.key.Scheme()
			row.Refusals, row.Challenges = r.refusals(tallies[place{r.source, r.host.key}])
			row.Challenges.Pressed, row.Challenges.Unasked = r.host.presses.Load(), r.host.unasked.Load()
			if e.site(r.host.gracious.Load()) != nil {
				row.Grace = r.host.history.Running(e.now())
			}
		}
		st.Hosts = append(st.Hosts, row)
	}
	slices.SortStableFunc(st.Hosts, func(a, b HostStatus) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Scheme, b.Scheme))
	})
	return st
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

func (r hostRules) refusals(tallies map[tallyKey]*tally) ([]RefusalStatus, ChallengeStatus) {
	review, rows := r.lastReview(), []RefusalStatus{}
	var challenges ChallengeStatus
	for key, t := range tallies {
		// People get challenges too, so those are never listed as refusals.
		if key.cause == policy.Challenged || key.cause == policy.BusyAsked {
			if key.observed {
				challenges.Observed += t.count.Load()
			} else {
				challenges.Asked += t.count.Load()
			}
			continue
		}
		rows = append(rows, RefusalStatus{
			Client: t.client, Category: t.category, Action: t.action, Cause: key.cause.String(),
			Line: key.line, Rule: t.rule, Count: t.count.Load(), Observed: key.observed,
			// A block list can change the file between two reviews.
			Outdated: key.cause != policy.Busy && key.layout != review.Layout && t.began.Before(review.At),
		})
	}
	slices.SortFunc(rows, func(a, b RefusalStatus) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Client, b.Client), cmp.Compare(a.Line, b.Line))
	})
	return rows, challenges
}

// Health returns the age of the oldest copy that was used within the given time,
// and for each major search engine the number of hosts that shut it out.
func (e *Engine) Health(usedWithin time.Duration) (oldest time.Duration, shutOut map[string]int) {
	now := e.now()
	shutOut = make(map[string]int)
	for _, r := range e.enforced() {
		if held := r.Held(); held.IsGood() && r.host != nil && now.Sub(r.host.lastUsed()) < usedWithin {
			oldest = max(oldest, now.Sub(held.Fetched))
		}
		for _, name := range r.lastReview().ShutOut {
			shutOut[name]++
		}
	}
	return oldest, shutOut
}
