package crawler

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// A key is a hash of a name that ignores letter case. The scanner builds it
// while it looks for the name's end, which a Go map could not make use of.
// A name of up to keyBytes is held whole, and needs no second comparison.
type key uint64

const keyBytes = 8

func (k key) add(b byte) key { return key(bits.RotateLeft64(uint64(k), 8)) ^ key(b|0x20) }

// An index finds what a name means. It is an open-addressed hash table that
// is at most a quarter full, so that most unknown names cost one probe.
type index struct {
	slots []*term
	shift uint8
	under *index // knows the names that this one does not; may be nil
}

// A term is a name that means something.
type term struct {
	name    string // in lower case
	key     key
	role    role
	phrases []phrase // those that start with the name, the strongest first
}

// A phrase is one Match of an entry.
type phrase struct {
	text    string
	leading bool // only at the start of the header
	robotic bool // says "robot" by itself
	entry   *Entry
}

func newIndex(entries []*Entry) *index {
	terms := make(map[string]*term, len(vocabulary)+len(entries))
	for name, role := range vocabulary {
		terms[name] = &term{name: name, role: role}
	}
	addPhrases(terms, entries)
	return newTable(terms)
}

// overlay returns an index that has the added entries and lacks the hidden
// ones. It holds copies of the terms that they change, and leaves the rest to x.
func (x *index) overlay(added, hidden []*Entry) *index {
	terms := make(map[string]*term, len(added))
	for _, e := range slices.Concat(added, hidden) {
		for _, match := range e.Match {
			name := termName(match)
			if t := x.lookup(name); t != nil && terms[name] == nil {
				kept := slices.DeleteFunc(slices.Clone(t.phrases), func(p phrase) bool { return slices.Contains(hidden, p.entry) })
				terms[name] = &term{name: name, role: t.role, phrases: kept}
			}
		}
	}
	addPhrases(terms, added)
	over := newTable(terms)
	over.under = x
	return over
}

func addPhrases(terms map[string]*term, entries []*Entry) {
	for _, e := range entries {
		for _, match := range e.Match {
			name := termName(match)
			if terms[name] == nil {
				terms[name] = &term{name: name}
			}
			text, leading := strings.CutPrefix(match, "^")
			terms[name].phrases = append(terms[name].phrases, phrase{text, leading, declares(text), e})
		}
	}
}

// termName returns the name of the term that a Match is filed under.
func termName(match string) string {
	text := strings.TrimPrefix(match, "^")
	return strings.Map(lowerASCII, text[:tokenAt(text, 0).nameEnd])
}

func newTable(terms map[string]*term) *index {
	width := max(1, bits.Len(uint(4*len(terms))))
	x := &index{slots: make([]*term, 1<<width), shift: uint8(64 - width)}
	// Common words go in first, and so are found at the first probe.
	for _, common := range []bool{true, false} {
		for _, t := range terms {
			if common == (t.role != 0) {
				x.insert(t)
			}
		}
	}
	return x
}

func lowerASCII(r rune) rune {
	if r < 0x80 {
		return rune(lower(byte(r)))
	}
	return r
}

func (x *index) insert(t *term) {
	slices.SortStableFunc(t.phrases, func(a, b phrase) int {
		return cmp.Or(cmp.Compare(b.entry.trust, a.entry.trust), cmp.Compare(len(b.text), len(a.text)),
			compareFold(a.entry.Name, b.entry.Name))
	})
	t.key = tokenAt(t.name, 0).key
	i := x.home(t.key)
	for x.slots[i] != nil {
		i = (i + 1) & (len(x.slots) - 1)
	}
	x.slots[i] = t
}

func (x *index) home(k key) int { return int(k * 0x9E3779B97F4A7C15 >> (x.shift & 63)) }

// find returns the term for a name with the given key, or nil.
func (x *index) find(name string, k key) *term {
	for ; x != nil; x = x.under {
		for i := x.home(k); x.slots[i] != nil; i = (i + 1) & (len(x.slots) - 1) {
			if t := x.slots[i]; t.key == k && t.is(name) {
				return t
			}
		}
	}
	return nil
}

// lookup is find for a caller that has no key.
func (x *index) lookup(name string) *term { return x.find(name, tokenAt(name, 0).key) }

// is reports whether a name that has the term's key is the term.
func (t *term) is(name string) bool {
	if len(name) != len(t.name) {
		return false
	}
	// With equal keys, the last bytes are equal if the others are.
	for i := range len(name) - keyBytes {
		if name[i]|0x20 != t.name[i]|0x20 {
			return false
		}
	}
	return true
}

// phraseAt returns the strongest of the term's phrases that text starts with, or nil.
func (t *term) phraseAt(text string, leading bool) *phrase {
	for i := range t.phrases {
		if p := &t.phrases[i]; (leading || !p.leading) && startsWithPhrase(text, p.text) {
			return p
		}
	}
	return nil
}

// family returns the longest phrase that name extends, or nil, and what name
// adds to it: "Next" in "Slackbot-Next", and "1.7" in "Nutch-1.7" or "Nutch1.7".
func (x *index) family(name string, leading bool) (longest *phrase, addition string) {
	var k key
	for i := range len(name) {
		b := name[i]
		parted := b == '-' || b == '_' || b == '.' && i == len(name)-1
		if parted || i > 0 && isDigit(b) && isLetter(name[i-1]) {
			var p *phrase
			if t := x.find(name[:i], k); t != nil {
				p = t.phraseAt(name[:i], leading)
			}
			if p != nil && parted {
				longest, addition = p, name[i+1:]
			} else if p != nil && p.robotic {
				longest, addition = p, name[i:]
			}
		}
		k = k.add(b)
	}
	return longest, addition
}

// isDistinct reports whether the phrase is known to be no everyday word.
func (p *phrase) isDistinct() bool {
	e := p.entry
	return e.distinct || e.trust == curated && (e.Category == AITraining || e.Category == AISearch || e.Category == Assistant)
}

// hasVariants reports whether a longer name that starts with the phrase is its
// client's too. A name that starts with an everyday word or a tool's name is not.
func (p *phrase) hasVariants() bool {
	e := p.entry
	return p.robotic || p.isDistinct() || e.trust != listed && e.Category.Kind() == Fetcher && e.Category != Tool
}
