package htmlfilter

import (
	"iter"
	"strings"
)

const separators = spaces + ",;"

// An entry is one item in a list of directives that someone wrote.
type entry struct {
	start, end  int // in the list
	name, value string
	says        Directives // nothing, if the entry is not understood
}

func entries(list string) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for i := skip(list, 0, separators); i < len(list); {
			e := readEntry(list, i)
			if !yield(e) {
				return
			}
			i = skip(list, e.end, separators)
		}
	}
}

func readEntry(list string, start int) entry {
	nameEnd := seek(list, start+1, separators+":")
	e := entry{start: start, end: wordEnd(list, start), name: list[start:nameEnd]}
	kind, isLimit := lookupLimit(e.name)
	colon := skip(list, nameEnd, spaces)
	switch {
	case isLimit && strings.HasPrefix(list[colon:], ":"):
		from := skip(list, colon+1, spaces)
		e.end = wordEnd(list, from)
		if kind == limitDate {
			e.end = dateEnd(list, from)
		}
		e.value = list[from:e.end]
		e.says.limits[kind] = kind.read(e.value)
	case e.end == nameEnd:
		e.says.words = lookupWord(e.name)
	}
	return e
}

// wordEnd returns the index of the first separator from i on.
// The semicolon of a character reference is none.
func wordEnd(list string, i int) int {
	for {
		end := seek(list, i, separators)
		if !strings.HasPrefix(list[end:], ";") || !strings.Contains(list[i:end], "&") {
			return end
		}
		i = end + 1
	}
}

// dateEnd finds the end of the date at list[start:]. It runs to the next
// directive or comma, but for the commas in "Fri, 25 Jun" and "June 25, 2030".
func dateEnd(list string, start int) int {
	end := start
	for {
		next := skip(list, end, separators)
		if next == len(list) {
			return end
		}
		name := list[next:seek(list, next, separators+":")]
		_, isLimit := lookupLimit(name)
		afterComma := strings.ContainsAny(list[end:next], ",;")
		afterWeekday := isWeekday(list[start:end])
		if isLimit || lookupWord(name) != 0 || afterComma && !afterWeekday && !isDigit(list[next]) {
			return end
		}
		end = wordEnd(list, next)
	}
}

// parseList returns what a page's own list says, ignoring unknown words.
func parseList(list string) (d Directives) {
	for e := range entries(list) {
		d = d.Merge(e.says)
	}
	return d
}

// MergeInto returns a page's or an origin's own list of directives with d
// merged in. The stricter word wins and the weaker is deleted, since Yandex
// would let "index" beat "noindex". The rest stays as written, unknown words too.
//
// An X-Robots-Tag value that starts with a crawler's name, as in
// "googlebot: noindex", must be given without it.
func (d Directives) MergeInto(content string) string {
	if d == (Directives{}) {
		return content
	}
	own := parseList(content)
	merged := own.Merge(d)
	missing := merged.beyond(own)

	var b strings.Builder
	done := 0
	for e := range entries(content) {
		text := content[e.start:e.end]
		if merged.overruling(e.says) != (Directives{}) {
			successor := missing.overruling(e.says)
			text, missing = successor.String(), missing.beyond(successor)
		}
		if text != "" {
			if b.Len() > 0 || done == 0 {
				b.WriteString(content[done:e.start])
			}
			b.WriteString(text)
		}
		done = e.end
	}
	rest := missing.String()
	if rest == "" {
		return b.String() + content[done:]
	}
	if b.Len() > 0 {
		b.WriteString(", ")
	}
	return b.String() + rest
}

// beyond returns the part of d that o does not already say.
func (d Directives) beyond(o Directives) Directives {
	d.words &^= o.words.implied()
	for kind, l := range d.limits {
		if !l.stricterThan(o.limits[kind]) {
			d.limits[kind] = limit{}
		}
	}
	return d
}

// overruling returns the part of d that is stricter than something in o.
func (d Directives) overruling(o Directives) (stricter Directives) {
	for n := range wordNames {
		if word := d.words & (1 << n); word.overruled()&o.words != 0 {
			stricter.words |= word
		}
	}
	for kind, l := range o.limits {
		if l.text != "" && d.limits[kind].stricterThan(l) {
			stricter.limits[kind] = d.limits[kind]
		}
	}
	return stricter
}
