package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A Who is a set of clients. The zero Who is empty.
type Who struct {
	categories uint32   // bit n is crawler.Category(n)
	names      []string // as the catalogue spells them
}

// The sets that have a word of their own.
var (
	Crawlers = ofKinds(crawler.Crawler)
	Robots   = ofKinds(crawler.Crawler, crawler.Fetcher)
	Everyone = ofKinds(crawler.Crawler, crawler.Fetcher, crawler.Unknown, crawler.Person)

	fetchers = ofKinds(crawler.Fetcher)
)

func ofKinds(kinds ...crawler.Kind) (w Who) {
	for _, c := range crawler.Categories() {
		if slices.Contains(kinds, c.Kind()) {
			w.categories |= 1 << c
		}
	}
	return w
}

// ParseWho reads categories, catalogue names, "crawlers" and "fetchers",
// in any letter case.
func ParseWho(catalog *crawler.Catalog, words ...string) (Who, error) {
	var w Who
	for _, word := range words {
		category, err := crawler.ParseCategory(word)
		entry, known := catalog.Lookup(word)
		switch {
		case err == nil:
			w.categories |= 1 << category
		case known:
			w.names = append(w.names, entry.Name)
		case strings.EqualFold(word, "crawlers"):
			w.categories |= Crawlers.categories
		case strings.EqualFold(word, "fetchers"):
			w.categories |= fetchers.categories
		case isEveryone(word):
			return Who{}, errors.New(`"everyone" can only follow "for"`)
		default:
			return Who{}, unknownWho(catalog, word)
		}
	}
	return w, nil
}

func unknownWho(catalog *crawler.Catalog, word string) error {
	const what = "client or category"
	name, _, _ := strings.Cut(word, "/")
	if e, ok := catalog.Lookup(name); ok {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, word, e.Name)
	}
	return fmt.Errorf(`%w (to name a client that is not in the catalogue, add it with "client <name>")`, suggest.Unknown(what, word, whoWords(catalog)))
}

// ParseAudience is ParseWho for the words after "for", where "everyone" counts too.
func ParseAudience(catalog *crawler.Catalog, words ...string) (Who, error) {
	named := slices.DeleteFunc(slices.Clone(words), isEveryone)
	w, err := ParseWho(catalog, named...)
	if err != nil {
		valid := append(whoWords(catalog), "everyone")
		for _, word := range named {
			if near, _ := suggest.Nearest(word, valid); near == "everyone" {
				return Who{}, suggest.Unknown("client or category", word, []string{near})
			}
		}
	}
	if len(named) < len(words) {
		w = Everyone
	}
	return w, err
}

func isEveryone(word string) bool { return strings.EqualFold(word, "everyone") }

func whoWords(catalog *crawler.Catalog) []string {
	words := []string{"crawlers", "fetchers"}
	for _, c := range crawler.Categories()[crawler.Search:] {
		words = append(words, c.String())
	}
	words = append(words, crawler.CategoryUnknown.String(), crawler.CategoryPerson.String())
	for e := range catalog.Entries() {
		words = append(words, e.Name)
	}
	return words
}

// Has reports whether the client is in the set.
func (w Who) Has(c crawler.Client) bool {
	return w.categories&(1<<c.Category) != 0 || c.Entry != nil && slices.Contains(w.names, c.Entry.Name)
}
