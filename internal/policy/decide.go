package policy

import (
	"net/netip"
	"path"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Request is the facts that a Decision rests on.
type Request struct {
	Client crawler.Client
	URI    string     // the path and query as the client sent them
	Addr   netip.Addr // unmapped, and may be zero

	Redirects    []string // where /robots.txt leads on this host
	Impostor     string   // the evidence that the client's name is false, if any
	Verification string   // what "verify" found

	// Earlier returns the older files that the client may still hold. It is asked only if they could matter, and may be nil.
	Earlier func() []*matcher.Rules
}

// Decide judges a request by the published rules. It does not allocate for an ordinary URL.
func (p *Policy) Decide(req Request, rules *matcher.Rules) Decision {
	d := p.decideForClient(&req, rules)
	d.Verification = req.Verification
	if p.Guards() {
		d.URL = p.URLStatus(req, rules)
	}
	return d
}

func (p *Policy) decideForClient(req *Request, rules *matcher.Rules) Decision {
	if !p.CanBind(req.Client) {
		return Decision{Client: req.Client}
	}
	cleaned := clean(req.URI)
	if p.isOpen(req, cleaned) {
		return Decision{Client: req.Client, Cause: Open}
	}
	d := Decision{Client: req.Client, Cause: Impostor, evidence: req.Impostor}
	if req.Impostor == "" {
		d = p.judge(req, cleaned, rules)
	}
	if p.exempts(req, cleaned) {
		if d.Action() == Refuse {
			d.Cause = Exempt
		}
		return d
	}
	var delay matcher.Delay
	if p.MaxDelay > 0 && d.Cause != Impostor {
		delay = p.pace(req, d.Group)
	}
	if req.Earlier != nil && (d.Cause == Disallowed || delay.Interval > 0) {
		for _, earlier := range req.Earlier() {
			if d.Cause == Disallowed && p.judge(req, cleaned, earlier).Cause == Permitted {
				d.Cause = Grace
			}
			delay.Interval = min(delay.Interval, p.pace(req, earlier.For(d.Agent)).Interval)
		}
	}
	if d.Action() == Allow {
		d.Delay = delay
	}
	return d
}

// Agent returns the client as robots.txt sees it on this site.
func (p *Policy) Agent(c crawler.Client) matcher.Agent {
	agent := c.Agent()
	if p.TreatAsCrawler.Has(c) {
		agent.IgnoresStar = false
	}
	return agent
}

// judge applies one file to the request.
func (p *Policy) judge(req *Request, cleaned string, rules *matcher.Rules) Decision {
	if p.IgnoreCase {
		rules = rules.IgnoringCase()
	}
	d := p.judgeAs(req.Client, req.URI, cleaned, rules)
	if d.Cause == Permitted || req.Client.Entry == nil || req.Client.Entry.AlsoActsAs == "" {
		return d
	}
	if twin, ok := p.Catalog.Lookup(req.Client.Entry.AlsoActsAs); ok {
		other := p.judgeAs(twin.Client(), req.URI, cleaned, rules)
		if other.Cause == Permitted && other.Group.Name() == other.Agent.Name {
			other.Client, other.ActsAs = req.Client, twin.Name
			return other
		}
	}
	return d
}

func (p *Policy) judgeAs(c crawler.Client, uri, cleaned string, rules *matcher.Rules) Decision {
	d := Decision{Client: c, Cause: Permitted, Agent: p.Agent(c)}
	d.Group = rules.For(d.Agent)
	d.Verdict, d.Cleaned = matchBothForms(d.Group, uri, cleaned)
	if !d.Verdict.Allowed && c.Entry != nil && c.Entry.FetchesAssets && isAsset(uri) && isAsset(cleaned) {
		d.Verdict.Allowed = true
	}
	if !d.Verdict.Allowed {
		d.Cause = Disallowed
	}
	return d
}

// matchBothForms judges a URL as it was sent and as cleaned. It also returns the
// cleaned form if only that is disallowed.
func matchBothForms(g matcher.Group, uri, cleaned string) (verdict matcher.Verdict, disallowedForm string) {
	verdict = g.Match(uri)
	if !verdict.Allowed || cleaned == uri || spellsOddForm(verdict.Rule.Pattern) {
		return verdict, ""
	}
	other := g.Match(cleaned)
	if !other.Allowed {
		return other, cleaned
	}
	verdict.Unfinished = verdict.Unfinished || other.Unfinished
	return verdict, ""
}

// isAsset reports whether the URL's extension is that of a style sheet or a script.
func isAsset(uri string) bool {
	ext := path.Ext(pathOf(uri))
	return strings.EqualFold(ext, ".css") || strings.EqualFold(ext, ".js") || strings.EqualFold(ext, ".mjs")
}

// pace returns the Crawl-delay to which the client can fairly be held.
func (p *Policy) pace(req *Request, g matcher.Group) matcher.Delay {
	delay := g.Delay()
	delay.Interval = min(delay.Interval, p.MaxDelay)
	if e := req.Client.Entry; e != nil {
		// A 429 to any of Google's crawlers slows them all, across the whole site.
		spared := e.IgnoresDelay && (e.Category == crawler.Search || e.Dialect == matcher.Google)
		if spared || e.OnDevice || e.DelayPagesOnly && IsStatic(req.URI) {
			return matcher.Delay{}
		}
		if e.MaxDelay > 0 {
			delay.Interval = min(delay.Interval, e.MaxDelay)
		}
	}
	if delay.Interval <= 0 {
		return matcher.Delay{}
	}
	return delay
}
