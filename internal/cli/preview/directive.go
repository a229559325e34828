package preview

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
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
		if !listed && (isOurs || policy.Addresses(tag.name, agent)) {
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

// headerDirectives lets the server's own code merge the header.
func headerDirectives(values []string, ours []htmlfilter.Meta) []Directive {
	h := http.Header{response.RobotsTag: values}
	response.MergeRobotsTags(h, ours)
	before, after := readHeader(values), readHeader(h[response.RobotsTag])
	var found []Directive
	for _, tag := range after {
		found = append(found, Directive{"header", tag.name, contents(before, tag.name), contents(after, tag.name)})
	}
	slices.SortFunc(found, func(a, b Directive) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(found)
}

func readHeader(values []string) []metaTag {
	tags := make([]metaTag, len(values))
	for i, value := range values {
		tags[i].name, tags[i].content, _ = response.SplitRobotsTag(value)
	}
	return tags
}

func effective(directives []Directive, agent matcher.Agent) string {
	var all htmlfilter.Directives
	for _, d := range directives {
		if policy.Addresses(d.Name, agent) {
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
