package lint

import (
	"iter"
	"sort"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// maxProbes bounds the rules tried for each note, since one probe may visit every rule.
const maxProbes = 2000

// A file is a published robots.txt, as the checks read it.
type file struct {
	rules      *matcher.Rules
	records    []*record
	ignoreCase bool
}

func newFile(p *policy.Policy, rules *matcher.Rules) file {
	if p.IgnoreCase {
		rules = rules.IgnoringCase()
	}
	return file{rules, readRecords(rules), p.IgnoreCase}
}

// recordAt returns the record that holds a line, which must not come before the first record.
func (f file) recordAt(line int) *record {
	return f.records[sort.Search(len(f.records), func(i int) bool { return f.records[i].line() > line })-1]
}

// probes returns the first maxProbes rules that pass the test, each with its record.
func (f file) probes(test func(*record, matcher.Line) bool) iter.Seq2[*record, matcher.Line] {
	return func(yield func(*record, matcher.Line) bool) {
		left := maxProbes
		for _, r := range f.records {
			for _, rule := range r.rules {
				if rule.Value == "" || !test(r, rule) {
					continue
				}
				if left--; left < 0 || !yield(r, rule) {
					return
				}
			}
		}
	}
}

// names returns the first User-agent line of each name, with its record.
func (f file) names() iter.Seq2[*record, matcher.Line] {
	return func(yield func(*record, matcher.Line) bool) {
		seen := map[string]bool{"": true}
		for _, r := range f.records {
			for _, l := range r.names {
				name := strings.ToLower(nameOn(l))
				if !seen[name] && !yield(r, l) {
					return
				}
				seen[name] = true
			}
		}
	}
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
