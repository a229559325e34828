package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// floodHeadline answers an owner's first question. It is empty if there was no flood.
func floodHeadline(s *replay.Summary) string {
	if len(s.Floods) == 0 {
		return ""
	}
	var hurt []string
	for _, f := range s.Floods {
		for _, p := range f.Parties {
			if p.Hurt && !slices.Contains(hurt, p.Who) {
				hurt = append(hurt, p.Who)
			}
		}
	}
	if len(hurt) == 0 {
		hurt = []string{"nobody that the site knows"}
	}
	return replay.Amount(int64(len(s.Floods)), "flood") + " hurt " + english.OxfordWordSeries(hurt, "and") + ". "
}

// floodSections returns a table for each of the n floods that matter most, in order of time.
func floodSections(s *replay.Summary, n int) []section {
	floods := slices.Clone(s.Floods)
	weight := func(f replay.Flood) int64 {
		if f.Hurt {
			return f.Requests + s.Requests
		}
		return f.Requests
	}
	slices.SortStableFunc(floods, func(a, b replay.Flood) int { return cmp.Compare(weight(b), weight(a)) })
	floods = floods[:min(len(floods), n)]
	slices.SortFunc(floods, func(a, b replay.Flood) int { return a.Began.Compare(b.Began) })

	var list []section
	for i, f := range floods {
		sec := section{
			ID: fmt.Sprint("flood-", i+1), Title: "A flood from " + f.Who,
			Lead: []string{
				fmt.Sprintf("It began on %s and ended at %s UTC, after %s.", f.Began.Format("2 Jan 2006 at 15:04:05"), f.Ended.Format(time.TimeOnly), f.Ended.Sub(f.Began)),
				fmt.Sprintf("Caddy kept %s of its %s (%s) from the origin.", humanize.Comma(f.Stopped), replay.Amount(f.Requests, "request"), percent(f.Stopped, f.Requests)),
			},
			Facts:  []fact{{"Busiest URLs", f.Family}, {"Commonest header", f.Header}},
			Remedy: cmp.Or(strings.Join(f.Advice, " "), "Nothing."),
		}
		for _, p := range f.Parties {
			if p.Hurt {
				p.Who += " (hurt)"
			}
			sec.addRow(row{
				name("Who", p.Who), count("Requests", p.Requests), count("Waited", p.Waited),
				count("Asked", p.Asked), count("Turned away", p.TurnedAway), seconds("Longest wait", p.LongestWait),
			})
		}
		if i == n-1 && len(s.Floods) > n {
			sec.More = "--json lists all " + replay.Amount(int64(len(s.Floods)), "flood") + "."
		}
		list = append(list, sec)
	}
	return list
}

func swarmSections(s *replay.Summary) []section {
	var list []section
	for i, w := range s.Swarms {
		lead := []string{fmt.Sprintf("%s (%s of all) from %s took %s.",
			sentenceStart(about(w.Approximate, w.Requests, "request")), percent(w.Requests, s.Requests), about(w.Approximate, w.Addresses, "address"), shares(s, w.Cost))}
		if !w.Began.IsZero() {
			lead = append(lead, "It began on "+w.Began.Format("2 Jan 2006 at 15:04 UTC")+".")
		}
		if w.Disallowed {
			lead = append(lead, "robots.txt disallows these URLs.")
		} else {
			lead = append(lead, "robots.txt allows these URLs.")
		}
		if w.Stopped > 0 {
			lead = append(lead, "Caddy kept "+percent(w.Stopped, w.Requests)+" of the requests from the origin.")
		}
		if w.Through > 0 {
			lead = append(lead, sentenceStart(about(w.Approximate, w.Through, "request"))+" got through to disallowed URLs with no pass.")
		}
		sec := section{ID: fmt.Sprint("swarm-", i+1), Title: "A swarm on", Subject: w.Family, Lead: lead, Signs: w.Signs, Facts: []fact{{"Example", w.Example}}}
		for _, h := range w.Headers {
			sec.Facts = append(sec.Facts, fact{"Header of " + percent(h.Requests, w.Requests), h.Header})
		}
		if i == len(s.Swarms)-1 {
			sec.Remedy, sec.Config = swarmAdvice(s), s.Config
		}
		list = append(list, sec)
	}
	return list
}

// about rounds an estimate to the two digits that it is good for.
func about(approximate bool, n int64, noun string) string {
	if !approximate {
		return replay.Amount(n, noun)
	}
	if n == 0 {
		return "next to no " + strings.TrimPrefix(replay.Amount(0, noun), "0 ")
	}
	unit := int64(1)
	for n/unit >= 100 {
		unit *= 10
	}
	return "about " + replay.Amount((n+unit/2)/unit*unit, noun)
}

func swarmRequests(swarms []replay.Swarm) (all int64) {
	for _, w := range swarms {
		all += w.Requests
	}
	return all
}

// swarmAdvice introduces the suggested block.
func swarmAdvice(s *replay.Summary) string {
	const open = " stay open, since the log does not show that people and search engines can do without them. With capacity, browsers are asked to press a button there only while the origin is full."
	loose := slices.DeleteFunc(slices.Clone(s.Swarms), func(w replay.Swarm) bool { return w.Held })
	if len(loose) == 0 {
		return "Nothing more: Caddy kept nearly all of the latest of these requests from the origin."
	}
	var text []string
	if s.Config != "" {
		text = append(text, "Add these lines to your site's robots block. Paste the whole block only if there is none, since a second one is ignored.")
	} else if len(s.Advice) == 0 {
		text = append(text, "Nothing: the site has every line that would help.")
	}
	switch t, all, approximate := s.Touched, swarmRequests(loose), loose[0].Approximate; {
	case t.Swarm > 0:
		text = append(text, fmt.Sprintf("It disallows %s of the swarm's requests. It would also have touched %s from people, who at worst press a button once, and %s from search engines, which would stop crawling those URLs.",
			percent(min(t.Swarm, all), all), about(approximate, t.People, "request"), about(approximate, t.SearchEngines, "request")))
	case slices.ContainsFunc(loose, func(w replay.Swarm) bool { return !w.Disallowed }):
		text = append(text, "The swarm's URLs"+open)
	}
	return strings.Join(append(text, s.Advice...), " ")
}
