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
	var missing []matcher.Line
	for r, rule := range f.probes(func(_ *record, l matcher.Line) bool { return strings.ContainsAny(l.Value, "[]") }) {
		group, path := f.rules.For(r.agent(matcher.RFC9309)), policy.SampleURI(rule.Value)
		if v := group.Match(path); v.Rule.Line == rule.Number && v.Allowed != group.Match(escapeBrackets.Replace(path)).Allowed {
			missing = append(missing, rule)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	rule, escaped := missing[0], missing[0]
	escaped.Value = escapeBrackets.Replace(rule.Value)
	return []matcher.Diagnostic{advice(rule.Number, fmt.Sprintf(
		"links usually write brackets as %%5B and %%5D, which %s does not match; add %s%s", quote(rule), quote(escaped), andMore(len(missing)-1)))}
}
