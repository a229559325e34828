package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Directive is what the meta tags, or the X-Robots-Tag headers, say under one name.
type Directive struct {
	Via    string `json:"via"`    // "tag" or "header"
	Name   string `json:"name"`   // "robots" addresses every crawler
	Origin string `json:"origin"` // what the origin wrote
	Sent   string `json:"sent"`   // what the client gets
}

// tagDirectives reads the rewritten page, so it shows what the filter really did.
func tagDirectives(before, after []metaTag, ours []htmlfilter.Meta, agent matcher.Agent) []Directive {
	found := []Directive{}
	for _, tag := range after {
		isOurs := slices.ContainsFunc(ours, func(m htmlfilter.Meta) bool { return m.Name == tag.name })
		listed := slices.ContainsFunc(found, func(d Directive) bool { return d.Name == tag.name })
		if !listed && (isOurs || addresses(tag.name, agent)) {
			found = append(found, Directive{"tag", tag.name, contents(before, tag.name), contents(after, tag.name)})
		}
	}
	return found
}

func contents(tags []metaTag, name string) string {
	var list []string
	for _, tag := range tags {
		if tag.name == name && tag.content != "" && !slices.Contains(list, tag.content) {
			list = append(list, tag.content)
		}
	}
	return strings.Join(list, ", ")
}

func headerDirectives(values []string, ours []htmlfilter.Meta) []Directive {
	var own []metaTag
	var names []string
	for _, value := range values {
		tag := readHeader(value)
		own, names = append(own, tag), append(names, tag.name)
	}
	for _, m := range ours {
		names = append(names, m.Name)
	}
	slices.Sort(names)
	var found []Directive
	for _, name := range slices.Compact(names) {
		origin := contents(own, name)
		d := Directive{"header", name, origin, origin}
		if i := slices.IndexFunc(ours, func(m htmlfilter.Meta) bool { return m.Name == name }); i >= 0 {
			if ours[i].Replace {
				d.Sent = ""
			}
			d.Sent = ours[i].Directives.MergeInto(d.Sent)
		}
		found = append(found, d)
	}
	return found
}

// readHeader tells "googlebot: noindex" from "max-snippet: 50".
func readHeader(value string) metaTag {
	name, rest, ok := strings.Cut(strings.ToLower(value), ":")
	name = strings.TrimSpace(name)
	if !ok || strings.ContainsAny(name, ", ") || strings.HasPrefix(name, "max-") || name == "unavailable_after" {
		return metaTag{policy.DefaultMetaName, value}
	}
	return metaTag{name, strings.TrimSpace(rest)}
}

// addresses reports whether a meta name speaks to the agent.
func addresses(name string, agent matcher.Agent) bool {
	is := func(own string) bool { return own != "" && strings.EqualFold(own, name) }
	return name == policy.DefaultMetaName || is(agent.Name) || slices.ContainsFunc(agent.Fallbacks, is)
}

func effective(directives []Directive, agent matcher.Agent) string {
	var all htmlfilter.Directives
	for _, d := range directives {
		if addresses(d.Name, agent) {
			all = all.Merge(parseLeniently(d.Sent, ",; "))
		}
	}
	return cmp.Or(all.String(), "index, follow")
}

// parseLeniently skips unknown words, as crawlers do, by trying ever smaller parts.
func parseLeniently(list, separators string) htmlfilter.Directives {
	all, err := htmlfilter.ParseDirectives(list)
	if err == nil || separators == "" {
		return all
	}
	for part := range strings.SplitSeq(list, separators[:1]) {
		all = all.Merge(parseLeniently(part, separators[1:]))
	}
	return all
}
