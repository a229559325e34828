package replay

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// sentences are the warnings, the caveats or the advice in a report.
type sentences []string

func (s *sentences) addIf(when bool, text string) {
	if when {
		*s = append(*s, text)
	}
}

func (r *Replay) caveats(s *Summary) []string {
	caveats := sentences{
		"Old requests are judged by today's robots.txt: a crawler may have obeyed the file as it was then.",
		"Clients are taken at their word: verify, grace and crawl_delay are not replayed.",
	}
	caveats.addIf(s.Timed < s.Requests, "The logs give no server time for "+Amount(s.Requests-s.Timed, "request")+". In nginx, add $request_time to the log format.")
	caveats.addIf(len(s.Swarms) > 0 && r.sample.isPartial(), "The figures on swarms and on the suggested block are estimates from a sample of the requests.")
	caveats.addIf(r.proxied > s.Requests/2, "Most requests came from private addresses. If those are a proxy's, log the client's address, or X-Forwarded-For.")
	return caveats
}

// skipped adds up the lines of all logs that were not counted.
func (r *Replay) skipped() []Skip {
	list := []Skip{}
	for _, l := range r.logs {
		for _, skip := range l.Skips {
			if i := slices.IndexFunc(list, func(s Skip) bool { return s.Cause == skip.Cause }); i >= 0 {
				list[i].Lines += skip.Lines
				continue
			}
			skip.Log = l.Name
			list = append(list, Skip(skip))
		}
	}
	return list
}

// Sentence says how many lines were skipped and why, and quotes the first.
func (s Skip) Sentence() string {
	fate := "held nothing to judge"
	if s.Unreadable {
		fate = "could not be read"
	}
	return fmt.Sprintf("%s %s. The first, %s:%d, %s: %s", Amount(s.Lines, "line"), fate, s.Log, s.Line, s.Cause, s.Example)
}

func (r *Replay) warnings(s *Summary) []string {
	warnings := sentences{}
	warn := warnings.addIf

	rules, oneFile := r.sites.common.Rules(), r.sites.find == nil
	warn(r.sites.unjudged > 0, "No rules could be had for the hosts of "+Amount(r.sites.unjudged, "request")+", which count as allowed. Give --host, or --robots.")
	warn(r.floods.forgotten > 0, "There were too many floods to list. The report leaves out "+Amount(r.floods.forgotten, "small one")+".")
	warn(rules.IsHTML(), s.Rules+" is a web page, not a robots.txt, so it allows everything.")
	warn(oneFile && !rules.IsHTML() && rules.Len() == 0, s.Rules+" has no rules, so it allows everything.")

	for _, skip := range s.Skipped {
		warn(skip.Unreadable, skip.Sentence())
	}
	for _, l := range r.logs {
		warn(l.Damaged, fmt.Sprintf("%s is cut off or damaged after line %d. Only what comes before was judged.", l.Name, l.Lines))
	}

	hosts := r.hosts.names()
	if s.Host == "" {
		warn(oneFile && len(r.hosts.seen) > 1, "The logs name several hosts ("+hosts+"), and this one file judged them all. Choose one with --host.")
	} else {
		warn(s.Requests == 0 && s.OtherHosts > 0, "No request is for "+s.Host+". The logs name "+hosts+".")
		warn(r.hosts.unnamed > 0, "The logs name no host for "+Amount(r.hosts.unnamed, "request")+", taken to be for "+s.Host+".")
	}

	warn(s.Requests == 0 && s.OtherHosts == 0 && s.Earlier > 0, "Every request is older than --since.")
	warn(r.undated > 0, "--since cannot be applied to "+Amount(r.undated, "request")+" with no readable date, which the figures include.")
	warn(s.Requests > 0 && r.withAgent == 0,
		"No request has a User-Agent, so all count as people's. Check that no proxy or log filter removes the header; Traefik leaves it out unless told to keep it.")
	warn(r.unsized > 0,
		"Bytes saved leaves out "+Amount(r.unsized, "refused request")+" with no logged size. In IIS, log the sc-bytes field.")
	for _, c := range s.Clients {
		warn(c.Name == otherNames, "There are too many uncatalogued names to list, so they may be made up: "+otherNames+" stands for "+Amount(c.Requests, "request")+".")
	}
	warn(s.Timeline.Omitted > 0,
		"The timeline leaves out "+Amount(s.Timeline.Omitted, "request")+" with no readable date, or one far from the others.")
	return warnings
}

// Amount returns a count with its noun, such as "1,200 requests".
func Amount(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
