package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A Who is a set of clients. The zero Who is empty.
type Who struct {
	categories uint32   // bit n is crawler.Category(n)
	names      []string // as the catalogue spells them
	strangers  []string // the names of clients that the catalogue lacks
}

// The sets that have a word of their own.
var (
	Crawlers = ofKinds(crawler.Crawler)
	Robots   = ofKinds(crawler.Crawler, crawler.Fetcher)
	Everyone = ofKinds(crawler.Crawler, crawler.Fetcher, crawler.Unknown, crawler.Person)
	AI       = Who{categories: 1<<crawler.AITraining | 1<<crawler.AISearch | 1<<crawler.Assistant}

	setsByWord = map[string]Who{"crawlers": Crawlers, "fetchers": ofKinds(crawler.Fetcher), "ai": AI}
)

func ofKinds(kinds ...crawler.Kind) (w Who) {
	for _, c := range crawler.Categories() {
		if slices.Contains(kinds, c.Kind()) {
			w.categories |= 1 << c
		}
	}
	return w
}

// A WordError says which of an option's words is wrong.
type WordError struct {
	Word string
	Err  error
}

func (e *WordError) Error() string { return e.Err.Error() }
func (e *WordError) Unwrap() error { return e.Err }

// ParseWho reads categories, catalogue names, "crawlers", "fetchers" and "ai",
// in any letter case.
func ParseWho(catalog *crawler.Catalog, words ...string) (Who, error) {
	return parseWho(catalog, words, func(_ *Who, word string) error { return unknownWho(catalog, word, whoWords(catalog)) })
}

// ParseAudience is ParseWho for the words after "for", where "everyone" counts too.
func ParseAudience(catalog *crawler.Catalog, words ...string) (Who, error) {
	return parseWho(catalog, words, func(w *Who, word string) error {
		if !strings.EqualFold(word, everyone) {
			return unknownWho(catalog, word, append(whoWords(catalog), everyone))
		}
		w.categories = Everyone.categories
		return nil
	})
}

// ParseSpared is ParseWho for the options that make an exception. They also take
// the name of a client that the catalogue lacks, as logs and reports print it,
// unless it looks like a slip for a known word.
func ParseSpared(catalog *crawler.Catalog, words ...string) (Who, error) {
	return parseWho(catalog, words, func(w *Who, word string) error {
		valid := whoWords(catalog)
		if near, ok := suggest.Slip(word, append(valid, everyone)); ok {
			return unknownWho(catalog, word, []string{near})
		}
		if !clientName.MatchString(word) || len(ClientsOfVendor(catalog, word)) > 1 {
			return unknownWho(catalog, word, valid)
		}
		// The word may be a spelling that the catalogue files under another name.
		if e := catalog.Identify(word + "/1.0").Entry; e != nil {
			w.names = append(w.names, e.Name)
		}
		w.strangers = append(w.strangers, word)
		return nil
	})
}

const everyone = "everyone"

// clientName matches what an uncatalogued client can be called.
var clientName = regexp.MustCompile(`^[\pL\pN][^/,;()\pC]{0,63}$`)

// parseWho reads the words that every option takes, and leaves the rest to other.
func parseWho(catalog *crawler.Catalog, words []string, other func(w *Who, word string) error) (Who, error) {
	var w Who
	for _, word := range words {
		category, err := crawler.ParseCategory(word)
		entry, known := catalog.Lookup(word)
		set, isSet := setsByWord[strings.ToLower(word)]
		switch {
		case err == nil:
			w.categories |= 1 << category
		case known:
			w.names = append(w.names, entry.Name)
		case isSet:
			w.categories |= set.categories
		default:
			if err := other(&w, word); err != nil {
				return Who{}, &WordError{word, err}
			}
		}
	}
	return w, nil
}

func unknownWho(catalog *crawler.Catalog, word string, valid []string) error {
	const what = "client or category"
	if strings.EqualFold(word, everyone) {
		return errors.New(`"everyone" can only follow "for"`)
	}
	name, rest, hasSlash := strings.Cut(word, "/")
	e, known := catalog.Lookup(name)
	switch vendors := ClientsOfVendor(catalog, word); {
	case word == "except" || word == "for" || word == "list":
		return fmt.Errorf("%q goes in a block, on a line of its own", word)
	case strings.Contains(word, "://"):
		return fmt.Errorf(`%q is a URL; a list of names to block goes in a block, after "list"`, word)
	case known:
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, word, e.Name)
	case len(vendors) > 0:
		return fmt.Errorf("%q is a vendor; name its clients, such as %s", word, strings.Join(vendors[:min(len(vendors), 8)], ", "))
	case hasSlash && rest != "" && unicode.IsDigit(rune(rest[0])):
		return fmt.Errorf("%q has a version; write only the name, %q", word, name)
	case hasSlash && name != "":
		return fmt.Errorf("%q is no client's name; a path starts with a slash, as in %q", word, "/"+word)
	}
	return fmt.Errorf(`%w (to name a client that is not in the catalogue, add it with "client <name>")`, suggest.Unknown(what, word, valid))
}

// ClientsOfVendor returns the catalogue's names for the clients of a vendor.
func ClientsOfVendor(catalog *crawler.Catalog, vendor string) (names []string) {
	for e := range catalog.Entries() {
		if e.Vendor != "" && strings.EqualFold(e.Vendor, vendor) {
			names = append(names, e.Name)
		}
	}
	return names
}

func whoWords(catalog *crawler.Catalog) []string {
	words := []string{"crawlers", "fetchers", "ai"}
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
func (w Who) Has(c crawler.Client) bool { return w.categories&(1<<c.Category) != 0 || w.hasByName(c) }

func (w Who) hasByName(c crawler.Client) bool {
	if c.Entry != nil {
		return slices.Contains(w.names, c.Entry.Name)
	}
	return slices.ContainsFunc(w.strangers, func(name string) bool { return strings.EqualFold(name, c.Name) })
}
