package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

// An Exclusion is a major search engine's crawler, and the rule that shuts it out.
type Exclusion struct {
	Client string
	Rule   matcher.Rule
}

// ShutOut returns the major search engines that may not index the home page.
func (p *Policy) ShutOut(rules *matcher.Rules) []Exclusion {
	return p.excludedFrom("/", rules)
}

func (p *Policy) excludedFrom(uri string, rules *matcher.Rules) []Exclusion {
	if p.IgnoreCase {
		rules = rules.IgnoringCase()
	}
	var found []Exclusion
	for e := range p.Catalog.Entries() {
		if !e.Major {
			continue
		}
		if v := rules.For(e.Client().Agent()).Match(uri); !v.Allowed || v.Unlisted {
			found = append(found, Exclusion{e.Name, v.Rule})
		}
	}
	return found
}

// HiddenNoIndex returns a diagnostic for each rule that keeps a major search
// engine from a page, and so from reading the noindex that "meta" gives it.
func (p *Policy) HiddenNoIndex(rules *matcher.Rules) []matcher.Diagnostic {
	var found []matcher.Diagnostic
	for _, m := range p.Metas {
		if !m.Directives.NoIndex() {
			continue
		}
		var hiding []matcher.Rule
		clients := make(map[matcher.Rule][]string)
		for _, x := range p.excludedFrom(SampleURI(m.Written), rules) {
			if e, _ := p.Catalog.Lookup(x.Client); m.HeaderFor.Has(e.Client()) && Addresses(m.Name, e.Client().Agent()) {
				clients[x.Rule] = append(clients[x.Rule], x.Client)
				if len(clients[x.Rule]) == 1 {
					hiding = append(hiding, x.Rule)
				}
			}
		}
		for _, rule := range hiding {
			found = append(found, matcher.Diagnostic{Line: rule.Line, Message: fmt.Sprintf(
				`"%s" keeps every crawler of its group (such as %s) from seeing the noindex of "meta %s", so those URLs can stay listed; `+
					"allow them until they have left the index", rule, strings.Join(clients[rule], ", "), m.Written)})
		}
	}
	return found
}

// SampleURI returns a URL that a pattern matches, if any does.
func SampleURI(pattern string) string {
	path := strings.ReplaceAll(strings.TrimSuffix(pattern, "$"), "*", "x")
	return "/" + strings.TrimPrefix(path, "/")
}

// Addresses reports whether a meta name, such as "yandex", speaks to the agent.
func Addresses(metaName string, agent matcher.Agent) bool {
	is := func(own string) bool { return own != "" && strings.EqualFold(own, metaName) }
	return is(DefaultMetaName) || is(agent.Name) || slices.ContainsFunc(agent.Fallbacks, is)
}

// browserName matches what people write to keep a browser out. A header that
// held only such a name would not be a browser's, so the catalogue cannot say.
var browserName = regexp.MustCompile(
	`(?i)^(mozilla|opera|msie|dalvik|netscape|firefox|chrome|chromium|safari|edge|internet explorer|applewebkit|gecko|lynx|w3m|e?links)\s*($|[/(*\d])`)

// NamesBrowser reports whether the value of a User-agent line is a browser's name.
func NamesBrowser(value string) bool { return browserName.MatchString(value) }
