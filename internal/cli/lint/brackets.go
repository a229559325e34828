package lint

import (
	"fmt"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

var escapeBrackets = strings.NewReplacer("[", "%5B", "]", "%5D")

// checkBrackets notes the first rule that misses its URLs as links spell them.
func (f file) checkBrackets() []matcher.Diagnostic {
	var found []matcher.Diagnostic
	for r, rule := range f.probes(func(_ *record, l matcher.Line) bool { return strings.ContainsAny(l.Value, "[]") }) {
		group, path := f.rules.For(matcher.Agent{Name: nameOn(r.names[0])}), policy.SampleURI(rule.Value)
		if v := group.Match(path); v.Rule.Line == rule.Number && v.Allowed != group.Match(escapeBrackets.Replace(path)).Allowed {
			escaped := rule
			escaped.Value = escapeBrackets.Replace(rule.Value)
			found = append(found, advice(rule.Number, fmt.Sprintf(
				"links usually write brackets as %%5B and %%5D, which %s does not match; add %s", quote(rule), quote(escaped))))
		}
	}
	return firstOf(found)
}
