package crawler

import "strings"

// A class is what a byte does in a header.
type class uint8

const (
	inName   class = iota
	inTail         // ends a name, but not its token: "Name/1.0", "http://…", "me@…"
	space          // parts tokens
	fieldEnd       // parts tokens and phrases
	opening        // starts a comment
	closing        // ends a comment
)

var classes = func() (table [256]class) {
	for b := range ' ' {
		table[b] = space
	}
	for c, members := range [...]string{
		inTail:   `/\:@`,
		space:    " +", // IIS logs a space as +
		fieldEnd: `;,|="<>`,
		opening:  "([{",
		closing:  ")]}",
	} {
		for _, b := range []byte(members) {
			table[b] = class(c)
		}
	}
	return table
}()

// A token is a name and its tail, such as "Googlebot" and "/2.1", given as
// offsets in the header.
type token struct {
	start, nameEnd, end int
	key                 key // of the name
}

// tokenAt returns the token that starts at header[start].
func tokenAt(header string, start int) token {
	i, k := start, key(0)
	for ; i < len(header) && classes[header[i]] == inName; i++ {
		k = k.add(header[i])
	}
	nameEnd := i
	for i < len(header) && classes[header[i]] <= inTail {
		i++
	}
	return token{start, nameEnd, i, k}
}

// afterSlash returns where the token's last word that follows a slash starts, or 0.
func (t token) afterSlash(header string) int {
	for i := t.end - 1; i > t.nameEnd; i-- {
		if header[i-1] == '/' && isLetter(header[i]) {
			return i
		}
	}
	return 0
}

func hasLetter(name string) bool {
	for i := range len(name) {
		if isLetter(name[i]) || name[i] >= 0x80 {
			return true
		}
	}
	return false
}

// hasVersion reports whether a token's tail is a version, such as "/2.1".
func hasVersion(tail string) bool { return strings.HasPrefix(tail, "/") && isVersion(tail[1:]) }

// isVersion reports whether text starts like "1.4", "v2" or "version_3".
func isVersion(text string) bool {
	if text != "" && lower(text[0]) == 'v' && !hasPrefixFold(text, "version") {
		text = text[1:]
	}
	return text != "" && isDigit(text[0]) || hasPrefixFold(text, "version")
}

// startsWithPhrase reports whether text starts with phrase, and no name goes
// on beyond it. A dot may follow: a full stop, or the rest of a version.
func startsWithPhrase(text, phrase string) bool {
	n := len(phrase)
	if len(text) < n {
		return false
	}
	for i := range n {
		if a, b := text[i], phrase[i]; lower(a) != lower(b) && (a != '+' || b != ' ') {
			return false
		}
	}
	return n == len(text) || classes[phrase[n-1]] != inName || classes[text[n]] != inName || text[n] == '.'
}
