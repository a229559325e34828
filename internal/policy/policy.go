// Package policy decides what a request gets: facts, rules and settings in,
// a Decision out. It does no I/O and reads no clock, so the handler and the
// commands cannot disagree.
package policy

import (
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Policy is one site's settings, checked and compiled.
// It is safe for concurrent use while nobody changes it.
type Policy struct {
	Catalog *crawler.Catalog

	// Observe tells the handler to act on no Decision and no Rewrite.
	Observe bool

	IgnoreCase     bool
	TreatAsCrawler Who
	Exempt         Exemptions
	Block          Blocklist
	Disallow       []string // patterns to add to every group of the published file

	Strips []Strip
	Metas  []Meta
	Vary   bool

	Challenge *Challenge // nil is off
	Capacity  int        // how many requests may be at the origin at once; 0 is off

	Verify      bool
	Grace       time.Duration // 0 is off
	GraceExcept Who
	MaxDelay    time.Duration // the cap on Crawl-delay; 0 leaves it unenforced
}

// A Challenge says when a client that passes as a person must press a button.
type Challenge struct {
	Patterns []matcher.Pattern // they narrow the URLs that the * group disallows; none leaves them all
	Strict   bool              // also ask after a click inside the site
	Remember time.Duration
	Domain   string // a press counts for this domain and its subdomains; empty for the host alone
}

// Default returns the policy of a bare robots directive.
func Default() *Policy {
	gooru, _ := htmlfilter.ParseFamilies("gooru") // the name is valid
	return &Policy{Catalog: crawler.Default(), Strips: []Strip{{Families: gooru, For: Crawlers}}}
}

// Edits reports whether the site adds lines to its robots.txt.
func (p *Policy) Edits() bool { return !p.Block.Empty() || len(p.Disallow) > 0 }

// Guards reports whether "challenge" or "capacity" is on. Both have a say on people's requests too.
func (p *Policy) Guards() bool { return p.Challenge != nil || p.Capacity > 0 }

// GetsGrace reports whether a new restriction spares the client until it has read it.
func (p *Policy) GetsGrace(c crawler.Client) bool { return p.Grace > 0 && !p.selects(p.GraceExcept, c) }

// Identify returns the sender of a request.
func (p *Policy) Identify(header, method string) crawler.Client {
	return p.Catalog.Identify(header).Using(method)
}

// CanBind reports whether any robots.txt could bind the client.
// If not, its requests need no rules.
func (p *Policy) CanBind(c crawler.Client) bool {
	return c.Kind() != crawler.Person && (c.Name != "" || p.isCrawler(c))
}

func (p *Policy) isCrawler(c crawler.Client) bool {
	return c.Kind() == crawler.Crawler || p.TreatAsCrawler.Has(c)
}

// selects is Who.Has, with treat_as_crawler's clients among the crawlers.
func (p *Policy) selects(w Who, c crawler.Client) bool {
	return w.Has(c) || w.categories&Crawlers.categories == Crawlers.categories && p.TreatAsCrawler.Has(c)
}
