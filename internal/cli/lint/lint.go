// Package lint finds the lines of a robots.txt that do not do what their
// writer meant, or that crawlers read in different ways.
package lint

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const maxRepeats = 5

// Check returns the findings on a site's robots.txt, in the order of its lines.
// The rules are those that the site publishes for that file.
func Check(p *policy.Policy, data []byte, rules *matcher.Rules) []matcher.Diagnostic {
	// Publishing drops an HTML page and an overlong tail, which the owner should hear of.
	bad := matcher.Parse(data).Diagnostics()
	f := newFile(p, rules)
	joined := f.checkJoinedStar()
	found := slices.Concat(
		f.checkEncoding(data),
		bad,
		exceptLinesOf(bad, f.checkNames()),
		exceptLinesOf(bad, f.checkBrackets()),
		joined,
		f.checkContradictions(),
		f.checkFreed(),
		f.checkSignals(),
		f.checkAssets(),
		exceptLinesOf(bad, f.checkDialects()),
		exceptLinesOf(joined, f.checkShutOut()),
		p.HiddenNoIndex(rules),
	)
	slices.SortStableFunc(found, func(a, b matcher.Diagnostic) int { return cmp.Compare(a.Line, b.Line) })
	return foldRepeats(found)
}

// foldRepeats keeps one habit, such as a hundred Noindex lines, from burying the rest.
func foldRepeats(found []matcher.Diagnostic) []matcher.Diagnostic {
	total, seen := map[string]int{}, map[string]int{}
	for _, d := range found {
		total[d.Message]++
	}
	var kept []matcher.Diagnostic
	for _, d := range found {
		seen[d.Message]++
		n, more := seen[d.Message], total[d.Message]-maxRepeats
		if n == maxRepeats {
			d.Message += andMore(more)
		}
		if n <= maxRepeats {
			kept = append(kept, d)
		}
	}
	return kept
}

// exceptLinesOf keeps a line from being reported twice for one mistake.
func exceptLinesOf(reported, found []matcher.Diagnostic) []matcher.Diagnostic {
	return slices.DeleteFunc(found, func(d matcher.Diagnostic) bool { return hasLine(reported, d.Line) })
}

func hasLine(found []matcher.Diagnostic, line int) bool {
	return slices.ContainsFunc(found, func(d matcher.Diagnostic) bool { return d.Line == line })
}

// firstOf lets the first finding stand for them all.
func firstOf(found []matcher.Diagnostic) []matcher.Diagnostic {
	if len(found) == 0 {
		return nil
	}
	found[0].Message += andMore(len(found) - 1)
	return found[:1]
}

// andMore ends a finding that stands for n more.
func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more like it)", n)
}

func (f file) checkEncoding(data []byte) []matcher.Diagnostic {
	isUTF16 := bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF})
	if !isUTF16 || f.policy.Edits() { // a site that edits the file publishes it as UTF-8
		return nil
	}
	return []matcher.Diagnostic{problem(1,
		"the file is UTF-16, so crawlers may find no rules in it and be refused all the same; save it as UTF-8")}
}

// checkShutOut calls it a problem only when one rule shuts out
// every search engine, as a staging file does. To pick among them is a choice.
func (f file) checkShutOut() []matcher.Diagnostic {
	names := map[matcher.Rule][]string{}
	for _, x := range f.policy.ShutOut(f.rules) {
		names[x.Rule] = append(names[x.Rule], x.Client)
	}
	var found []matcher.Diagnostic
	for rule, clients := range names {
		list := strings.Join(clients, ", ")
		if f.shutsOutAll(rule) {
			found = append(found, problem(rule.Line, fmt.Sprintf(
				`"%s" shuts out every major search engine (%s); unless the site is private, disallow only the paths to hide`, rule, list)))
			continue
		}
		found = append(found, advice(rule.Line, fmt.Sprintf(
			`"%s" shuts out %s, so the site drops out of those search results; if that is not meant, disallow only the paths to hide`, rule, list)))
	}
	return found
}

// shutsOutAll goes by the standard, so that one engine's dialect does not make a choice of a mistake.
func (f file) shutsOutAll(rule matcher.Rule) bool {
	for e := range f.policy.Catalog.Entries() {
		if !e.Major {
			continue
		}
		own, standard := f.groups(e.Client().Agent())
		if own.Match("/").Rule != rule && standard.Match("/").Rule != rule {
			return false
		}
	}
	return true
}

func problem(line int, message string) matcher.Diagnostic {
	return matcher.Diagnostic{Line: line, Message: message}
}

func advice(line int, message string) matcher.Diagnostic {
	return matcher.Diagnostic{Line: line, Message: message, Advice: true}
}
