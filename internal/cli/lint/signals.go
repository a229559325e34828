package lint

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const signalKey = `(?i)^\s*content-(signal|usage)\s*:`

var (
	anySignal = regexp.MustCompile(signalKey)

	// refusals match the signals that say no to what a category of client does.
	refusals = map[crawler.Category]*regexp.Regexp{
		crawler.AITraining: refusal("ai-train|train-ai|train-genai|ai|tdm|bots"),
		crawler.AISearch:   refusal("ai-input|ai-use|ai-output|search|ai|tdm|bots"),
		crawler.Assistant:  refusal("ai-input|ai-use|ai-output|ai"),
		crawler.Search:     refusal("search|bots"),
	}
)

func refusal(uses string) *regexp.Regexp {
	return regexp.MustCompile(signalKey + `([^#]*[\s,])?(` + uses + `)\s*=\s*no?\b`)
}

// checkSignals notes the first crawler whose own group hides a signal that the * group has for it.
func (f file) checkSignals() []matcher.Diagnostic {
	refusedAt := map[crawler.Category]int{}
	for category, signal := range refusals {
		refusedAt[category] = f.lineOf(signal, f.rules.For(anybody))
	}
	var found []matcher.Diagnostic
	for _, l := range f.firstMentions() {
		e := f.known.entry(l)
		if e == nil || e.Usage != "" || refusedAt[e.Category] == 0 {
			continue
		}
		if group := f.rules.For(matcher.Agent{Name: nameOn(l)}); f.opensAnything(group) && f.lineOf(anySignal, group) == 0 {
			found = append(found, advice(l.Number, fmt.Sprintf(
				"%s has a group of its own, so it never reads the signal at line %d; repeat that line in its group", e.Name, refusedAt[e.Category])))
		}
	}
	return firstOf(found)
}

func (f file) opensAnything(group matcher.Group) bool {
	return group.Match("/").Allowed || slices.ContainsFunc(f.rulesOf(group), func(l matcher.Line) bool { return l.Key == matcher.Allow && l.Value != "/robots.txt" })
}

// lineOf returns the number of the group's first line that has the signal, or 0.
func (f file) lineOf(signal *regexp.Regexp, group matcher.Group) int {
	for _, first := range group.Lines() {
		for _, l := range f.recordAt(first).others {
			if signal.MatchString(l.Text) {
				return l.Number
			}
		}
	}
	return 0
}
