package crawler

import (
	"cmp"
	"slices"
	"strings"
)

// An index finds what a name means.
type index struct {
	terms map[string]*term // by name, in lower case
	under *index           // knows the names that this one does not; may be nil

	longest int // the length of the longest name, here or under
}

// A term is a name that means something.
type term struct {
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
	x := &index{terms: make(map[string]*term, len(vocabulary)+len(entries))}
	for name, role := range vocabulary {
		x.terms[name] = &term{role: role}
	}
	x.add(entries)
	return x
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
				terms[name] = &term{role: t.role, phrases: kept}
			}
		}
	}
	over := &index{terms: terms, under: x, longest: x.longest}
	over.add(added)
	return over
}

func (x *index) add(entries []*Entry) {
	for _, e := range entries {
		for _, match := range e.Match {
			name := termName(match)
			if x.terms[name] == nil {
				x.terms[name] = new(term)
			}
			text, leading := strings.CutPrefix(match, "^")
			x.terms[name].phrases = append(x.terms[name].phrases, phrase{text, leading, declares(text), e})
		}
	}
	for name, t := range x.terms {
		x.longest = max(x.longest, len(name))
		slices.SortStableFunc(t.phrases, func(a, b phrase) int {
			return cmp.Or(cmp.Compare(b.entry.trust, a.entry.trust), cmp.Compare(len(b.text), len(a.text)),
				compareFold(a.entry.Name, b.entry.Name))
		})
	}
}

// termName returns the name of the term that a Match is filed under.
func termName(match string) string {
	text := strings.TrimPrefix(match, "^")
	return string(appendLower(nil, text[:tokenAt(text, 0).nameEnd]))
}

// lookup returns the term for a name in any letter case, or nil.
func (x *index) lookup(name string) *term {
	if len(name) > x.longest {
		return nil // so a long name with many parts is not copied for each
	}
	var buf [maxName]byte
	key := appendLower(buf[:0], name)
	for ; x != nil; x = x.under {
		if t := x.terms[string(key)]; t != nil {
			return t
		}
	}
	return nil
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
	for i := range len(name) {
		b := name[i]
		parted := b == '-' || b == '_' || b == '.' && i == len(name)-1
		if parted || i > 0 && isDigit(b) && isLetter(name[i-1]) {
			var p *phrase
			if t := x.lookup(name[:i]); t != nil {
				p = t.phraseAt(name[:i], leading)
			}
			if p != nil && parted {
				longest, addition = p, name[i+1:]
			} else if p != nil && p.robotic {
				longest, addition = p, name[i:]
			}
		}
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
