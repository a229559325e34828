package policy

import (
	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// StarVerdict returns what the * group says of the request's URL, whoever asks.
func (p *Policy) StarVerdict(req Request, rules *matcher.Rules) matcher.Verdict {
	cleaned := clean(req.URI)
	if p.isOpen(req, cleaned) {
		return matcher.Verdict{Allowed: true}
	}
	req.Client = crawler.Client{Category: crawler.Other} // only * binds a crawler with no name
	return p.judge(req, cleaned, rules).Verdict
}
