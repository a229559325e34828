package crawler

import (
	"cmp"
	_ "embed"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:generate go run ./internal/generate importnames 1.60.0 imported.txt
//go:generate go run ./internal/generate importai $ROBOTS_CORPUS/ai-robots ai.txt

var (
	//go:embed catalog.txt
	curatedText string
	//go:embed reviewed.txt
	reviewedText string
	//go:embed ai.txt
	aiText string
	//go:embed imported.txt
	importedText string
)

// A dataFile is one source of built-in entries.
type dataFile struct {
	name, text string
	trust      trust
}

// dataFiles are in order of precedence.
var dataFiles = []dataFile{
	{"catalog.txt", curatedText, curated},
	{"reviewed.txt", reviewedText, listed},
	{"ai.txt", aiText, listed},
	{"imported.txt", importedText, listed},
}

// A Catalog is an immutable set of known clients, safe for concurrent use.
// The zero Catalog knows none, and identifies by a header's shape alone.
type Catalog struct {
	// A server may hold a catalogue for each of a thousand sites. They all
	// share the built-in entries, and each keeps only what With has added.
	shared layer
	added  layer // hides the shared entries of the same names
}

// A layer is a set of entries, with an index of their matches.
type layer struct {
	sorted []*Entry // by name, in any letter case
	index  *index   // nil if there are none
}

// Default returns the built-in catalogue.
func Default() *Catalog { return builtIn() }

var builtIn = sync.OnceValue(func() *Catalog {
	c, err := load(dataFiles...)
	if err != nil {
		panic(err) // the files are part of the build, and every test reads them
	}
	return c
})

// load builds a catalogue from data files. An entry hides those of later files
// that have its name or one of its matches. A curated one also hides those
// whose first word that is.
func load(files ...dataFile) (*Catalog, error) {
	byName := make(map[string]*Entry)
	taken := make(map[string]*Entry) // by name and by match, in the earlier files
	for _, file := range files {
		entries, err := parseEntries(file.text, file.trust)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
		entries = slices.DeleteFunc(entries, func(e *Entry) bool {
			name := strings.ToLower(e.Name)
			first, _, _ := strings.Cut(name, " ")
			return taken[name] != nil || taken[first] != nil && taken[first].trust == curated
		})
		for _, e := range entries {
			name := strings.ToLower(e.Name)
			if byName[name] != nil {
				return nil, fmt.Errorf("%s: client %q is there twice", file.name, e.Name)
			}
			byName[name], taken[name] = e, e
			for _, match := range e.Match {
				taken[strings.ToLower(strings.Trim(match, "^/"))] = e
			}
		}
	}
	sorted := slices.SortedFunc(maps.Values(byName), compareNames)
	return &Catalog{shared: layer{sorted, newIndex(sorted)}}, nil
}

func compareNames(a, b *Entry) int { return compareFold(a.Name, b.Name) }

func (l *layer) lookup(name string) *Entry {
	i, ok := slices.BinarySearchFunc(l.sorted, name, func(e *Entry, name string) int { return compareFold(e.Name, name) })
	if !ok {
		return nil
	}
	return l.sorted[i]
}

func (c *Catalog) lookup(name string) *Entry {
	return cmp.Or(c.added.lookup(name), c.shared.lookup(name))
}

// Lookup returns the entry with the given name, in any letter case.
func (c *Catalog) Lookup(name string) (*Entry, bool) {
	e := c.lookup(name)
	return e, e != nil
}

// Entries returns every entry, ordered by name.
func (c *Catalog) Entries() iter.Seq[*Entry] {
	if len(c.added.sorted) == 0 {
		return slices.Values(c.shared.sorted)
	}
	// Of two entries with one name, the added one comes first and is kept.
	all := slices.Concat(c.added.sorted, c.shared.sorted)
	slices.SortStableFunc(all, compareNames)
	return slices.Values(slices.CompactFunc(all, func(a, b *Entry) bool { return equalFold(a.Name, b.Name) }))
}
