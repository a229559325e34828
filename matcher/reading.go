package matcher

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxDelay keeps an absurd Crawl-delay from overflowing a Duration.
const maxDelay = 365 * 24 * time.Hour

// A reading is the file's records, as one family of dialects divides it.
type reading struct {
	byWholeName nameIndex
	byAnyName   nameIndex // first words too

	// written has the pattern as the file spells it, for those few entries
	// whose compiled pattern differs.
	written map[*entry]string

	records, rules int // how many there are
	classic, fold  bool
}

func read(records []Record, classic, fold bool) *reading {
	rd := &reading{written: make(map[*entry]string), records: len(records), classic: classic, fold: fold}
	var whole, words []naming
	for _, written := range records {
		rec := rd.compile(written)
		for _, l := range written.Names {
			n := namesIn(l.Value)
			whole = append(whole, naming{n.whole, rec}, naming{n.bare, rec})
			if n.word != n.bare {
				words = append(words, naming{n.word, rec})
			}
		}
	}
	rd.byAnyName = newNameIndex(slices.Concat(whole, words))
	rd.byWholeName = rd.byAnyName
	if len(words) > 0 {
		rd.byWholeName = newNameIndex(whole)
	}
	return rd
}

// A compiledRule is an entry beside the text that it was made from.
type compiledRule struct {
	entry
	written string
}

func (rd *reading) compile(written Record) *record {
	rec := &record{line: written.Names[0].Number}
	var rules []compiledRule
	for _, l := range written.Lines {
		if l.IsRule() {
			rules = rd.appendRule(rules, &l)
		} else if d, ok := parseDelay(l.Value); ok && l.Key == CrawlDelay {
			rec.delay = shorter(rec.delay, Delay{l.Number, d})
		}
	}
	slices.SortFunc(rules, func(a, b compiledRule) int { return strings.Compare(a.prefix(), b.prefix()) })
	rec.entries = make([]entry, len(rules))
	for i, rule := range rules {
		rec.entries[i] = rule.entry
		if rule.written != rule.pattern {
			rd.written[&rec.entries[i]] = rule.written
		}
	}
	rec.link()
	return rec
}

func (rd *reading) appendRule(rules []compiledRule, l *Line) []compiledRule {
	p, ok := NewPattern(l.Value, rd.fold)
	if !ok || rd.classic && l.Key == Allow {
		return rules
	}
	if rd.classic {
		p.text = escaperFor(rd.fold).escape(l.Value)
	}
	rd.rules++
	rules = append(rules, compiledRule{newEntry(l, p, false), l.Value})
	dir := strings.LastIndexByte(l.Value, '/') + 1
	if l.Key == Allow && dir > 0 && strings.HasPrefix(l.Value[dir:], "index.htm") {
		p, _ = NewPattern(l.Value[:dir]+"$", rd.fold)
		rules = append(rules, compiledRule{newEntry(l, p, true), l.Value})
	}
	return rules
}

// rule returns the line that an entry was made from.
func (rd *reading) rule(e *entry) Rule {
	return Rule{Line: int(e.line), Allow: e.allow, Pattern: cmp.Or(rd.written[e], e.pattern)}
}

// named returns the records that bind the agent by one of its names.
func (rd *reading) named(name string, a *Agent) []*record {
	var buf [128]byte
	key := appendLower(buf[:0], name)
	switch {
	case name == "":
		return nil
	case a.Dialect == Slurp && name != star:
		return rd.byWholeName.firstContaining(string(key))
	}
	index := &rd.byAnyName
	if a.WholeName {
		index = &rd.byWholeName
	}
	recs := index.find(key)
	if a.Dialect == Mojeek || a.Dialect == Slurp {
		return recs[:min(1, len(recs))]
	}
	return recs
}

func parseDelay(value string) (time.Duration, bool) {
	if strings.Trim(value, "0123456789.") != "" {
		return 0, false // ParseFloat would take "inf", "0x10" and "-1"
	}
	seconds, err := strconv.ParseFloat(value, 64)
	return time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second)), err == nil
}

// shorter picks between two delays. A crawler may have obeyed either.
func shorter(a, b Delay) Delay {
	if a.Line == 0 || b.Line != 0 && b.Interval < a.Interval {
		return b
	}
	return a
}
