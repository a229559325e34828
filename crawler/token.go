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

// isAddress reports whether a token is a URL or an e-mail address.
func isAddress(name, tail string) bool {
	if hasPrefixFold(name, "www.") || strings.Contains(tail, "://") || strings.HasPrefix(tail, `:\`) {
		return true
	}
	if strings.HasPrefix(tail, ":") && (equalFold(name, "http") || equalFold(name, "https") || equalFold(name, "mailto")) {
		return true
	}
	// Apps write "ios@9.2" and "en_IR@calendar".
	_, domain, _ := strings.Cut(tail, "@")
	return isDomain(domain) || isDomain(name) && len(tail) > 2 && tail[0] == '/' && !isVersion(tail[1:])
}

// isDomain reports whether name ends like a host name, as "example.org" does.
func isDomain(name string) bool {
	name = strings.TrimSuffix(name, ".")
	i := len(name)
	for i > 0 && isLower(name[i-1]) {
		i--
	}
	return i > 1 && name[i-1] == '.' && len(name)-i >= 2 && len(name)-i <= 6
}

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
