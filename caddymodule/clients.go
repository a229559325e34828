package caddymodule

import (
	"errors"
	"fmt"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// catalogWith returns the built-in catalogue with the clients added or changed.
func catalogWith(clients []Client) (*crawler.Catalog, error) {
	if len(clients) == 0 {
		return crawler.Default(), nil
	}
	entries := make([]crawler.Entry, len(clients))
	seen := make(map[string]bool)
	for i, c := range clients {
		if seen[strings.ToLower(c.Name)] {
			return nil, inClient(c.Name, fmt.Errorf("%q is given twice; put its options in one block", c.Name))
		}
		seen[strings.ToLower(c.Name)] = true
		var err error
		if entries[i], err = c.entry(); err != nil {
			return nil, inClient(c.Name, err)
		}
	}
	catalog, err := crawler.Default().With(entries...)
	if wrong, ok := errors.AsType[*crawler.EntryError](err); ok {
		return nil, inClient(wrong.Name, inWord(wrong.Value, err))
	}
	return catalog, err
}

func inClient(name string, err error) error {
	return optionError{option: "client", name: name}.with(err)
}

func (c Client) entry() (crawler.Entry, error) {
	e := crawler.Entry{Name: c.Name, Category: crawler.Other}
	if builtIn, ok := crawler.Default().Lookup(c.Name); ok {
		e = *builtIn
	}
	if c.Signs != nil && c.Signs.Agent == "" {
		return e, errors.New(`"signs" needs the URL that the client sends as Signature-Agent`)
	}
	e.Match, e.Obeys = orElse(c.Match, e.Match), orElse(c.Obeys, e.Obeys)
	e.DNS, e.Ranges = orElse(c.DNS, e.DNS), orElse(c.Ranges, e.Ranges)
	if c.Signs != nil {
		e.Signs = crawler.Signer(*c.Signs)
	}
	var err error
	if c.Category != "" {
		if e.Category, err = crawler.ParseCategory(c.Category); err != nil {
			return e, inWord(c.Category, err)
		}
	}
	if c.Dialect != "" {
		e.Dialect, err = matcher.ParseDialect(c.Dialect)
	}
	return e, inWord(c.Dialect, err)
}

func orElse(given, builtIn []string) []string {
	if len(given) > 0 {
		return given
	}
	return builtIn
}
