package crawler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An EntryError says why [Catalog.With] rejected an entry.
type EntryError struct {
	Name  string // the entry's
	Value string // the text in Match, Obeys, DNS, Ranges or Signs that is at fault, if any
	Err   error
}

func (e *EntryError) Error() string { return fmt.Sprintf("client %q: %v", e.Name, e.Err) }

// Unwrap returns the cause.
func (e *EntryError) Unwrap() error { return e.Err }

// With returns a catalogue that also has the given entries. Each wholly
// replaces the one of the same name, in any letter case. The new catalogue
// shares the built-in entries, so it costs only as much as those that are added.
//
// A new Match wins over every built-in rule, even in a header that is otherwise
// a browser's. It is an error if it can never match, or would match browsers.
// Every error is an [*EntryError].
func (c *Catalog) With(entries ...Entry) (*Catalog, error) {
	byName := make(map[string]*Entry, len(c.added.sorted)+len(entries))
	for _, e := range c.added.sorted {
		byName[strings.ToLower(e.Name)] = e
	}
	owners := make(map[string]string) // match to name
	for _, entry := range entries {
		e, err := entry.complete()
		if err != nil {
			return nil, err
		}
		name := strings.ToLower(e.Name)
		old := cmp.Or(byName[name], c.shared.lookup(name))
		e.trust = owner
		// Changing a built-in client's other facts leaves people as safe as they were.
		if old != nil && slices.Equal(old.Match, e.Match) {
			e.trust, e.distinct = old.trust, old.distinct
		}
		for _, match := range e.Match {
			key := strings.ToLower(match)
			if other, ok := owners[key]; ok && !strings.EqualFold(other, name) {
				return nil, &EntryError{e.Name, match, fmt.Errorf("match %q can never match: client %q has it too", match, other)}
			}
			owners[key] = e.Name
		}
		byName[name] = e
	}

	next := &Catalog{shared: c.shared, added: layer{sorted: slices.SortedFunc(maps.Values(byName), compareNames)}}
	var hidden []*Entry
	for _, e := range next.added.sorted {
		if old := c.shared.lookup(e.Name); old != nil {
			hidden = append(hidden, old)
		}
	}
	if len(byName) > 0 {
		next.added.index = cmp.Or(c.shared.index, commonWords).overlay(next.added.sorted, hidden)
	}
	for _, e := range entries {
		if e.AlsoActsAs != "" && next.lookup(e.AlsoActsAs) == nil {
			return nil, &EntryError{e.Name, "", fmt.Errorf("it also acts as %q, which is not in the catalogue", e.AlsoActsAs)}
		}
	}
	if err := next.checkSigners(); err != nil {
		return nil, err
	}
	return next, nil
}

// checkSigners makes sure that a signature names one client only.
func (c *Catalog) checkSigners() error {
	owners := make(map[string]string) // agent to name
	for _, entries := range [][]*Entry{c.shared.sorted, c.added.sorted} {
		for _, e := range entries {
			if e.Signs.Agent == "" || c.lookup(e.Name) != e {
				continue
			}
			agent := strings.ToLower(strings.TrimSuffix(e.Signs.Agent, "/"))
			if other, ok := owners[agent]; ok {
				return &EntryError{e.Name, e.Signs.Agent, fmt.Errorf("client %q signs as %q too; to change that client, use its name", other, e.Signs.Agent)}
			}
			owners[agent] = e.Name
		}
	}
	return nil
}
