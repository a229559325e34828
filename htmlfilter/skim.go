package htmlfilter

import "bytes"

// skim passes over text, and over whole tags that plainly do not matter in a
// body, which is nearly all of a page. It returns the index of the first "<"
// that needs the scanner's states, or len(p).
func skim(p []byte, i int) int {
	for i < len(p) {
		if p[i] != '<' {
			i = index(p, i, '<')
		}
		if len(p)-i < len("</a>") {
			return index(p, i, '<')
		}
		name := i + 1
		if p[name] == '/' {
			name++
		}
		if !isLetter(p[name]) || startsThatMatter[p[name]%32][p[name+1]%32] {
			return i
		}
		end := name + 1
		if p[end] != '>' {
			end = index(p, end, '>')
			tag := p[i:end]
			// Few tags have a single quote, and searching forward says so fastest.
			if end == len(p) || mayEndQuoted(tag, '"') || bytes.IndexByte(tag, '\'') >= 0 && mayEndQuoted(tag, '\'') {
				return i
			}
		}
		i = end + 1
	}
	return i
}

// startsThatMatter marks the first two letters of the names that matter in a
// body. A letter's last five bits are the same in either case.
var startsThatMatter = func() (starts [32][32]bool) {
	for name, e := range elements {
		if e.mattersInBody() {
			starts[name[0]%32][name[1]%32] = true
		}
	}
	return starts
}()

// mayEndQuoted reports whether the start of a tag could end inside a value in
// these quotes. Its last quote would have opened that value, after "=".
func mayEndQuoted(tag []byte, quote byte) bool {
	i := bytes.LastIndexByte(tag, quote)
	return i > 0 && (tag[i-1] == '=' || isSpace(tag[i-1]))
}
