package main

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
)

// A client is what the list says about one name.
type client struct {
	Function string // its purpose: one of a few headings, or a free sentence
}

// purposes gives a client the category of the first pattern that its purpose matches.
var purposes = []struct {
	pattern  *regexp.Regexp
	category crawler.Category
}{
	{regexp.MustCompile(`(?i)^AI (Assistants|Agents|Coding Agents)$|user prompts`), crawler.Assistant},
	{regexp.MustCompile(`(?i)\bsearch|^AI Data Providers$`), crawler.AISearch},
	{regexp.MustCompile(`(?i)^AI Data Scrapers?$|\btrain|\bLLMs?\b|machine learning`), crawler.AITraining},
}

var (
	// notNames are sent by too many other programs to stand for one client.
	notNames = []string{"code", "operator", "spider"}
	// everydayNames may also be in the header of a person's browser or editor.
	everydayNames = []string{"awario", "cursor", "devin", "lcc", "openai", "opencode", "trae", "yak"}

	version   = regexp.MustCompile(`[/ ]v?\d[\d.]*$`)
	plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*( [\w.-]+)*$`)
)

// aiLines returns a line of the catalogue for each name, sorted.
func aiLines(clients map[string]client) ([]string, error) {
	names := make(map[string]string) // in lower case and without a version, to the list's key
	for _, key := range slices.Sorted(maps.Keys(clients)) {
		if name := strings.ToLower(version.ReplaceAllString(key, "")); names[name] == "" && !slices.Contains(notNames, name) {
			names[name] = key
		}
	}
	if len(names) == 0 {
		return nil, errors.New("it lists no clients")
	}
	var lines []string
	for _, lower := range slices.Sorted(maps.Keys(names)) {
		name := version.ReplaceAllString(names[lower], "")
		if !plainName.MatchString(name) {
			return nil, fmt.Errorf("%q is not a plain name; add it to notNames", name)
		}
		if _, err := shapeOnly.With(crawler.Entry{Name: name}); err != nil {
			return nil, fmt.Errorf("%w; add it to notNames", err)
		}
		line := name
		// A client that is listed as "Foo Bot" often sends "FooBot".
		if joined := strings.ReplaceAll(name, " ", ""); names[strings.ToLower(joined)] == "" {
			line += ", " + joined
		}
		line += " | " + aiCategory(name, clients[names[lower]]).String()
		if !slices.Contains(everydayNames, lower) {
			line += " | distinct"
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// aiCategory settles an unclear purpose in the way that refuses less. A name
// that says robot is a crawler's anyway, but is not assumed to train. Any other
// is an assistant's, which the * group does not bind.
func aiCategory(name string, c client) crawler.Category {
	for _, p := range purposes {
		if p.pattern.MatchString(c.Function) {
			return p.category
		}
	}
	if shapeOnly.Identify(name).Kind() == crawler.Crawler {
		return crawler.AISearch
	}
	return crawler.Assistant
}
