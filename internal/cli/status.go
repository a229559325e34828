package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

// The text shows only the most important rows of a large server.
const (
	maxStatusHosts    = 50
	maxStatusRefusals = 15
	maxHostProblems   = 3
)

func (a *app) statusCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "status [--address HOST:PORT]",
		Short: "Shows what a running server enforces, and whom it refuses",
		Long: `Asks a running server for its problems, each host's rules and their age, the most
frequent refusals, the challenges and the running grace periods. With "capacity" it
also shows the places, who uses the origin's time, and the last ten floods.
--host narrows all that to one host.

The admin endpoint is found as "caddy stop" finds it: at --address, else at the
address in --config, else at $CADDY_ADMIN, else at localhost:2019. The packaged
caddy-robots asks its running service instead, which needs root.

Exit status: 0 fine, 1 problems found, 2 could not run.`,
		Example: `  caddy robots status
  caddy robots status --config Caddyfile --host example.com --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, fmt.Sprintf("unexpected %q; give the admin endpoint with --address, or a site with --host", args[0]))
			}
			return a.status(cmd, address)
		},
	}
	cmd.Flags().StringVar(&address, "address", "", "The `HOST:PORT` of Caddy's admin endpoint")
	return cmd
}

type statusResult struct {
	site.Status
	now time.Time
}

func (a *app) status(cmd *cobra.Command, address string) error {
	body, err := a.caddy.Status(address, a.config)
	if err != nil {
		return err
	}
	r := statusResult{now: time.Now()}
	if err := json.Unmarshal(body, &r.Status); err != nil || r.Hosts == nil {
		return errors.New("the answer is not a robots status; check that the address is that of Caddy's admin endpoint, and not of a site")
	}
	if want := source.CanonicalHost(a.host); want != "" {
		r.Hosts = slices.DeleteFunc(r.Hosts, func(h rules.HostStatus) bool {
			return h.Host != want && (source.Key{Host: h.Host}).Hostname() != want
		})
		r.Capacity = slices.DeleteFunc(r.Capacity, func(c capacity.OriginStatus) bool {
			return len(c.Hosts) > 0 && !slices.Contains(c.Hosts, source.Key{Host: want}.Hostname())
		})
	}
	troubled := slices.ContainsFunc(r.Hosts, func(h rules.HostStatus) bool { return len(problemsOf(h)) > 0 })
	return a.report(cmd, r, troubled || len(r.listProblems().rows)+len(r.siteProblems().rows) > 0)
}

func siteOf(h rules.HostStatus) string {
	if h.Scheme == "" {
		return "(no robot has come yet)"
	}
	return h.Scheme + "://" + h.Host
}

// problemsOf returns what an operator should mend on a host, worst first.
func problemsOf(h rules.HostStatus) (problems []string) {
	switch {
	case h.LastError != "" && h.Result == source.Failed.String() && h.AgeSeconds != nil:
		problems = append(problems, "the last good copy stands: "+h.LastError)
	case h.LastError != "":
		problems = append(problems, "it has no robots.txt to enforce: "+h.LastError)
	}
	if len(h.ShutOut) > 0 {
		problems = append(problems, "robots.txt shuts out "+strings.Join(h.ShutOut, ", "))
	}
	for _, d := range h.Diagnostics {
		if !d.Advice {
			problems = append(problems, fmt.Sprintf("line %d: %s", d.Line, d.Message))
		}
	}
	if more := len(problems) - maxHostProblems; more > 0 {
		problems = append(problems[:maxHostProblems], fmt.Sprintf(`and %d more, which "caddy robots lint" lists`, more))
	}
	return problems
}

// A section is one table of the status.
type section struct {
	title   string
	heading []string
	rows    [][]string
	most    int
}

func (s section) write(t *table) {
	if len(s.rows) == 0 {
		return
	}
	t.row()
	t.row(s.title)
	for _, row := range slices.Insert(s.rows[:min(len(s.rows), s.most)], 0, s.heading) {
		t.row(append([]string{""}, row...)...)
	}
	if more := len(s.rows) - s.most; more > 0 {
		t.row(fmt.Sprintf("  and %s more; use --host or --json to see them", humanize.Comma(int64(more))))
	}
}

func (r statusResult) writeText(t *table) {
	problems := section{"Problems", []string{"HOST", "PROBLEM"}, nil, maxStatusHosts}
	hosts := section{"Hosts", []string{"HOST", "SOURCE", "LAST FETCH", "RULES", "AGE"}, nil, maxStatusHosts}
	challenges := section{"Challenges", []string{"HOST", "ASKED", "PRESSED", "UNASKED", "ONLY OBSERVED"}, nil, maxStatusHosts}
	periods := section{"Grace periods", []string{"HOST", "BEGAN", "ENDS", "SPARES"}, nil, maxStatusHosts}
	troubled := 0
	for _, h := range r.Hosts {
		row := []string{siteOf(h), h.Source, h.Result, strconv.Itoa(h.Rules), "no copy"}
		if h.AgeSeconds != nil {
			row[len(row)-1] = shortDuration(time.Duration(*h.AgeSeconds * float64(time.Second)))
		}
		found := problemsOf(h)
		for _, problem := range found {
			problems.rows = append(problems.rows, []string{siteOf(h), problem})
		}
		if len(found) > 0 {
			hosts.rows = slices.Insert(hosts.rows, troubled, row)
			troubled++
		} else {
			hosts.rows = append(hosts.rows, row)
		}
		if c := h.Challenges; c != (rules.ChallengeStatus{}) {
			challenges.rows = append(challenges.rows, []string{siteOf(h), humanize.Comma(c.Asked), humanize.Comma(c.Pressed), humanize.Comma(c.Unasked), humanize.Comma(c.Observed)})
		}
		for _, p := range h.Grace {
			spares := "crawlers that have not read the new file"
			if p.Interim {
				spares = "crawlers that read a short-lived file without rules"
			}
			ends := p.Ends.Local().Format("2006-01-02 15:04 MST") + " (in " + shortDuration(p.Ends.Sub(r.now)) + ")"
			periods.rows = append(periods.rows, []string{siteOf(h), shortDuration(r.now.Sub(p.Began)) + " ago", ends, spares})
		}
	}
	t.row(fmt.Sprintf("Handlers: %d enforcing, %d only observing.", r.Enforcing, r.Observing))
	sites := r.siteProblems()
	switch count := english.Plural(len(r.Hosts), "host", ""); {
	case len(r.Hosts) == 0:
		t.row("No host is listed. A host appears once a robot has visited it.")
	case troubled == 0 && len(sites.rows) > 0:
		t.row(count + ".")
	case troubled == 0:
		t.row(count + ", none with problems.")
	default:
		t.row(fmt.Sprintf("%s, %d with problems.", count, troubled))
	}
	for _, s := range []section{sites, problems, r.listProblems(), hosts, r.places(), r.topLines(), r.floods(), r.refusals(), challenges, periods} {
		s.write(t)
	}
}

func (r statusResult) listProblems() section {
	s := section{"Block lists that fail", []string{"LIST", "NAMES STILL IN FORCE", "PROBLEM"}, nil, maxStatusHosts}
	for _, l := range r.Lists {
		if l.LastError != "" {
			s.rows = append(s.rows, []string{l.List, strconv.Itoa(l.Names), l.LastError})
		}
	}
	return s
}

func (r statusResult) siteProblems() section {
	s := section{"Sites with problems", []string{"SITE", "PROBLEM"}, nil, maxStatusHosts}
	for _, m := range r.Mistakes {
		s.rows = append(s.rows, []string{m.Site, m.Message})
	}
	for _, c := range r.Capacity {
		for _, problem := range r.capacityProblems(c) {
			s.rows = append(s.rows, []string{c.Site, problem})
		}
	}
	return s
}

func (r statusResult) refusals() section {
	type located struct {
		site string
		rules.RefusalStatus
	}
	var all []located
	for _, h := range r.Hosts {
		for _, refusal := range h.Refusals {
			all = append(all, located{siteOf(h), refusal})
		}
	}
	slices.SortStableFunc(all, func(a, b located) int { return cmp.Compare(b.Count, a.Count) })
	s := section{"Top refusals", []string{"COUNT", "HOST", "CLIENT", "ACTION", "WHY"}, nil, maxStatusRefusals}
	for _, x := range all {
		action, why := x.Action, x.Cause
		if x.Observed {
			action = "would " + action
		}
		if x.Line != 0 {
			why = fmt.Sprintf("line %d: %s", x.Line, x.Rule)
			if x.Outdated {
				why += " (of an earlier file)"
			}
		}
		s.rows = append(s.rows, []string{humanize.Comma(x.Count), x.site, cmp.Or(x.Client, "(no name)"), action, why})
	}
	return s
}

// shortDuration writes a duration as a Caddyfile would, in its two largest units.
func shortDuration(d time.Duration) string {
	const day = 24 * time.Hour
	units := []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}
	for i, unit := range units[:len(units)-1] {
		if d < unit.size {
			continue
		}
		text := fmt.Sprint(int64(d/unit.size), unit.name)
		if rest := int64(d % unit.size / units[i+1].size); rest > 0 {
			text += fmt.Sprint(rest, units[i+1].name)
		}
		return text
	}
	return fmt.Sprint(int64(max(d, 0)/time.Second), "s")
}
