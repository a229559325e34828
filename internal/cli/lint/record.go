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
	others []matcher.Line // its lines that are none of these, and no comment or blank, such as Sitemap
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
			case l.Key != matcher.Comment && l.Key != matcher.Blank:
				r.others = append(r.others, l)
			}
		}
		records = append(records, r)
	}
	return records
}

// line returns the number by which a matcher.Group lists the record.
func (r *record) line() int { return r.names[0].Number }

// opensAll reports whether the record is the usual way to say that everything
// is allowed: an empty Disallow, and no more.
func (r *record) opensAll() bool {
	return len(r.rules) == 1 && r.rules[0].Key == matcher.Disallow && r.rules[0].Value == "" && r.delay == 0
}

// gapAfterStar returns the lines of two names that stand apart, if * comes before the gap.
func (r *record) gapAfterStar() (last, next int, ok bool) {
	for i := 1; i < len(r.names); i++ {
		before, after := r.names[i-1], r.names[i]
		ok = ok || before.Value == anybody.Name
		if ok && after.Number > before.Number+1 && after.Value != anybody.Name {
			return before.Number, after.Number, true
		}
	}
	return 0, 0, false
}

// nameOn returns the name on a User-agent line, without any version after a slash.
func nameOn(l matcher.Line) string {
	if l.Names(anybody) {
		return anybody.Name
	}
	name, _, _ := strings.Cut(l.Value, "/")
	return strings.TrimRight(name, "* \t")
}

// anybody is a crawler that only the * group binds.
var anybody = matcher.Agent{Name: "*"}

// quote returns a rule as printable text.
func quote(rule matcher.Line) string {
	return `"` + matcher.Rule{Line: rule.Number, Allow: rule.Key == matcher.Allow, Pattern: rule.Value}.String() + `"`
}
