// Package report presents a replay's Summary, on a terminal or as a web page.
// It relies on the Summary's promise that its strings are safe to print.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

const (
	doubtAdvice = "Check these before you enforce. To let one in, change robots.txt or exempt it."
	noDoubts    = "None: robots.txt refuses no search engine, nor any client that may have been misjudged."
)

// headline is the result in a sentence or two.
func headline(s *replay.Summary) string {
	if len(s.Swarms) == 0 {
		return floodHeadline(s) + refusals(s)
	}
	who := "A swarm"
	if len(s.Swarms) > 1 {
		who = "Swarms"
	}
	return floodHeadline(s) + who + " of scrapers made " + percent(min(swarmRequests(s.Swarms), s.Requests), s.Requests) + " of the requests. " + refusals(s)
}

func refusals(s *replay.Summary) string {
	switch {
	case s.Requests == 0:
		return "There were no requests to judge."
	case s.Refused == 0:
		return "Nothing would be refused, of " + replay.Amount(s.Requests, "request") + "."
	}
	text := fmt.Sprintf("%s of %s (%s) would be refused",
		humanize.Comma(s.Refused), replay.Amount(s.Requests, "request"), percent(s.Refused, s.Requests))
	if s.BytesSaved > 0 {
		text += ", saving " + size(s.BytesSaved)
	}
	return text + "."
}

// scope says what was judged, and by what.
func scope(s *replay.Summary) string {
	const named = 3
	var logs []string
	for _, l := range s.Logs[:min(len(s.Logs), named)] {
		logs = append(logs, l.Name)
	}
	if more := len(s.Logs) - named; more > 0 {
		logs = append(logs, fmt.Sprintf("%d more", more))
	}
	text := "Replay of " + english.WordSeries(logs, "and") + " against " + s.Rules
	if s.Host != "" {
		text += " for " + s.Host
	}
	if !s.Since.IsZero() {
		text += " since " + s.Since.Format("2 Jan 2006 15:04 UTC")
	}
	if !s.From.IsZero() {
		const layout = "2 Jan 2006"
		if from, to := s.From.Format(layout), s.To.Format(layout); from == to {
			text += ", on " + from
		} else {
			text += ", " + from + " to " + to
		}
	}
	return text + "."
}

// notes are the caveats, and what was left out on purpose.
func notes(s *replay.Summary) []string {
	list := append([]string{}, s.Caveats...)
	if s.OtherHosts > 0 {
		list = append(list, "Not judged: "+replay.Amount(s.OtherHosts, "request")+" for other hosts.")
	}
	if s.Earlier > 0 {
		list = append(list, "Not judged: "+replay.Amount(s.Earlier, "request")+" from before --since.")
	}
	for _, skip := range s.Skipped {
		if !skip.Unreadable { // the others are warnings
			list = append(list, skip.Sentence())
		}
	}
	return list
}

// hasExemptions reports whether refusals need a column apart from violations.
func hasExemptions(s *replay.Summary) bool { return s.Violations != s.Refused }

// topDoubts returns the first n doubts, and a sentence about the rest, if any.
func topDoubts(s *replay.Summary, n int) ([]replay.Doubt, string) {
	if len(s.Doubtful) <= n {
		return s.Doubtful, ""
	}
	return s.Doubtful[:n], more(len(s.Doubtful) - n)
}

func periodName(step replay.Step, start time.Time) string {
	switch step {
	case replay.Minute, replay.Hour:
		return start.Format("2 Jan 15:04")
	case replay.Month:
		return start.Format("Jan 2006")
	case replay.Year:
		return start.Format("2006")
	}
	return start.Format("2 Jan 2006")
}

// worstPeriod names the period with the most refusals, if there were any.
func worstPeriod(t replay.Timeline) string {
	var worst replay.Period
	for _, p := range t.Periods {
		if p.Refused > worst.Refused {
			worst = p
		}
	}
	if worst.Refused == 0 {
		return ""
	}
	return fmt.Sprintf("The most in one %s is %s (%s).", t.Step, replay.Amount(worst.Refused, "refusal"), periodName(t.Step, worst.Start))
}

func size(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// duration gives a time in the largest unit that keeps it above 1.
func duration(t replay.ServerTime) string {
	switch seconds := t.Seconds(); {
	case seconds > 0 && seconds < 0.001:
		return "<1 ms"
	case seconds < 0.9995:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%.1f min", seconds/60)
	default:
		return humanize.FormatFloat("#,###.#", seconds/3600) + " h"
	}
}

// percent never rounds a few down to none, nor most up to all.
func percent(part, whole int64) string {
	switch p := 100 * float64(part) / float64(max(whole, 1)); {
	case part > 0 && p < 0.1:
		return "under 0.1%"
	case part < whole && p > 99.9:
		return "over 99.9%"
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", p), ".0") + "%"
	}
}
