package crawler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// parseEntries reads the format that the top of catalog.txt describes.
func parseEntries(text string, trust trust) ([]*Entry, error) {
	var entries []*Entry
	section := Entry{trust: trust}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		var err error
		if fields := splitTrimmed(line, "|"); line[0] == '[' {
			section = Entry{Vendor: strings.Trim(fields[0], "[]"), trust: trust}
			err = section.setFacts(fields[1:])
		} else {
			entries, err = appendEntries(entries, section, fields)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return entries, nil
}

// appendEntries reads the clients of one line, on top of their section's facts.
func appendEntries(entries []*Entry, e Entry, fields []string) ([]*Entry, error) {
	if len(fields) < 2 {
		return nil, errors.New(`want "name | category"`)
	}
	category, err := ParseCategory(fields[1])
	if err != nil {
		return nil, err
	}
	e.Category = category
	if err := e.setFacts(fields[2:]); err != nil {
		return nil, err
	}
	for _, e.Name = range splitTrimmed(fields[0], ",") {
		complete, err := e.complete()
		if err != nil {
			return nil, err
		}
		entries = append(entries, complete)
	}
	return entries, nil
}

func (e *Entry) setFacts(facts []string) error {
	lists := map[string]*[]string{"match": &e.Match, "obeys": &e.Obeys, "dns": &e.DNS, "ranges": &e.Ranges}
	flags := map[string]*bool{
		"ignores-star": &e.IgnoresStar, "major": &e.Major, "ignores-delay": &e.IgnoresDelay, "delay-pages-only": &e.DelayPagesOnly,
		"on-device": &e.OnDevice, "no-forward-dns": &e.NoForwardDNS, "fetches-assets": &e.FetchesAssets, "distinct": &e.distinct,
	}
	for _, fact := range facts {
		var err error
		switch name, value, _ := strings.Cut(fact, " "); {
		case lists[name] != nil:
			*lists[name] = splitTrimmed(value, ",")
		case flags[name] != nil:
			*flags[name] = true
		case name == "dialect":
			e.Dialect, err = matcher.ParseDialect(value)
		case name == "also-acts-as":
			e.AlsoActsAs = value
		case name == "usage":
			e.Usage = value
		case name == "max-delay":
			e.MaxDelay, err = time.ParseDuration(value)
		case name == "signs":
			e.Signs.Agent, e.Signs.Directory, _ = strings.Cut(value, " ")
		default:
			others := []string{"dialect", "also-acts-as", "usage", "max-delay", "signs"}
			err = suggest.Unknown("fact", name, slices.Concat(slices.Sorted(maps.Keys(lists)), slices.Sorted(maps.Keys(flags)), others))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func splitTrimmed(text, separator string) []string {
	parts := strings.Split(text, separator)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}
