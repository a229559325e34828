package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// checkDialects notes each way in which a dialect reads the file differently:
// once, and only where a verdict changes.
func (f file) checkDialects() []matcher.Diagnostic {
	found := f.checkClassic()
	if e, ok := f.policy.Catalog.Lookup("Slurp"); ok {
		found = append(found, f.checkSlurp(e.Client().Agent())...)
	}
	if e, ok := f.policy.Catalog.Lookup("Googlebot"); ok {
		google := e.Client().Agent()
		found = slices.Concat(found, f.checkIndexPages(google), f.checkDelays(google))
	}
	for _, name := range []string{"YandexBot", "SeznamBot"} {
		if e, ok := f.policy.Catalog.Lookup(name); ok {
			found = append(found, f.checkEarlyEnd(e.Client().Agent())...)
		}
	}
	return found
}

// checkClassic finds the first rule that a crawler of 1994 misreads in a group that names it.
func (f file) checkClassic() []matcher.Diagnostic {
	for e := range f.policy.Catalog.Entries() {
		if e.Dialect != matcher.Classic {
			continue
		}
		own, standard := f.groups(e.Client().Agent())
		meant := standard.Lines()
		for _, rule := range f.probes(func(r *record, _ matcher.Line) bool { return standard.Name() != anybody.Name && has(meant, r) }) {
			if path := policy.SampleURI(rule.Value); standard.Match(path).Rule.Line == rule.Number && differ(own, standard, path) {
				return []matcher.Diagnostic{advice(rule.Number, fmt.Sprintf(
					"%s reads the file as crawlers did in 1994, and misses %s; give it only Disallow lines, with no wildcard and no blank line",
					e.Name, quote(rule)))}
			}
		}
	}
	return nil
}

func (f file) checkSlurp(slurp matcher.Agent) []matcher.Diagnostic {
	own, standard := f.groups(slurp)
	read, meant := own.Lines(), standard.Lines()
	if len(read) == 0 || slices.Equal(read, meant) {
		return nil
	}
	for _, rule := range f.probes(func(r *record, _ matcher.Line) bool { return has(read, r) != has(meant, r) }) {
		switch {
		case !differ(own, standard, policy.SampleURI(rule.Value)):
		case slices.Contains(meant, read[0]):
			return []matcher.Diagnostic{advice(f.recordAt(rule.Number).line(), fmt.Sprintf(
				"Slurp reads only its first record, at line %d, and skips this one; merge them", read[0]))}
		case standard.Name() != slurp.Name && f.namesPlainly(read[0]):
			return nil
		default:
			return []matcher.Diagnostic{advice(read[0],
				`Slurp takes this record as its own, and reads no other, since a name in it contains "Slurp"; put a record for "User-agent: Slurp" above it`)}
		}
	}
	return nil
}

// namesPlainly reports whether the record at a line is plainly meant for Slurp,
// as "Yahoo! Slurp" is and "Yahoo! Slurp China" is not.
func (f file) namesPlainly(line int) bool {
	return slices.ContainsFunc(f.recordAt(line).names, func(l matcher.Line) bool {
		return strings.HasSuffix(strings.ToLower(l.Value), "slurp")
	})
}

// has reports whether a group's lines, which are in order, list the record.
func has(lines []int, r *record) bool {
	_, ok := slices.BinarySearch(lines, r.line())
	return ok
}

func (f file) checkIndexPages(google matcher.Agent) []matcher.Diagnostic {
	own, standard := f.groups(google)
	isIndex := func(_ *record, l matcher.Line) bool {
		return l.Key == matcher.Allow && strings.Contains(l.Value, "/index.htm")
	}
	for _, rule := range f.probes(isIndex) {
		dir := rule
		dir.Value = rule.Value[:strings.LastIndexByte(rule.Value, '/')+1] + "$"
		if path := policy.SampleURI(dir.Value); own.Match(path).Rule.Line == rule.Number && differ(own, standard, path) {
			return []matcher.Diagnostic{advice(rule.Number, fmt.Sprintf(
				"Google takes %s to allow its folder's own URL too, and other crawlers do not; add %s", quote(rule), quote(dir)))}
		}
	}
	return nil
}

// checkDelays finds where it matters that Google skips Crawl-delay lines.
func (f file) checkDelays(google matcher.Agent) []matcher.Diagnostic {
	var found []matcher.Diagnostic
	group := f.rules.For(google)
	lines := group.Lines()
	if delay := group.Delay(); delay.Line != 0 && group.Name() == google.Name {
		found = append(found, advice(delay.Line, "Googlebot ignores Crawl-delay; remove the line unless other crawlers share this record"))
	}
	open := 0 // the Crawl-delay that ends a record of Google's for us, but not for Google
	for _, r := range f.records {
		if len(r.rules) == 0 && open == 0 && has(lines, r) {
			open = r.delay
		}
		for _, rule := range r.rules {
			if open != 0 && rule.Key == matcher.Disallow && strings.HasPrefix(rule.Value, "/") && group.Match(policy.SampleURI(rule.Value)).Rule.Line == 0 {
				return append(found, problem(open, fmt.Sprintf(
					`only a rule ends a record for Google, so Googlebot also obeys %s at line %d; add an empty "Disallow:" below this line`,
					quote(rule), rule.Number)))
			}
		}
		if len(r.rules) > 0 {
			open = 0
		}
	}
	return found
}

// checkEarlyEnd finds where it matters that a crawler ends a run of User-agent
// lines sooner than the standard does, and so misses the rules below the run.
func (f file) checkEarlyEnd(agent matcher.Agent) []matcher.Diagnostic {
	if agent.Dialect != matcher.Yandex && agent.Dialect != matcher.Seznam {
		return nil
	}
	own, standard := f.groups(agent)
	meant := standard.Lines()
	for _, rule := range f.probes(func(r *record, _ matcher.Line) bool { return has(meant, r) && len(r.names) > 1 }) {
		if path := policy.SampleURI(rule.Value); standard.Match(path).Rule.Line == rule.Number && differ(own, standard, path) {
			return []matcher.Diagnostic{advice(f.recordAt(rule.Number).line(), fmt.Sprintf(
				"%s takes the lines between these User-agent lines to end its record, and misses %s at line %d; "+
					`move them below the last name, or add an empty "Disallow:" to end the record for every crawler`,
				agent.Name, quote(rule), rule.Number))}
		}
	}
	return nil
}
