package matcher

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

const star = "*"

// Names reports whether l is a User-agent line for the agent's own name or its
// alias, as opposed to one of its fallbacks or *.
func (l Line) Names(a Agent) bool {
	if l.Key != UserAgent {
		return false
	}
	n := namesIn(l.Value)
	is := func(name string) bool {
		name = toLower(name)
		return name != "" && (name == n.whole || name == n.bare || name == n.word && !a.WholeName ||
			a.Dialect == Slurp && strings.Contains(n.whole, name))
	}
	return is(a.Name) || is(a.Alias)
}

// names are what a User-agent value stands for, in lower case. Any may be empty.
type names struct {
	whole string // all of it up to any slash: "web copier v.2"
	bare  string // the same without a version or a remark at its end: "web copier"
	word  string // its first word: "web"
}

func namesIn(value string) names {
	if value == star || strings.HasPrefix(value, star) && strings.ContainsAny(value[1:2], spaces) {
		return names{star, star, star}
	}
	// A name that was copied from a web page may have no-break spaces.
	whole, _, _ := strings.Cut(strings.ReplaceAll(value, "\u00A0", " "), "/")
	whole = toLower(strings.TrimRight(whole, "* \t"))
	end := 0
	for end < len(whole) && isUnreserved(whole[end]) {
		end++
	}
	return names{whole, bareName(whole), strings.TrimRight(whole[:end], ".")}
}

// bareName drops what follows a comma or a bracket, and a last word such as "1.0" or "v.2".
func bareName(name string) string {
	if i := strings.IndexAny(name, ",;("); i >= 0 {
		name = trim(name[:i])
	}
	i := strings.LastIndexByte(name, ' ')
	if last := strings.TrimLeft(name[i+1:], "v."); i < 0 || last == "" || last[0] < '0' || last[0] > '9' {
		return name
	}
	return strings.TrimRight(name[:i], " -")
}

// A nameIndex finds the records that have a name. It is two sorted lists,
// which take a third of the memory of a map.
type nameIndex struct {
	names   []string
	records []*record // records[i] has names[i]
}

// A naming says that a record has a name.
type naming struct {
	name string
	rec  *record
}

func newNameIndex(namings []naming) nameIndex {
	namings = slices.DeleteFunc(namings, func(n naming) bool { return n.name == "" })
	slices.SortFunc(namings, func(a, b naming) int {
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.rec.line, b.rec.line))
	})
	namings = slices.Compact(namings)
	x := nameIndex{make([]string, len(namings)), make([]*record, len(namings))}
	for i, n := range namings {
		x.names[i], x.records[i] = n.name, n.rec
	}
	return x
}

// find returns the records that have a lower-case name, in the file's order.
func (x *nameIndex) find(name []byte) []*record {
	from := sort.Search(len(x.names), func(i int) bool { return x.names[i] >= string(name) })
	to := from
	for to < len(x.names) && x.names[to] == string(name) {
		to++
	}
	return x.records[from:to]
}

// firstContaining returns the file's first record with a name that contains part, if any.
func (x *nameIndex) firstContaining(part string) (first []*record) {
	for i, name := range x.names {
		if strings.Contains(name, part) && (first == nil || x.records[i].line < first[0].line) {
			first = x.records[i : i+1]
		}
	}
	return first
}

func toLower(s string) string { return string(appendLower(nil, s)) }

// appendLower folds ASCII only, which leaves legacy charsets intact.
func appendLower(dst []byte, s string) []byte {
	for i := range len(s) {
		dst = append(dst, lower(s[i]))
	}
	return dst
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
