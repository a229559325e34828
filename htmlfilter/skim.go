package htmlfilter

import "bytes"

// maxSkim is how far one skim looks, and so the most that the scanner must read
// tag by tag when a skim fails.
const maxSkim = 8 << 10

// skim passes over text, and over tags that plainly do not matter in a body,
// which is nearly all of a page. It starts in text at i, and returns a later
// place that is in text too, or else i. It also returns how far it has looked.
//
// It does not read the tags. Among ordinary tags, a ">" is followed by text
// unless it is inside a quoted value, and the last quote before it can rule that out.
func skim(p []byte, i int) (text, end int) {
	near := p[:min(len(p), i+maxSkim)]
	for end = index(near, i, '<'); end < len(near) && opensOrdinaryTag(p[end:]); {
		end = index(near, end+1, '<')
	}
	passed := p[i:end]
	passed = passed[:lastIndex(passed, '>')+1]
	if mayEndQuoted(passed, '"') || mayEndQuoted(passed, '\'') {
		return i, end
	}
	return i + len(passed), end
}

// opensOrdinaryTag reports whether the "<" that p starts with opens a tag that cannot matter in a body.
func opensOrdinaryTag(p []byte) bool {
	if len(p) < len("</a>") {
		return false
	}
	first, second := p[1], p[2]
	if first == '/' {
		first, second = second, p[3]
	}
	return isLetter(first) && !startsThatMatter[first%32][second%32]
}

// startsThatMatter marks the first two letters of the names that matter in a
// body. A letter's last five bits are the same in either case.
var startsThatMatter = func() (starts [32][32]bool) {
	for _, name := range bodyElements {
		starts[name[0]%32][name[1]%32] = true
	}
	return starts
}()

// mayEndQuoted reports whether markup could end inside a value in these quotes.
// Its last quote would have opened that value, after "=".
func mayEndQuoted(markup []byte, quote byte) bool {
	i := lastIndex(markup, quote)
	return i > 0 && (markup[i-1] == '=' || isSpace(markup[i-1]))
}

// lastIndex is bytes.LastIndexByte, which reads one byte at a time, sped up by
// bytes.IndexByte, which reads many.
func lastIndex(p []byte, c byte) int {
	if bytes.IndexByte(p, c) < 0 {
		return -1
	}
	const block = 128
	for len(p) > block && bytes.IndexByte(p[len(p)-block:], c) < 0 {
		p = p[:len(p)-block]
	}
	return bytes.LastIndexByte(p, c)
}
