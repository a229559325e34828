package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
)

// A record is one client in the package's list.
type record struct {
	Pattern   string
	Instances []string // sample headers
	Tags      []string
}

// tagCategories gives a record the category of the first of these tags that it
// has. An AI crawler is only "other": the tag does not say whether it trains,
// and `block ai-training` publishes that category's names.
var tagCategories = []struct {
	tag      string
	category crawler.Category
}{
	{"feed-reader", crawler.Feed},
	{"social-preview", crawler.Preview},
	{"monitoring", crawler.Monitor},
	{"advertising", crawler.Ads},
	{"scanner", crawler.Service},
	{"search-engine", crawler.Search},
	{"ai-crawler", crawler.Other},
	{"archiver", crawler.Archive},
	{"academic", crawler.Other},
	{"seo", crawler.SEO},
}

var (
	address    = regexp.MustCompile(`(?i)(https?:|www\.)[^\s;)]*|[^\s;(]+@[^\s;)]+`)
	wordsOnly  = regexp.MustCompile(`^[A-Za-z0-9][\w.!'-]*( [\w.!'-]+)*$`)
	wordStart  = regexp.MustCompile(`[\w.!'-]*$`)
	wordEnd    = regexp.MustCompile(`^[\w.!'-]*`)
	versionEnd = regexp.MustCompile(`([-_ ]v?\d[\w.-]*|[-_.]+)$`)
	hookWord   = regexp.MustCompile(`(?i)webhook|-hook|callout|validator|verification`)
)

// shapeOnly judges by the rules alone, whatever was imported before.
var shapeOnly crawler.Catalog

// catalogLines returns a "name | category" line for each name, sorted.
func catalogLines(records []record) ([]string, error) {
	lines := make(map[string]string)
	for _, r := range records {
		pattern, err := regexp.Compile(r.Pattern)
		if err != nil {
			return nil, err
		}
		for _, header := range r.Instances {
			name := nameIn(header, pattern)
			category, ok := categoryOf(r.Tags, header)
			if key := strings.ToLower(name); ok && usable(name) && lines[key] == "" {
				lines[key] = fmt.Sprintf("%s | %s", name, category)
			}
		}
	}
	var sorted []string
	for _, key := range slices.Sorted(maps.Keys(lines)) {
		sorted = append(sorted, lines[key])
	}
	return sorted, nil
}

// nameIn returns the whole words that the pattern touches in a header, outside
// its addresses. The patterns themselves match parts of people's headers.
func nameIn(header string, pattern *regexp.Regexp) string {
	header = address.ReplaceAllString(header, ";")
	span := pattern.FindStringIndex(header)
	if span == nil {
		return ""
	}
	match := header[span[0]:span[1]]
	start := span[0] + len(match) - len(strings.TrimLeft(match, " ;("))
	match, _, _ = strings.Cut(header[start:span[1]], "/")
	end := start + len(strings.TrimRight(match, " ;()-"))
	name := wordStart.FindString(header[:start]) + header[start:end] + wordEnd.FindString(header[end:])
	return versionEnd.ReplaceAllString(name, "")
}

func usable(name string) bool {
	if len(name) < 3 || !wordsOnly.MatchString(name) {
		return false
	}
	// A robot without a name is a bare word such as "Spider".
	if c := shapeOnly.Identify(name); c.Kind() == crawler.Crawler && c.Name == "" {
		return false
	}
	_, err := shapeOnly.With(crawler.Entry{Name: name})
	return err == nil
}

// categoryOf reports false for libraries and automated browsers, whose names
// people's apps send too.
func categoryOf(tags []string, header string) (crawler.Category, bool) {
	for _, t := range tagCategories {
		if !slices.Contains(tags, t.tag) {
			continue
		}
		// The "seo" tag is also given to many callbacks.
		if t.category.Kind() == crawler.Crawler && hookWord.MatchString(header) {
			return crawler.Service, true
		}
		return t.category, true
	}
	return 0, false
}
