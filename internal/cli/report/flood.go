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
			Facts: []fact{{"Busiest URLs", f.Family}, {"Commonest header", f.Header}},
			Columns: []column{
				{Title: "Who", Name: true},
				{Title: "Requests", Number: true},
				{Title: "Waited", Number: true},
				{Title: "Asked", Number: true},
				{Title: "Turned away", Number: true},
				{Title: "Longest wait", Number: true},
			},
			Remedy: "Nothing.",
		}
		for _, p := range f.Parties {
			if p.Hurt {
				p.Who += " (hurt)"
			}
			sec.Rows = append(sec.Rows, []cell{text(p.Who), count(p.Requests), count(p.Waited), count(p.Asked), count(p.TurnedAway), seconds(p.LongestWait)})
		}
		if len(f.Advice) > 0 {
			sec.Remedy = strings.Join(f.Advice, " ")
		}
		if i == n-1 && len(s.Floods) > n {
			sec.More = "--json lists all " + replay.Amount(int64(len(s.Floods)), "flood") + "."
		}
		list = append(list, sec)
	}
	return list
}
