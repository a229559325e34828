package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// checkNames finds User-agent lines that hold a whole header, a browser's name, or a misspelt name.
func checkNames(catalog *crawler.Catalog, known knownNames, records []*record) []matcher.Diagnostic {
	var found []matcher.Diagnostic
	listed := make(map[*crawler.Entry]bool) // those that the file spells rightly somewhere
	for _, r := range records {
		for _, l := range r.names {
			listed[known.entry(l)] = true
		}
	}
	left := maxProbes
	for _, r := range records {
		for _, l := range r.names {
			if message := diagnoseName(catalog, l); message != "" {
				found = append(found, problem(l.Number, message))
			} else if left--; left >= 0 {
				found = append(found, known.checkSpelling(l, listed)...)
			}
		}
	}
	return found
}

func diagnoseName(catalog *crawler.Catalog, l matcher.Line) string {
	namesBrowser := policy.NamesBrowser(l.Value)
	if !namesBrowser && !strings.ContainsAny(l.Value, "/(") {
		return ""
	}
	client := catalog.Identify(l.Value)
	agent := client.Agent()
	switch {
	case client.Entry != nil && names(l, agent):
		return "" // "Googlebot/2.1" is read by its first word
	case client.Entry != nil || namesBrowser && agent.Name != "" && !policy.NamesBrowser(agent.Name):
		return fmt.Sprintf(`this is a pasted header, but crawlers look for their name alone; write %+q`, "User-agent: "+agent.Name)
	case namesBrowser || client.Kind() == crawler.Person:
		return "this names a browser, and robots.txt never binds people; name a crawler, or * for all of them"
	}
	return ""
}

// names reports whether the line holds the agent's name or one of its fallbacks.
func names(l matcher.Line, agent matcher.Agent) bool {
	return l.Names(agent) || slices.ContainsFunc(agent.Fallbacks, func(name string) bool {
		return l.Names(matcher.Agent{Name: name, Dialect: agent.Dialect, WholeName: agent.WholeName})
	})
}
