package matcher

import (
	"iter"
	"slices"
	"strings"
)

// A Record is a run of User-agent lines and the lines that follow it, as they are written.
type Record struct {
	Names []Line // its User-agent lines, of which there is at least one
	Lines []Line // all its other lines, blank ones and comments too, in order
}

// HasRule reports whether the record holds an Allow or a Disallow line. For Google
// only such a line ends a record, so one without shares the rules of the next.
func (rec Record) HasRule() bool { return slices.ContainsFunc(rec.Lines, Line.IsRule) }

// Records returns the file's records as RFC 9309 divides them.
// Lines before the first User-agent line belong to none.
func (r *Rules) Records() []Record { return divide(r.Lines(), RFC9309) }

// divide is the one place that knows where a record ends.
func divide(lines iter.Seq[Line], d Dialect) []Record {
	var records []Record
	inside, naming := false, false // naming is true within a run of User-agent lines
	for l := range lines {
		if l.Key == UserAgent && !naming {
			records, inside, naming = append(records, Record{}), true, true
		}
		if !inside {
			continue
		}
		switch rec := &records[len(records)-1]; {
		case l.Key == UserAgent:
			rec.Names = append(rec.Names, l)
		case l.Key == Blank && d == Classic:
			inside, naming = false, false
		default:
			rec.Lines = append(rec.Lines, l)
			naming = naming && !endsNames(l, d)
		}
	}
	return records
}

// endsNames reports whether a User-agent line that follows l starts a new record.
func endsNames(l Line, d Dialect) bool {
	switch {
	case l.IsRule():
		return true
	case l.Key == CrawlDelay:
		// Otherwise a record that holds only a delay would inherit the next one's rules.
		return true
	case d == Yandex:
		return l.Key != Comment
	case d == Seznam:
		return strings.EqualFold(l.field, "Request-rate")
	}
	return false
}
