package htmlfilter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// Directives are what a robots meta tag or an X-Robots-Tag header says, with no
// contradictions left. They are immutable, and the zero value says nothing.
type Directives struct {
	words  wordSet
	limits [numLimits]limit
}

// A wordSet holds the directives that take no value. Bit n is wordNames[n].
type wordSet uint32

const (
	wordAll wordSet = 1 << iota
	wordIndex
	wordArchive
	wordFollow
	wordIndexIfEmbedded
	wordNone
	wordNoIndex
	wordNoFollow
	wordNoArchive

	permissions = wordNone - 1 // the words before wordNone
)

var wordNames = []string{
	"all", "index", "archive", "follow", "indexifembedded",
	"none", "noindex", "nofollow", "noarchive",
	"nocache", "nosnippet", "noimageindex", "notranslate", "nopagereadaloud",
	"nositelinkssearchbox", "noodp", "noydir", "noyaca", "noai", "noimageai",
}

// lookupWord returns the set of the one named word, or the empty set.
func lookupWord(name string) wordSet {
	for n, word := range wordNames {
		if equalFold(name, word) {
			return 1 << n
		}
	}
	return 0
}

// overruled returns the weaker words that s contradicts.
func (s wordSet) overruled() (weaker wordSet) {
	if s&(wordNone|wordNoIndex) != 0 {
		weaker |= wordIndex
	}
	if s&(wordNone|wordNoFollow) != 0 {
		weaker |= wordFollow
	}
	if s&wordNoArchive != 0 {
		weaker |= wordArchive
	}
	if s&^permissions != 0 {
		weaker |= wordAll
	}
	return weaker
}

// implied returns s with the words that say nothing more than it does.
func (s wordSet) implied() wordSet {
	const both = wordNoIndex | wordNoFollow
	if s&wordNone != 0 || s&both == both {
		return s | wordNone | both
	}
	return s
}

// ParseDirectives reads an operator's directives: in any case, separated by
// commas or spaces, with values as in "max-snippet:50" or
// "unavailable_after: 25 Jun 2030 15:00:00 GMT". Where two disagree, the
// stricter wins. An unknown word or a bad value is an error.
func ParseDirectives(words ...string) (Directives, error) {
	var d Directives
	for e := range entries(strings.Join(words, " ")) {
		if e.says == (Directives{}) {
			return Directives{}, e.problem()
		}
		d = d.Merge(e.says)
	}
	return d, nil
}

// problem says why an entry is not a directive.
func (e entry) problem() error {
	if kind, ok := lookupLimit(e.name); ok {
		return fmt.Errorf("%s needs %s, not %q", limitKinds[kind].name, limitKinds[kind].needs, e.value)
	}
	if lookupWord(e.name) != 0 {
		return fmt.Errorf("%s takes no value", e.name)
	}
	valid := slices.Clone(wordNames)
	for _, kind := range limitKinds {
		valid = append(valid, kind.name)
	}
	return suggest.Unknown("robots directive", e.name, valid)
}

// Merge returns the directives of both d and o. Where they disagree, the
// stricter wins.
func (d Directives) Merge(o Directives) Directives {
	d.words |= o.words
	d.words &^= d.words.overruled()
	if d.words&wordNone != 0 {
		d.words &^= wordNoIndex | wordNoFollow
	}
	for kind, l := range o.limits {
		if l.stricterThan(d.limits[kind]) {
			d.limits[kind] = l
		}
	}
	return d
}

// NoIndex reports whether d has noindex or none.
func (d Directives) NoIndex() bool { return d.words&(wordNone|wordNoIndex) != 0 }

// restricts reports whether d forbids or limits anything.
func (d Directives) restricts() bool {
	d.words &^= permissions
	return d != Directives{}
}

// String returns the directives in a fixed order, as in "noindex, nofollow".
// The result needs no escaping in an attribute or an HTTP header.
func (d Directives) String() string {
	var list []string
	// By custom, the word on indexing comes first and the one on links second.
	const indexing, links = wordAll | wordNone | wordIndex | wordNoIndex, wordFollow | wordNoFollow
	for _, group := range [...]wordSet{indexing, links, ^(indexing | links)} {
		for n, name := range wordNames {
			if d.words&group&(1<<n) != 0 {
				list = append(list, name)
			}
		}
	}
	for _, l := range d.limits {
		if l.text != "" {
			list = append(list, l.text)
		}
	}
	return strings.Join(list, ", ")
}
