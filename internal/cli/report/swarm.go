package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// A finding is a swarm, with the sentences about it.
type finding struct {
	replay.Swarm
	Lead []string
}

func findings(s *replay.Summary) []finding {
	var list []finding
	for _, w := range s.Swarms {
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
		list = append(list, finding{w, lead})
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
	if len(s.Swarms) == 0 {
		return ""
	}
	if s.Config == "" {
		return "Nothing more: Caddy kept nearly all of the latest of these requests from the origin."
	}
	const (
		paste = "Add any of these lines that your site's robots block lacks. Paste the whole block only if there is none, since a second one is ignored. "
		open  = "is on URLs that may be the site's main content, so those stay open. With capacity, browsers are asked to press a button there only while the origin is full."
	)
	loose := slices.DeleteFunc(slices.Clone(s.Swarms), func(w replay.Swarm) bool { return w.Held })
	t, all, approximate := s.Touched, swarmRequests(loose), loose[0].Approximate
	if t.Swarm == 0 && loose[0].Disallowed {
		return paste + "robots.txt already disallows the swarm's URLs, so challenge asks browsers to press a button there."
	}
	if t.Swarm == 0 {
		return paste + "The swarm " + open
	}
	text := paste + fmt.Sprintf("It disallows %s of the swarm's requests. It would also have touched %s from people, who at worst press a button once, and %s from search engines, which would stop crawling those URLs.",
		percent(min(t.Swarm, all), all), about(approximate, t.People, "request"), about(approximate, t.SearchEngines, "request"))
	if 10*t.Swarm < 9*all {
		text += " The rest " + open
	}
	return text
}

func writeSwarms(b *strings.Builder, s *replay.Summary) {
	for _, f := range findings(s) {
		fmt.Fprintf(b, "\nA SWARM ON %s\n%s\n", f.Family, wrap(strings.Join(f.Lead, " "), ""))
		for _, sign := range f.Signs {
			fmt.Fprintf(b, "  - %s\n", sign)
		}
		fmt.Fprintf(b, "\n  Example: %s\n  Commonest headers:\n", f.Example)
		for _, h := range f.Headers {
			fmt.Fprintf(b, "  %7s  %s\n", percent(h.Requests, f.Requests), h.Header)
		}
	}
	if len(s.Swarms) > 0 {
		fmt.Fprintf(b, "\nWHAT TO DO\n%s\n%s", wrap(swarmAdvice(s), ""), s.Config)
	}
}
