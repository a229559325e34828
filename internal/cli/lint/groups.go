package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// This file finds the mistakes that come of how records make up groups.

// maxCompared bounds the rules that one check compares, since a file may give
// each of thousands of names thousands of rules.
const maxCompared = 200_000

// checkJoinedStar finds a "User-agent: *" that stands apart from the names below
// it, but has no rule of its own, and so shares their ban.
func (f file) checkJoinedStar() []matcher.Diagnostic {
	star := f.rules.For(anybody)
	for _, rule := range f.probes(func(r *record, l matcher.Line) bool { return l.Key == matcher.Disallow && len(r.names) > 1 }) {
		r := f.recordAt(rule.Number)
		last, next, ok := r.gapAfterStar()
		if !ok {
			continue
		}
		message := func(effect string) string {
			return fmt.Sprintf(`"User-agent: *" has no rule of its own, so it joins the record at line %d, and %s %s; `+
				`add an empty "Disallow:" below line %d`, next, quote(rule), effect, last)
		}
		// Sites share lesser rules on purpose, unless a line such as Sitemap shows that the * record was complete.
		complete := slices.ContainsFunc(r.others, func(l matcher.Line) bool { return last < l.Number && l.Number < next })
		switch home := star.Match("/"); {
		case home.Rule.Line == rule.Number:
			return []matcher.Diagnostic{problem(rule.Number, message("shuts out every crawler that has no group, search engines too"))}
		case complete && home.Allowed && star.Match(policy.SampleURI(rule.Value)).Rule.Line == rule.Number:
			return []matcher.Diagnostic{advice(rule.Number, message("binds every crawler that has no group"))}
		}
	}
	return nil
}

// checkContradictions finds a group that both allows and disallows the same paths.
func (f file) checkContradictions() []matcher.Diagnostic {
	var found []matcher.Diagnostic
	left := maxCompared
	for _, l := range f.firstMentions() {
		group := f.rules.For(matcher.Agent{Name: nameOn(l), WholeName: true})
		rules := f.rulesOf(group)
		// Names that share their records would repeat the finding.
		if d, ok := f.contradiction(nameOn(l), group, rules); ok && !hasLine(found, d.Line) {
			found = append(found, d)
		}
		if left -= len(rules); left < 0 {
			break
		}
	}
	return found
}

func (f file) rulesOf(group matcher.Group) []matcher.Line {
	var rules []matcher.Line
	for _, line := range group.Lines() {
		rules = append(rules, f.recordAt(line).rules...)
	}
	return rules
}

// contradiction returns the first two rules of a group that cancel each other.
func (f file) contradiction(name string, group matcher.Group, rules []matcher.Line) (matcher.Diagnostic, bool) {
	first := make(map[matcher.Pattern]matcher.Line)
	for _, rule := range rules {
		if rule.Value == "" && !f.recordAt(rule.Number).opensAll() {
			continue
		}
		pattern, ok := matcher.NewPattern(paths(rule), f.policy.IgnoreCase)
		other, repeated := first[pattern]
		switch {
		case !ok:
		case !repeated:
			first[pattern] = rule
		case allows(other) != allows(rule):
			winner, loser := other, rule
			if v := group.Match(policy.SampleURI(paths(rule))); v.Rule.Line == rule.Number {
				winner, loser = rule, other
			} else if v.Rule.Line != other.Number {
				continue // a third rule outranks both
			}
			return problem(loser.Number, fmt.Sprintf(
				"%s does nothing for %+.64q, since %s at line %d is in the same group and wins; remove the one that is not meant",
				quote(loser), name, quote(winner), winner.Number)), true
		}
	}
	return matcher.Diagnostic{}, false
}

// paths returns the shortest pattern for the paths that a rule speaks of.
func paths(rule matcher.Line) string {
	if pattern := strings.TrimRight(rule.Value, "*"); pattern != "" {
		return pattern
	}
	return "/"
}

func allows(rule matcher.Line) bool { return rule.Key == matcher.Allow || rule.Value == "" }

// checkFreed notes the first crawler whose own group leaves open what the * group closes.
func (f file) checkFreed() []matcher.Diagnostic {
	star := f.rules.For(anybody)
	if !star.Match("/").Allowed {
		return nil // the site is closed to all but the crawlers that it names
	}
	var closed []matcher.Line
	lines := star.Lines()
	for _, rule := range f.probes(func(r *record, l matcher.Line) bool { return l.Key == matcher.Disallow && has(lines, r) }) {
		if star.Match(policy.SampleURI(rule.Value)).Rule.Line == rule.Number {
			closed = append(closed, rule)
		}
	}
	var found []matcher.Diagnostic
	left := maxCompared
	for _, l := range f.firstMentions() {
		if left < 0 || f.recordAt(l.Number).opensAll() || !f.wouldObeyStar(l) {
			continue
		}
		left -= len(closed)
		group := f.rules.For(matcher.Agent{Name: nameOn(l)})
		if i := slices.IndexFunc(closed, func(rule matcher.Line) bool { return leavesOpen(group, rule) }); i >= 0 {
			found = append(found, advice(l.Number, fmt.Sprintf(
				"%+.64q has a group of its own, so it reads none of the * rules, and may fetch what %s at line %d closes; "+
					"unless that is meant, repeat the * rules in its group", nameOn(l), quote(closed[i]), closed[i].Number)))
		}
	}
	return firstOf(found)
}

// wouldObeyStar reports whether a line names a crawler that the * group would otherwise bind.
func (f file) wouldObeyStar(l matcher.Line) bool {
	if e := f.known.entry(l); e != nil {
		return e.Usage == "" && !f.policy.Agent(e.Client()).IgnoresStar
	}
	client := f.policy.Catalog.Identify(l.Value)
	return client.Kind() == crawler.Crawler && l.Names(client.Agent())
}

// leavesOpen reports whether a group allows a rule's paths without a word about them.
func leavesOpen(group matcher.Group, rule matcher.Line) bool {
	v := group.Match(policy.SampleURI(rule.Value))
	return v.Allowed && strings.Trim(v.Rule.Pattern, "/*") == ""
}
