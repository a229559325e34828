package caddymodule

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func init() { caddy.RegisterModule(statusRoute{}) }

// statusRoute serves GET /robots/status on the admin endpoint.
type statusRoute struct{}

// CaddyModule returns the Caddy module information.
func (statusRoute) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.robots", New: func() caddy.Module { return new(statusRoute) }}
}

// Routes implements caddy.AdminRouter.
func (statusRoute) Routes() []caddy.AdminRoute {
	return []caddy.AdminRoute{{Pattern: "/robots/status", Handler: caddy.AdminHandlerFunc(serveStatus)}}
}

type status struct {
	Hosts []hostStatus `json:"hosts"`
}

type hostStatus struct {
	Host        string               `json:"host"`
	Scheme      string               `json:"scheme,omitempty"`
	Source      string               `json:"source"`
	Result      string               `json:"result"`
	Rules       int                  `json:"rules"`
	Fetched     time.Time            `json:"fetched,omitzero"`
	AgeSeconds  *float64             `json:"age_seconds,omitempty"`
	LastError   string               `json:"last_error,omitempty"`
	ShutOut     []string             `json:"shut_out"`
	Diagnostics []matcher.Diagnostic `json:"diagnostics"`
	Refusals    []refusalStatus      `json:"refusals"`
}

type refusalStatus struct {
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

func serveStatus(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodGet {
		return caddy.APIError{HTTPStatus: http.StatusMethodNotAllowed, Err: errors.New("only GET is allowed")}
	}
	w.Header().Set("Content-Type", "application/json")
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(currentStatus(live.all()))
}

func currentStatus(sites []*site) status {
	st := status{Hosts: []hostStatus{}}
	if len(sites) == 0 {
		return st
	}
	type place struct {
		source string
		host   source.Key
	}
	tallies := make(map[place]map[tallyKey]*tally)
	for key, t := range sites[0].refusals.tallies.All() {
		at := place{key.source, key.host}
		if tallies[at] == nil {
			tallies[at] = make(map[tallyKey]*tally)
		}
		tallies[at][key] = t
	}
	for _, h := range holdings(sites) {
		st.Hosts = append(st.Hosts, h.status(tallies[place{h.source, h.host}]))
	}
	slices.SortStableFunc(st.Hosts, func(a, b hostStatus) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Scheme, b.Scheme))
	})
	return st
}

func (h holding) status(tallies map[tallyKey]*tally) hostStatus {
	c := h.copy
	st := hostStatus{
		Host: "*", Source: h.source, Result: c.Result.String(), Rules: c.Review.Rules, Fetched: c.Fetched, LastError: c.Problem,
		ShutOut:     append([]string{}, c.Review.ShutOut...),
		Diagnostics: append([]matcher.Diagnostic{}, c.Review.Diagnostics...),
		Refusals:    []refusalStatus{},
	}
	if h.host != (source.Key{}) {
		st.Host, st.Scheme = h.host.Site(), h.host.Scheme()
	}
	if !c.Fetched.IsZero() {
		st.AgeSeconds = new(time.Since(c.Fetched).Round(time.Millisecond).Seconds())
	}
	for key, t := range tallies {
		st.Refusals = append(st.Refusals, refusalStatus{
			Client: t.client, Category: t.category, Action: t.action, Cause: key.cause.String(),
			Line: key.line, Rule: t.rule, Count: t.count.Load(), Outdated: key.version != c.Review.Version, Observed: key.observed,
		})
	}
	slices.SortFunc(st.Refusals, func(a, b refusalStatus) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Client, b.Client), cmp.Compare(a.Line, b.Line))
	})
	return st
}

var _ caddy.AdminRouter = statusRoute{}
