package policy

import (
	"slices"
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

// Guard returns the decision for a client that Challenges allows and that has no
// pass. Its cause is Challenged, Exempt, or Unbound for a URL that is not guarded.
func (p *Policy) Guard(req Request, rules *matcher.Rules) Decision {
	d := Decision{Client: req.Client}
	cleaned := clean(req.URI)
	matches := func(m matcher.Pattern) bool { return m.Match(req.URI) || m.Match(cleaned) }
	if patterns := p.Challenge.Patterns; len(patterns) > 0 && !slices.ContainsFunc(patterns, matches) {
		return d
	}
	if verdict := p.StarVerdict(req, rules); !verdict.Allowed {
		d.Cause, d.Verdict = Challenged, verdict
		if p.exempts(req, cleaned) {
			d.Cause = Exempt
		}
	}
	return d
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
