package lint

import (
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

// A record is a run of User-agent lines and what follows it, divided as matcher does.
type record struct {
	names  []matcher.Line
	rules  []matcher.Line // Allow and Disallow, empty ones too
	delay  int            // the line of its last Crawl-delay, or 0
	broken int            // its first blank line, or 0
}

func readRecords(rules *matcher.Rules) []*record {
	var records []*record
	var r *record
	for l := range rules.Lines() {
		switch {
		case l.Key == matcher.UserAgent:
			if r == nil || len(r.rules) > 0 || r.delay != 0 {
				r = &record{}
				records = append(records, r)
			}
			r.names = append(r.names, l)
		case r == nil:
		case l.Key == matcher.Allow || l.Key == matcher.Disallow:
			r.rules = append(r.rules, l)
		case l.Key == matcher.CrawlDelay:
			r.delay = l.Number
		case l.Key == matcher.Blank && r.broken == 0:
			r.broken = l.Number
		}
	}
	return records
}

// line returns the number by which a matcher.Group lists the record.
func (r *record) line() int { return r.names[0].Number }

// agent returns an agent that the record's first name binds.
func (r *record) agent(dialect matcher.Dialect) matcher.Agent {
	name, _, _ := strings.Cut(r.names[0].Value, "/")
	return matcher.Agent{Name: strings.TrimRight(name, "* \t"), Dialect: dialect}
}

// quote returns a rule as printable text.
func quote(rule matcher.Line) string {
	return `"` + matcher.Rule{Line: rule.Number, Allow: rule.Key == matcher.Allow, Pattern: rule.Value}.String() + `"`
}
