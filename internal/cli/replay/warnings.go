package replay

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

func caveats() []string {
	return []string{
		"Old requests are judged by today's robots.txt: a crawler may have obeyed the file as it was then.",
		"Clients are taken at their word: verify, grace and crawl_delay are not replayed.",
	}
}

func (r *Replay) warnings(s *Summary) []string {
	warnings := []string{}
	warn := func(when bool, text string) {
		if when {
			warnings = append(warnings, text)
		}
	}

	warn(r.rules.IsHTML(), s.Rules+" is a web page, not a robots.txt, so it allows everything.")
	warn(!r.rules.IsHTML() && r.rules.Len() == 0, s.Rules+" has no rules, so it allows everything.")

	for _, l := range r.logs {
		if l.Unreadable > 0 {
			warn(true, fmt.Sprintf("%s could not be read. The first, %s:%d, %s.", Amount(s.Unreadable, "line"), l.name, l.FirstUnreadable, l.Reason))
			break
		}
	}
	for _, l := range r.logs {
		warn(l.Damaged, fmt.Sprintf("%s is cut off or damaged after line %d. Only what comes before was judged.", l.name, l.Lines))
	}

	hosts := r.hosts.names()
	if s.Host == "" {
		warn(len(r.hosts.seen) > 1, "The logs name several hosts ("+hosts+"), and this one file judged them all. Choose one with --host.")
	} else {
		warn(s.Requests == 0 && s.OtherHosts > 0, "No request is for "+s.Host+". The logs name "+hosts+".")
		warn(r.hosts.unnamed > 0, "The logs name no host for "+Amount(r.hosts.unnamed, "request")+", taken to be for "+s.Host+".")
	}

	warn(s.Requests > 0 && r.withAgent == 0,
		"No request has a User-Agent, so all count as people's. Check that no proxy or log filter removes the header.")
	warn(r.unsized > 0,
		"Bytes saved leaves out "+Amount(r.unsized, "refused request")+" with no logged size. In IIS, log the sc-bytes field.")
	warn(r.clients.pooled > 0,
		"There are too many uncatalogued names to list: "+otherNames+" stands for "+Amount(r.clients.pooled, "request")+".")
	warn(s.Timeline.Omitted > 0,
		"The timeline leaves out "+Amount(s.Timeline.Omitted, "request")+" with no readable date, or one far from the others.")
	return warnings
}

// Amount returns a count with its noun, such as "1,200 requests".
func Amount(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
