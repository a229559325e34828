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
	sorted  []*Entry // by name, in any letter case
	signers []*Entry // those that sign their requests
	index   *index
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
	shared := newLayer(byName)
	shared.index = newIndex(shared.sorted)
	return &Catalog{shared: shared}, nil
}

func newLayer(byName map[string]*Entry) layer {
	l := layer{sorted: slices.SortedFunc(maps.Values(byName), func(a, b *Entry) int { return compareFold(a.Name, b.Name) })}
	for _, e := range l.sorted {
		if e.Signs.Agent != "" {
			l.signers = append(l.signers, e)
		}
	}
	return l
}

func (l *layer) lookup(name string) *Entry {
	i, ok := slices.BinarySearchFunc(l.sorted, name, func(e *Entry, name string) int { return compareFold(e.Name, name) })
	if !ok {
		return nil
	}
	return l.sorted[i]
}

// Lookup returns the entry with the given name, in any letter case.
func (c *Catalog) Lookup(name string) (*Entry, bool) {
	e := cmp.Or(c.added.lookup(name), c.shared.lookup(name))
	return e, e != nil
}

// Entries returns every entry, ordered by name.
func (c *Catalog) Entries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		shared, added := c.shared.sorted, c.added.sorted
		for len(shared) > 0 || len(added) > 0 {
			var next *Entry
			if len(added) == 0 || len(shared) > 0 && compareFold(shared[0].Name, added[0].Name) < 0 {
				next, shared = shared[0], shared[1:]
			} else {
				next, added = added[0], added[1:]
				if len(shared) > 0 && equalFold(shared[0].Name, next.Name) {
					shared = shared[1:]
				}
			}
			if !yield(next) {
				return
			}
		}
	}
}

var emptyIndex = sync.OnceValue(func() *index { return newIndex(nil) })

// sharedIndex returns the index of the shared entries.
func (c *Catalog) sharedIndex() *index {
	if c.shared.index == nil {
		return emptyIndex()
	}
	return c.shared.index
}

// index returns the index of all the entries.
func (c *Catalog) index() *index {
	if c.added.index == nil {
		return c.sharedIndex()
	}
	return c.added.index
}
