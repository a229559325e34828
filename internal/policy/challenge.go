package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Challenge says when a client that passes as a person must press a button.
type Challenge struct {
	Patterns []matcher.Pattern // they narrow the URLs that the * group disallows; none leaves them all
	Strict   bool              // also ask after a click inside the site
	Remember time.Duration
}

// headless is the catalogue's name for Chrome when a script drives it.
const headless = "HeadlessChrome"

// Challenges reports whether a client may be asked to press the button. Besides people, that is a headless
// browser that gives no name of its own, as scrapers' do. One that a group names has been judged by it.
func (p *Policy) Challenges(d *Decision) bool {
	return p.Challenge != nil && (d.Client.Kind() == crawler.Person || d.Client.Name == headless) && d.Group.Name() == "" && d.Action() == Allow
}

// A Standing is what "challenge" and "capacity" make of a request's URL, whoever asks for it.
type Standing struct {
	Verdict matcher.Verdict // the * group's, on the spelling that it disallows if there is one
	Guarded bool            // it is disallowed, and the challenge's patterns cover it
	Open    bool            // it is open to everyone
	Exempt  bool            // exempt covers the request
}

// TakesPlaces reports whether "capacity" limits a client. Only the challenge gives a person a way out of a swarm's line.
func (p *Policy) TakesPlaces(c crawler.Client) bool {
	return p.Capacity > 0 && (p.Challenge != nil || c.Kind() != crawler.Person)
}

// NeedsStanding reports whether "challenge" or "capacity" has a say on a request.
func (p *Policy) NeedsStanding(d *Decision) bool {
	return d.Action() == Allow && (p.Challenge != nil || p.TakesPlaces(d.Client) || p.Capacity > 0 && p.Observe)
}

// Disallowed reports whether the * group disallows the URL in some spelling.
func (s *Standing) Disallowed() bool { return !s.Verdict.Allowed && s.Verdict.Rule.Line != 0 }

// Applications escape these characters in links, while owners write them plainly in rules.
var (
	plainSpelling   = strings.NewReplacer("%5B", "[", "%5b", "[", "%5D", "]", "%5d", "]", "%3A", ":", "%3a", ":")
	escapedSpelling = strings.NewReplacer("[", "%5B", "]", "%5D", ":", "%3A")
)

// Standing judges a URL as it was sent, and with its brackets and colons spelled either way.
func (p *Policy) Standing(req Request, rules *matcher.Rules) Standing {
	s := Standing{Open: p.isOpen(req, clean(req.URI))}
	spellings := []string{req.URI}
	if strings.ContainsAny(req.URI, "[]:%") {
		spellings = slices.Compact([]string{plainSpelling.Replace(req.URI), req.URI, escapedSpelling.Replace(req.URI)})
	}
	covered := p.Challenge != nil && len(p.Challenge.Patterns) == 0
	for _, req.URI = range spellings {
		cleaned := clean(req.URI)
		if !s.Open && !s.Disallowed() {
			s.Verdict = p.StarVerdict(req, rules)
		}
		s.Exempt = s.Exempt || p.exempts(req, cleaned)
		covered = covered || p.Challenge != nil &&
			slices.ContainsFunc(p.Challenge.Patterns, func(m matcher.Pattern) bool { return m.Match(req.URI) || m.Match(cleaned) })
	}
	s.Guarded = covered && s.Disallowed()
	return s
}

// StarVerdict returns what the * group says of the request's URL, whoever asks.
func (p *Policy) StarVerdict(req Request, rules *matcher.Rules) matcher.Verdict {
	cleaned := clean(req.URI)
	if p.isOpen(req, cleaned) {
		return matcher.Verdict{Allowed: true}
	}
	if p.IgnoreCase {
		rules = rules.IgnoringCase()
	}
	verdict, _ := matchBothForms(rules.For(matcher.Agent{}), req.URI, cleaned) // only * binds an agent with no name
	return verdict
}
