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

	preambles []preamble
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
	for _, e := range entries {
		for _, match := range e.Match {
			text, leading := strings.CutPrefix(match, "^")
			name := strings.Map(lowerASCII, text[:tokenAt(text, 0).nameEnd])
			if terms[name] == nil {
				terms[name] = &term{name: name}
			}
			terms[name].phrases = append(terms[name].phrases, phrase{text, leading, declares(text), e})
		}
	}

	width := bits.Len(uint(4 * len(terms)))
	x := &index{slots: make([]*term, 1<<width), shift: uint8(64 - width)}
	// Common words go in first, and so are found at the first probe.
	for _, common := range []bool{true, false} {
		for _, t := range terms {
			if common == (t.role != 0) {
				x.insert(t)
			}
		}
	}
	x.preambles = readPreambles(x)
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
		return cmp.Or(cmp.Compare(b.entry.trust, a.entry.trust), cmp.Compare(len(b.text), len(a.text)))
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
	for i := x.home(k); ; i = (i + 1) & (len(x.slots) - 1) {
		if t := x.slots[i]; t == nil || t.key == k && t.is(name) {
			return t
		}
	}
}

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

// family returns the phrase that name extends, as "Slackbot-Next" and
// "Nutch-1.7" extend theirs, or nil.
func (x *index) family(name string, leading bool) *phrase {
	var longest *phrase
	var k key
	for i := range len(name) {
		if b := name[i]; b == '-' || b == '_' || b == '.' && i == len(name)-1 {
			if t := x.find(name[:i], k); t != nil {
				longest = cmp.Or(t.phraseAt(name[:i], leading), longest)
			}
		}
		k = k.add(name[i])
	}
	return longest
}
