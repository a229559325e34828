package policy

import (
	"fmt"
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

// HiddenNoIndex returns a diagnostic for each meta noindex that a major search
// engine can never read, because robots.txt keeps it from the page.
func (p *Policy) HiddenNoIndex(rules *matcher.Rules) []matcher.Diagnostic {
	var found []matcher.Diagnostic
	for _, m := range p.Metas {
		if !m.Directives.NoIndex() {
			continue
		}
		for _, x := range p.excludedFrom(SampleURI(m.Written), rules) {
			e, _ := p.Catalog.Lookup(x.Client)
			if !m.HeaderFor.Has(e.Client()) || !addresses(m.Name, x.Client) {
				continue
			}
			found = append(found, matcher.Diagnostic{Line: x.Rule.Line, Message: fmt.Sprintf(
				`"%s" keeps %s from seeing the noindex of "meta %s", so those URLs can stay listed; allow them until they have left the index`,
				x.Rule, x.Client, m.Written)})
			break
		}
	}
	return found
}

// SampleURI returns a URL that a pattern matches, if any does.
func SampleURI(pattern string) string {
	path := strings.ReplaceAll(strings.TrimSuffix(pattern, "$"), "*", "x")
	return "/" + strings.TrimPrefix(path, "/")
}

// addresses reports whether a meta name, such as "yandex", speaks to the client.
func addresses(metaName, client string) bool {
	return metaName == DefaultMetaName || strings.HasPrefix(strings.ToLower(client), metaName)
}
