package lint

import (
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

// A record is a matcher.Record, with the lines that the checks look for picked out.
type record struct {
	names  []matcher.Line
	rules  []matcher.Line // Allow and Disallow, empty ones too
	delay  int            // the line of its last Crawl-delay, or 0
	broken int            // its first blank line, or 0
}

func readRecords(rules *matcher.Rules) []*record {
	var records []*record
	for _, written := range rules.Records() {
		r := &record{names: written.Names}
		for _, l := range written.Lines {
			switch {
			case l.IsRule():
				r.rules = append(r.rules, l)
			case l.Key == matcher.CrawlDelay:
				r.delay = l.Number
			case l.Key == matcher.Blank && r.broken == 0:
				r.broken = l.Number
			}
		}
		records = append(records, r)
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
