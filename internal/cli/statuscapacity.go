package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
)

// capacityProblems says who was hurt at an origin in the last hour, and what is crowded now.
func (r statusResult) capacityProblems(origin capacity.OriginStatus) (problems []string) {
	for _, c := range origin.Classes {
		ago := r.now.Sub(c.LastTurnedAway)
		if ago > time.Hour || c.Visitor != "regular" && c.Kind != "search" {
			continue
		}
		remedy := `if the application has workers to spare, raise "capacity"`
		if c.Kind == "search" && c.Visitor != "regular" {
			remedy = `they may be false, and "verify" lets the real ones past`
		}
		problems = append(problems, fmt.Sprintf("%s were turned away, last %s ago (%s since the start); %s", c.Class, shortDuration(ago), humanize.Comma(c.TurnedAway), remedy))
	}
	for _, c := range origin.Classes {
		if c.Crowded {
			problems = append(problems, fmt.Sprintf("%s come faster than they are served, so they get only part of the origin (%d waiting)", c.Class, c.Waiting))
		}
	}
	for _, spell := range origin.Busy {
		problems = append(problems, fmt.Sprintf("a busy spell has lasted %s on %s URLs, so browsers with no pass are asked (%s so far)",
			shortDuration(r.now.Sub(spell.Began)), spell.URLs, humanize.Comma(spell.Asked)))
	}
	return problems
}

func (r statusResult) places() section {
	s := section{"Capacity", []string{"SITE", "PLACES", "IN USE", "MOST AT ONCE", "WAITING", "WAITED", "MEAN WAIT", "TURNED AWAY"}, nil, maxStatusHosts}
	for _, c := range r.Capacity {
		places := strconv.Itoa(c.Places)
		if c.Observing {
			places += " (observing)"
		}
		s.rows = append(s.rows, []string{
			c.Site, places, strconv.Itoa(c.InUse), strconv.Itoa(c.MostInUse), strconv.Itoa(c.Waiting),
			humanize.Comma(c.Waited), fmt.Sprintf("%.1fs", c.WaitSeconds/float64(max(c.Waited, 1))), humanize.Comma(c.TurnedAway),
		})
	}
	return s
}

func (r statusResult) topLines() section {
	s := section{"Who has lately used the origin's time", []string{"SITE", "SHARE", "WHO", "SLOWEST URL", "REMEDY"}, nil, maxStatusHosts}
	for _, c := range r.Capacity {
		for _, l := range c.Lines {
			who := l.Class
			if l.Client != "" {
				who += fmt.Sprintf(" (%s)", lastWords(l.Client))
			}
			s.rows = append(s.rows, []string{c.Site, fmt.Sprintf("%.0f%%", 100*l.Share), who, fmt.Sprintf("%s%s (%.1fs)", l.Host, l.Example, l.Seconds), remedyFor(l)})
		}
	}
	return s
}

// lastWords shortens a browser's User-Agent to its end, which tells browsers apart.
func lastWords(name string) string {
	if words := strings.Fields(name); len(words) > 3 {
		return "... " + strings.Join(words[len(words)-2:], " ")
	}
	return name
}

// remedyFor says what an owner can do about a line that uses much of an origin's time.
func remedyFor(l capacity.LineStatus) string {
	switch {
	case l.Seconds >= 10:
		return `"exempt" its path if it is a long poll; otherwise the application is slow or hangs there`
	case l.Share < 0.05 || l.Places < 0.1:
		return "none is needed"
	case l.Kind == "search":
		return `"verify" refuses false ones; "disallow" any URLs that need no indexing`
	case l.Kind == "crawler":
		return `"block" it, or "disallow" such URLs`
	case l.Kind == "program" || l.Kind == "service":
		return `if it works for nobody, add "treat_as_crawler" and "disallow" such URLs`
	case l.Visitor == "new":
		return `if it is a swarm, "caddy robots replay" says whether its URLs can safely be closed`
	}
	return "none is needed for a visitor whom the site knows"
}

func (r statusResult) floods() section {
	s := section{"Floods", []string{"SITE", "BEGAN", "LASTED", "TURNED AWAY", "OF THOSE, REGULARS", "SEARCH ENGINES", "CROWDED"}, nil, maxStatusHosts}
	for _, c := range r.Capacity {
		for _, f := range slices.Backward(c.Floods) {
			lasted := shortDuration(cmp.Or(f.Ended, r.now).Sub(f.Began))
			if f.Ended.IsZero() {
				lasted += " so far"
			}
			s.rows = append(s.rows, []string{
				c.Site, f.Began.Local().Format("2006-01-02 15:04 MST"), lasted,
				humanize.Comma(f.TurnedAway), humanize.Comma(f.Regulars), humanize.Comma(f.SearchEngines), strings.Join(f.Classes, "; "),
			})
		}
	}
	return s
}
