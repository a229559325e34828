package matcher

import (
	"iter"
	"strconv"
	"strings"
	"time"
)

// maxDelay keeps an absurd Crawl-delay from overflowing a Duration.
const maxDelay = 365 * 24 * time.Hour

// A reading is the file's records, as one family of dialects divides it.
type reading struct {
	records []*record
	byName  map[string][]*record
	block   []entry // where the next entries go
	rules   int
	classic bool
	fold    bool
}

func read(lines iter.Seq[Line], classic, fold bool) *reading {
	rd := &reading{byName: make(map[string][]*record), classic: classic, fold: fold}
	for _, written := range divide(lines, classic) {
		rec := &record{line: written.Names[0].Number}
		for _, l := range written.Names {
			rd.addName(rec, l.Value)
		}
		for _, l := range written.Lines {
			if l.IsRule() {
				rd.addRule(rec, &l)
			} else if d, ok := parseDelay(l.Value); ok && l.Key == CrawlDelay {
				rec.delay = shorter(rec.delay, Delay{l.Number, d})
			}
		}
		rec.index()
		rd.records = append(rd.records, rec)
	}
	return rd
}

func (rd *reading) addName(rec *record, value string) {
	whole, word := namesIn(value)
	rec.names = append(rec.names, whole)
	for _, name := range [...]string{whole, word} {
		if recs := rd.byName[name]; name != "" && (recs == nil || recs[len(recs)-1] != rec) {
			rd.byName[name] = append(recs, rec)
		}
	}
}

func (rd *reading) addRule(rec *record, l *Line) {
	p, ok := NewPattern(l.Value, rd.fold)
	if !ok || rd.classic && l.Key == Allow {
		return
	}
	if rd.classic {
		p = Pattern{prefix: escaperFor(rd.fold).escape(l.Value)}
	}
	rd.rules++
	rd.add(rec, newEntry(l, p, false))
	if l.Key != Allow {
		return
	}
	dir := strings.LastIndexByte(l.Value, '/') + 1
	if dir > 0 && strings.HasPrefix(l.Value[dir:], "index.htm") {
		p, _ = NewPattern(l.Value[:dir]+"$", rd.fold)
		rd.add(rec, newEntry(l, p, true))
	}
}

// add allocates entries in blocks, which grow with the file.
func (rd *reading) add(rec *record, e entry) {
	if len(rd.block) == cap(rd.block) {
		rd.block = make([]entry, 0, min(2+rd.rules/2, 1024))
	}
	rd.block = append(rd.block, e)
	rec.entries = append(rec.entries, &rd.block[len(rd.block)-1])
}

// named returns the records that bind a name in the given dialect.
func (rd *reading) named(name string, d Dialect) []*record {
	var buf [128]byte
	key := appendLower(buf[:0], name)
	if d != Slurp || name == "" {
		return rd.byName[string(key)]
	}
	if name == star {
		recs := rd.byName[star]
		return recs[:min(1, len(recs))]
	}
	part := string(key)
	for i, rec := range rd.records {
		for _, whole := range rec.names {
			if strings.Contains(whole, part) {
				return rd.records[i : i+1]
			}
		}
	}
	return nil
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
