// Package publish makes the one robots.txt that a host publishes, and so
// enforces: the origin's file or a local one, with the lines that "block",
// "disallow" and "preset" add. It also reviews that file for mistakes.
package publish

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// These comments mark our lines, for readers and for Undo.
const (
	blockHeading    = "# Blocked by this site's server: "
	disallowHeading = "# Added by this site's server, for every group above:"
	overridden      = "# blocked below: "
	closingLine     = "Disallow:"
)

// An Edit is what one site adds to a robots.txt. The nil Edit adds nothing.
type Edit struct {
	// Skipped lists the names in block lists that are not blocked, each with the reason.
	Skipped []string

	blocked  []matcher.Agent
	group    string // the lines that shut them out
	disallow string // the lines that go into every other group
	id       string
}

// NewEdit returns a site's Edit, given the names that its block lists hold.
func NewEdit(p *policy.Policy, listed []string) *Edit {
	if !p.Edits() {
		return nil
	}
	e := new(Edit)
	e.block(p, listed)
	e.disallow = disallowLines(p.Disallow)
	e.id = source.Digest([]byte(e.group + e.disallow))
	return e
}

// disallowLines writes each spelling of each pattern once.
func disallowLines(patterns []string) string {
	var lines strings.Builder
	seen := make(map[string]bool)
	for _, pattern := range patterns {
		for _, spelled := range policy.Spellings(pattern) {
			if !seen[spelled] {
				seen[spelled] = true
				lines.WriteString("Disallow: " + spelled + "\n")
			}
		}
	}
	return lines.String()
}

// block writes the group that shuts clients out.
func (e *Edit) block(p *policy.Policy, listed []string) {
	var notes, names strings.Builder
	seen := make(map[string]bool)
	add := func(agent matcher.Agent) {
		if name := strings.ToLower(agent.Name); !seen[name] {
			seen[name] = true
			e.blocked = append(e.blocked, agent)
			names.WriteString("User-agent: " + agent.Name + "\n")
		}
	}
	for _, entry := range p.Block.Entries(p.Catalog) {
		agent := entry.Client().Agent()
		add(agent)
		if entry.Usage != "" {
			fmt.Fprintf(&notes, "# %s sends no requests. %s\n", agent.Name, entry.Usage)
		}
	}
	filter := newListFilter(p)
	for _, name := range listed {
		switch why := filter.objection(name); {
		case seen[strings.ToLower(name)] || filter.isExcepted(name):
		case why != "":
			e.Skipped = append(e.Skipped, fmt.Sprintf("%+.64q %s", name, why))
		case names.Len() > matcher.MaxSize/2:
			e.Skipped = append(e.Skipped, fmt.Sprintf("%q would not fit in robots.txt", name))
		default:
			add(matcher.Agent{Name: name})
		}
	}
	if len(e.blocked) == 0 {
		return
	}
	words := slices.Clone(p.Block.Words)
	if len(p.Block.Lists) > 0 {
		words = append(words, "the clients on a list") // its path or URL is nobody's business
	}
	e.group = blockHeading + strings.Join(words, ", ") + "\n" + notes.String() + names.String() + "Disallow: /\n"
}

// ID is the same for two Edits only if they add the same lines.
func (e *Edit) ID() string {
	if e == nil {
		return ""
	}
	return e.id
}

// Apply returns the published form of a file. Each of its lines keeps its number.
func (e *Edit) Apply(origin []byte) []byte {
	if e == nil || e.group+e.disallow == "" {
		return origin
	}
	lines := e.override(matcher.Parse(origin))
	// Crawlers stop reading at MaxSize, and our lines must come before that.
	room := matcher.MaxSize - len(e.everyGroup(lines)) - len(e.group) - len(closingLine+"\n\n")
	var out []byte
	for i, l := range lines {
		if len(out)+len(l.Text)+len("\n") > room {
			lines = lines[:i]
			break
		}
		out = append(append(out, l.Text...), '\n')
	}
	if records := matcher.Parse(out).Records(); len(records) > 0 && !records[len(records)-1].HasRule() {
		out = append(out, closingLine+"\n"...) // or our rules would become that record's too
	}
	if len(out) > 0 {
		out = append(out, '\n')
	}
	return append(out, e.everyGroup(lines)+e.group...)
}

// everyGroup returns a record that adds the disallow lines to * and to each name
// in the file, since a crawler merges the records for its name and reads no other.
func (e *Edit) everyGroup(lines []matcher.Line) string {
	if e.disallow == "" {
		return ""
	}
	var record strings.Builder
	record.WriteString(disallowHeading + "\nUser-agent: *\n")
	seen := map[string]bool{"*": true, "": true}
	for _, l := range lines {
		if name := strings.ToLower(l.Value); l.Key == matcher.UserAgent && !seen[name] && record.Len() < matcher.MaxSize/4 {
			seen[name] = true
			record.WriteString("User-agent: " + l.Value + "\n")
		}
	}
	record.WriteString(e.disallow)
	if e.group != "" {
		record.WriteString("\n")
	}
	return record.String()
}

// override returns the origin's lines, with those that speak only to blocked clients commented out.
func (e *Edit) override(origin *matcher.Rules) []matcher.Line {
	if origin.IsHTML() {
		return nil
	}
	lines := slices.Collect(origin.Lines())
	drop := func(l matcher.Line) {
		lines[l.Number-1].Key, lines[l.Number-1].Text = matcher.Comment, overridden+l.Text
	}
	open := false // the last record that stays has no rule to end it
	for _, rec := range origin.Records() {
		firstKept := math.MaxInt // the number of the first name that stays
		for _, l := range rec.Names {
			if slices.ContainsFunc(e.blocked, l.Names) {
				drop(l)
			} else {
				firstKept = min(firstKept, l.Number)
			}
		}
		for _, l := range rec.Lines {
			if l.Number < firstKept && isGroupExtension(l) {
				drop(l) // or it would join the record above
			}
		}
		if firstKept != math.MaxInt {
			open = !rec.HasRule()
			continue
		}
		for _, l := range rec.Lines {
			switch {
			case l.IsRule() && open:
				// The record above relied on this line to end it.
				lines[l.Number-1].Text, open = closingLine+" "+overridden+l.Text, false
			case l.IsRule() || l.Key == matcher.CrawlDelay:
				drop(l)
			}
		}
	}
	return lines
}

// isGroupExtension reports whether a line is one that a vendor has coined for a group, such as Content-Signal
// or Request-rate. Those that speak of the whole file give a URL, as License does, or are Yandex's two.
func isGroupExtension(l matcher.Line) bool {
	key, _, _ := strings.Cut(strings.ToLower(l.Text), ":")
	return l.Key == matcher.Unknown && l.Value != "" && !strings.Contains(l.Value, "://") &&
		!slices.Contains([]string{"license", "host", "clean-param"}, strings.TrimSpace(key))
}

// Undo returns the origin's own lines of a file that an Edit has made.
// Any other file is returned as it is.
func Undo(published []byte) []byte {
	var origin []byte
	for l := range matcher.Parse(published).Lines() {
		if l.Text == disallowHeading || strings.HasPrefix(l.Text, blockHeading) {
			return bytes.TrimSuffix(origin, []byte("\n")) // the blank line above the heading is ours
		}
		text := strings.TrimPrefix(l.Text, closingLine+" "+overridden)
		origin = append(append(origin, strings.TrimPrefix(text, overridden)...), '\n')
	}
	return published
}

// AddedBy returns the option that added a line to a published file: "block", "disallow" or "".
func AddedBy(published *matcher.Rules, line int) (option string) {
	for l := range published.Lines() {
		switch {
		case l.Number >= line:
			return option
		case l.Text == disallowHeading:
			option = "disallow"
		case strings.HasPrefix(l.Text, blockHeading):
			option = "block"
		}
	}
	return ""
}
