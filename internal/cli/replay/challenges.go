package replay

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/printable"
)

// Challenges is what this module did, as it wrote in Caddy's log. For any other log it is all zero.
type Challenges struct {
	Asked    int64  `json:"asked"`
	Pressed  int64  `json:"pressed"`
	Unasked  int64  `json:"unasked"`   // for disallowed URLs, neither refused nor asked, and with no pass
	Busy     int64  `json:"busy"`      // asked, or told to come back, because the origin was full
	WouldAsk int64  `json:"would_ask"` // in observe mode
	Through  []Leak `json:"through"`   // the unasked, the busiest first
}

// A Leak is the unasked requests of one kind of client.
type Leak struct {
	Who string `json:"who"`
	Cost
	Path   string `json:"path"` // of the first
	Remedy string `json:"remedy"`
}

// reachedOrigin reports whether the request was passed on. A press is either
// answered with the page, or with a redirect of our own.
func reachedOrigin(req *accesslog.Request) bool {
	h := req.Handled
	return h.Action == "" || h.Observed || h.Action == "allow" && (h.Cause != "pressed" || !req.Redirected)
}

func hadPass(h accesslog.Handled) bool { return h.Cause == "pressed" || h.Cause == "remembered" }

// wasTurnedAway reports whether a request found no place. Nothing else declines a prefetch of an allowed URL.
func wasTurnedAway(h accesslog.Handled) bool {
	return (h.Cause == "busy" || h.Cause == "prefetch" && !h.Disallowed) && !h.Observed && !h.GaveUp
}

// isUnasked reports whether a request got a disallowed URL with no pass and no exemption.
func isUnasked(h accesslog.Handled) bool {
	return h.Action == "allow" && h.Disallowed && h.Cause != "exempt" && !hadPass(h)
}

func (c *Challenges) record(req *accesslog.Request, one *hit) {
	h := req.Handled
	if one.wasTurnedAway {
		c.Busy++
	}
	switch {
	case h.Cause == "pressed":
		c.Pressed++
	case h.Action == "challenge" && h.Observed:
		c.WouldAsk++
	case h.Action == "challenge":
		c.Asked++
	case one.gotThrough:
		c.Unasked++
		who, remedy := leakOf(one, req)
		// The catalogue bounds the list, since no other name is in it.
		if i := slices.IndexFunc(c.Through, func(l Leak) bool { return l.Who == who && l.Remedy == remedy }); i >= 0 {
			c.Through[i].add(one.Cost)
		} else {
			c.Through = append(c.Through, Leak{Who: who, Cost: one.Cost, Path: pathExcerpt(req.URI), Remedy: remedy})
		}
	}
}

const strictRemedy = `Add "strict" to challenge, which then asks clicks inside the site too.`

// leakOf says who got a disallowed URL unasked, and what would stop them.
func leakOf(h *hit, req *accesslog.Request) (who, remedy string) {
	const bounded = "Nothing tells them from people. capacity limits what they can take."
	c := h.client
	who = "uncatalogued " + c.Category.String() + " clients"
	if c.Entry != nil {
		who = printable.Text(c.Name)
	}
	switch cause := req.Handled.Cause; {
	case cause == "retried":
		return "browsers that tried again", bounded
	case cause == "grace":
		return who, "It is refused once its grace ends."
	case c.Kind() == crawler.Crawler || h.site.treatsAsCrawler(c.Client):
		return who, "No rule bound it for this URL. caddy robots explain says why."
	case c.Kind() != crawler.Person && c.Entry != nil:
		return who, "If it works for nobody, add: treat_as_crawler " + asArgument(who)
	case c.Kind() != crawler.Person:
		return who, "If they work for nobody, add: treat_as_crawler " + c.Category.String()
	case req.Method != "GET" && req.Method != "HEAD":
		return "forms and other writes", "These are never asked, so that nothing that was typed is lost."
	case h.site.leavesOut(req.URI):
		return "people and apps on other disallowed URLs", "The patterns after challenge leave these URLs out. Add one for them, or remove them all."
	case !c.isBrowser():
		return "apps, and clients with no name", bounded
	case req.Referer == accesslog.RefererSent && h.site.isStrict():
		return "browsers with a Referer", `"strict" asks those that open a page. Only capacity limits forged requests for images.`
	case req.Referer == accesslog.RefererSent:
		return "browsers with a Referer", strictRemedy + " Only capacity limits forged requests for images."
	}
	return "browsers that seemed not to open a page", bounded
}

func (c *Challenges) summary(isOn bool) Challenges {
	out := *c
	out.Through = []Leak{}
	if isOn { // without the challenge, every browser is unasked, and Unbound has the remedy
		out.Through = append(out.Through, c.Through...)
	}
	slices.SortFunc(out.Through, func(a, b Leak) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Who, b.Who), cmp.Compare(a.Remedy, b.Remedy))
	})
	return out
}

// asArgument quotes a catalogue name if a Caddyfile would split it.
func asArgument(name string) string {
	if strings.Contains(name, " ") {
		return strconv.Quote(name)
	}
	return name
}
