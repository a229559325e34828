package crawler

import (
	_ "embed"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:generate go run ./internal/importnames -version 1.60.0 -o imported.txt

var (
	//go:embed catalog.txt
	curatedFile string
	//go:embed imported.txt
	importedFile string
)

// A Catalog is an immutable set of known clients, safe for concurrent use.
// The zero Catalog knows none, and identifies by a header's shape alone.
type Catalog struct {
	sorted []*Entry // by name, in any letter case
	index  *index
}

// Default returns the built-in catalogue.
func Default() *Catalog { return builtIn() }

var builtIn = sync.OnceValue(func() *Catalog {
	c, err := load(curatedFile, importedFile)
	if err != nil {
		panic(err) // the files are part of the build, and every test reads them
	}
	return c
})

// load builds a catalogue from the two data files. A curated entry hides the
// imported ones that are, or start with, its name or one of its tokens.
func load(curatedText, importedText string) (*Catalog, error) {
	own, err := parseEntries(curatedText, curated)
	if err != nil {
		return nil, fmt.Errorf("catalog.txt: %w", err)
	}
	others, err := parseEntries(importedText, imported)
	if err != nil {
		return nil, fmt.Errorf("imported.txt: %w", err)
	}
	byName := make(map[string]*Entry, len(own)+len(others))
	taken := make(map[string]bool)
	for _, e := range own {
		name := strings.ToLower(e.Name)
		if byName[name] != nil {
			return nil, fmt.Errorf("catalog.txt: client %q is there twice", e.Name)
		}
		byName[name], taken[name] = e, true
		for _, match := range e.Match {
			taken[strings.ToLower(strings.Trim(match, "^/"))] = true
		}
	}
	for _, e := range others {
		name := strings.ToLower(e.Name)
		if first, _, _ := strings.Cut(name, " "); !taken[name] && !taken[first] {
			byName[name] = e
		}
	}
	return newCatalog(byName), nil
}

func newCatalog(byName map[string]*Entry) *Catalog {
	sorted := slices.SortedFunc(maps.Values(byName), func(a, b *Entry) int { return compareFold(a.Name, b.Name) })
	return &Catalog{sorted: sorted, index: newIndex(sorted)}
}

// With returns a catalogue that also has the given entries. Each wholly
// replaces the one of the same name, in any letter case.
//
// A new Match wins over every built-in rule, even in a header that is otherwise
// a browser's. It is an error if it can never match, or would match browsers.
func (c *Catalog) With(entries ...Entry) (*Catalog, error) {
	byName := make(map[string]*Entry, len(c.sorted)+len(entries))
	for _, e := range c.sorted {
		byName[strings.ToLower(e.Name)] = e
	}
	owners := make(map[string]string) // match to name
	for _, entry := range entries {
		e, err := entry.complete()
		if err != nil {
			return nil, err
		}
		name := strings.ToLower(e.Name)
		e.trust = operator
		// Changing a built-in client's other facts leaves people as safe as they were.
		if old := byName[name]; old != nil && slices.Equal(old.Match, e.Match) {
			e.trust = old.trust
		}
		for _, match := range e.Match {
			key := strings.ToLower(match)
			if owner, ok := owners[key]; ok && !strings.EqualFold(owner, name) {
				return nil, fmt.Errorf("client %q: match %q can never match: client %q has it too", e.Name, match, owner)
			}
			owners[key] = e.Name
		}
		byName[name] = e
	}
	next := newCatalog(byName)
	for _, e := range entries {
		if _, ok := next.Lookup(e.AlsoActsAs); !ok && e.AlsoActsAs != "" {
			return nil, fmt.Errorf("client %q: it also acts as %q, which is not in the catalogue", e.Name, e.AlsoActsAs)
		}
	}
	return next, nil
}

// Lookup returns the entry with the given name, in any letter case.
func (c *Catalog) Lookup(name string) (*Entry, bool) {
	i, ok := slices.BinarySearchFunc(c.sorted, name, func(e *Entry, name string) int { return compareFold(e.Name, name) })
	if !ok {
		return nil, false
	}
	return c.sorted[i], true
}

// Entries returns every entry, ordered by name.
func (c *Catalog) Entries() iter.Seq[*Entry] { return slices.Values(c.sorted) }
