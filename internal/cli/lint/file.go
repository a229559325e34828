package lint

import (
	"sort"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// maxProbes bounds the rules tried for each note, since one probe may visit every rule.
const maxProbes = 2000

// anybody is a crawler that only the * group binds.
var anybody = matcher.Agent{Name: "*"}

// A file is a published robots.txt, as the checks read it.
type file struct {
	policy  *policy.Policy
	known   knownNames
	rules   *matcher.Rules
	records []*record
	names   []matcher.Line // all its User-agent lines
}

func newFile(p *policy.Policy, rules *matcher.Rules) file {
	if p.IgnoreCase {
		rules = rules.IgnoringCase()
	}
	f := file{policy: p, known: newKnownNames(p.Catalog), rules: rules}
	for _, written := range rules.Records() {
		f.records = append(f.records, newRecord(written))
		f.names = append(f.names, written.Names...)
	}
	return f
}

// recordAt returns the record that holds a line, which must not come before the first record.
func (f file) recordAt(line int) *record {
	return f.records[sort.Search(len(f.records), func(i int) bool { return f.records[i].line() > line })-1]
}

// probes returns the first maxProbes rules that have a pattern and pass the test.
func (f file) probes(test func(*record, matcher.Line) bool) (rules []matcher.Line) {
	for _, r := range f.records {
		for _, rule := range r.rules {
			if len(rules) < maxProbes && rule.Value != "" && test(r, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// firstMentions returns the first User-agent line of each name.
func (f file) firstMentions() (lines []matcher.Line) {
	seen := map[string]bool{"": true}
	for _, l := range f.names {
		if name := strings.ToLower(nameOn(l)); !seen[name] {
			seen[name] = true
			lines = append(lines, l)
		}
	}
	return lines
}

// differ reports whether one group lets a URL be indexed and the other does not.
func differ(a, b matcher.Group, path string) bool {
	x, y := a.Match(path), b.Match(path)
	return (x.Allowed && !x.Unlisted) != (y.Allowed && !y.Unlisted)
}

// groups returns what binds the agent in its own dialect, and by the standard.
func (f file) groups(agent matcher.Agent) (own, standard matcher.Group) {
	own = f.rules.For(agent)
	agent.Dialect = matcher.RFC9309
	return own, f.rules.For(agent)
}

// A record is a matcher.Record, with the lines that the checks look for picked out.
type record struct {
	names  []matcher.Line
	rules  []matcher.Line // Allow and Disallow, empty ones too
	delay  int            // the line of its last Crawl-delay, or 0
	others []matcher.Line // its lines that are none of these, and no comment or blank, such as Sitemap
}

func newRecord(written matcher.Record) *record {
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
	return r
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

// quote returns a rule as printable text.
func quote(rule matcher.Line) string {
	return `"` + matcher.Rule{Line: rule.Number, Allow: rule.Key == matcher.Allow, Pattern: rule.Value}.String() + `"`
}
