package crawler

import "strings"

// preambleTexts are how most headers start, now that browsers have frozen
// their platform details. Each holds only common words and numbers, ends
// between tokens, and stands before any shorter one that it starts with.
var preambleTexts = []string{
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) ",
	"Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) ",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) ",
	"Mozilla/5.0 (iPhone; CPU iPhone OS ",
	"Mozilla/5.0 (Linux; Android ",
	"Mozilla/5.0 (Windows NT ",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X ",
	"Mozilla/5.0 (X11; Linux x86_64;",
	"Mozilla/5.0 (X11; Linux x86_64)",
}

// A preamble is the start of a header, read in advance.
type preamble struct {
	text string
	seen role
	position
}

// readPreambles reads those preambles in which no phrase of the index can start.
func readPreambles(x *index) []preamble {
	var preambles []preamble
	for _, text := range preambleTexts {
		if !x.phraseMayStartIn(text) {
			ev := evidence{header: text, index: x}
			ev.gather()
			preambles = append(preambles, preamble{text, ev.seen, ev.position})
		}
	}
	return preambles
}

// skipPreamble takes over what the header's preamble says, and returns its length.
func (ev *evidence) skipPreamble() int {
	for i := range ev.index.preambles {
		if p := &ev.index.preambles[i]; strings.HasPrefix(ev.header, p.text) {
			ev.seen, ev.position = p.seen, p.position
			return len(p.text)
		}
	}
	return 0
}

// phraseMayStartIn reports whether a phrase could match from inside text, whatever follows it.
func (x *index) phraseMayStartIn(text string) bool {
	for i := 0; i < len(text); i++ {
		t := tokenAt(text, i)
		if term := x.find(text[t.start:t.nameEnd], t.key); term != nil {
			for _, p := range term.phrases {
				if n := min(len(p.text), len(text)-i); equalFold(p.text[:n], text[i:i+n]) {
					return true
				}
			}
		}
		i = t.end
	}
	return false
}
