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
	name    string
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

// commonWords is the index of a catalogue that has no entries.
var commonWords = newIndex(nil)

// newIndex returns an index of the common words and the entries.
func newIndex(entries []*Entry) *index {
	x := makeIndex(len(vocabulary), entries)
	// Common words go in first, and so are found at the first probe.
	for name, role := range vocabulary {
		x.ownTerm(name).role = role
	}
	x.add(entries)
	return x
}

// overlay returns an index that has the added entries and lacks the hidden
// ones. It holds copies of the terms that they change, and leaves the rest to x.
func (x *index) overlay(added, hidden []*Entry) *index {
	over := makeIndex(0, slices.Concat(added, hidden))
	over.under = x
	for _, e := range hidden {
		for _, match := range e.Match {
			t := over.ownTerm(strings.TrimPrefix(match, "^"))
			t.phrases = slices.DeleteFunc(t.phrases, func(p phrase) bool { return p.entry == e })
		}
	}
	over.add(added)
	return over
}

// makeIndex returns an empty index with room for n words and the entries' matches.
func makeIndex(n int, entries []*Entry) *index {
	for _, e := range entries {
		n += len(e.Match)
	}
	width := max(1, bits.Len(uint(4*n)))
	return &index{slots: make([]*term, 1<<width), shift: uint8(64 - width)}
}

func (x *index) add(entries []*Entry) {
	for _, e := range entries {
		for _, match := range e.Match {
			text, leading := strings.CutPrefix(match, "^")
			t := x.ownTerm(text)
			t.phrases = append(t.phrases, phrase{text, leading, declares(text), e})
			slices.SortStableFunc(t.phrases, strongerFirst)
		}
	}
}

func strongerFirst(a, b phrase) int {
	return cmp.Or(cmp.Compare(b.entry.trust, a.entry.trust), cmp.Compare(len(b.text), len(a.text)),
		compareFold(a.entry.Name, b.entry.Name))
}

// ownTerm returns the term in x's own slots for the name that text starts with.
// A term that it has to add starts as a copy of the one under x.
func (x *index) ownTerm(text string) *term {
	first := tokenAt(text, 0)
	name := text[:first.nameEnd]
	i := x.home(first.key)
	for ; x.slots[i] != nil; i = x.after(i) {
		if t := x.slots[i]; t.key == first.key && t.is(name) {
			return t
		}
	}
	t := &term{name: name, key: first.key}
	if under := x.under.find(name, first.key); under != nil {
		t.role, t.phrases = under.role, slices.Clone(under.phrases)
	}
	x.slots[i] = t
	return t
}

func (x *index) home(k key) int  { return int(k * 0x9E3779B97F4A7C15 >> (x.shift & 63)) }
func (x *index) after(i int) int { return (i + 1) & (len(x.slots) - 1) }

// find returns the term for a name with the given key, or nil.
func (x *index) find(name string, k key) *term {
	for ; x != nil; x = x.under {
		for i := x.home(k); x.slots[i] != nil; i = x.after(i) {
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
