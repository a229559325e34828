package crawler

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
	"github.com/caddyrobots/caddy-robots/matcher"
)

var factNames = []string{
	"match", "obeys", "ignores-star", "dialect", "also-acts-as", "usage", "major",
	"ignores-delay", "max-delay", "delay-pages-only", "dns", "ranges", "on-device", "no-forward-dns", "signs",
	"fetches-assets", "distinct",
}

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
	for _, fact := range facts {
		var err error
		switch name, value, _ := strings.Cut(fact, " "); name {
		case "match":
			e.Match = splitTrimmed(value, ",")
		case "obeys":
			e.Obeys = splitTrimmed(value, ",")
		case "ignores-star":
			e.IgnoresStar = true
		case "dialect":
			e.Dialect, err = matcher.ParseDialect(value)
		case "also-acts-as":
			e.AlsoActsAs = value
		case "usage":
			e.Usage = value
		case "major":
			e.Major = true
		case "ignores-delay":
			e.IgnoresDelay = true
		case "max-delay":
			e.MaxDelay, err = time.ParseDuration(value)
		case "delay-pages-only":
			e.DelayPagesOnly = true
		case "dns":
			e.DNS = splitTrimmed(value, ",")
		case "ranges":
			e.Ranges = splitTrimmed(value, ",")
		case "on-device":
			e.OnDevice = true
		case "no-forward-dns":
			e.NoForwardDNS = true
		case "signs":
			e.Signs.Agent, e.Signs.Directory, _ = strings.Cut(value, " ")
		case "fetches-assets":
			e.FetchesAssets = true
		case "distinct":
			e.distinct = true
		default:
			err = suggest.Unknown("fact", name, factNames)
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
