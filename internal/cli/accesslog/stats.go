package accesslog

import (
	"slices"
	"strings"
)

// maxExample is how many bytes of a line a Skip quotes.
const maxExample = 160

// Stats says what became of a log's lines.
type Stats struct {
	Lines      int64
	Requests   int64
	Pathless   int64 // requests for no path, such as "-" and "OPTIONS *"
	Unreadable int64

	Skips   []Skip // one for each cause, in the order of their first lines
	Damaged bool   // the compressed data broke off after Lines lines
}

// A Skip is the lines that were not counted as requests for one cause.
type Skip struct {
	Cause      string // completes "the line ..."
	Unreadable bool   // false for sound lines that hold nothing to judge
	Count      int64
	Line       int64  // the number of the first
	Example    string // the start of the first, which is not safe to print as it is
}

// FirstUnreadable returns the number of the first unreadable line, or 0.
func (s *Stats) FirstUnreadable() int64 { return s.firstSkip(true).Line }

// firstSkip returns the zero Skip if there is none.
func (s *Stats) firstSkip(unreadable bool) Skip {
	for _, skip := range s.Skips {
		if skip.Unreadable == unreadable {
			return skip
		}
	}
	return Skip{}
}

// skip counts the current line under its cause.
func (s *Stats) skip(o outcome, line string) {
	unreadable := o >= unknownFormat
	if unreadable {
		s.Unreadable++
	} else if o == isPathless {
		s.Pathless++
	}
	if i := slices.IndexFunc(s.Skips, func(skip Skip) bool { return skip.Cause == causes[o] }); i >= 0 {
		s.Skips[i].Count++
		return
	}
	example := trimEnd(trimStart(withoutColours(line)))
	if len(example) > maxExample {
		example = example[:maxExample] + "..."
	}
	s.Skips = append(s.Skips, Skip{Cause: causes[o], Unreadable: unreadable, Count: 1, Line: s.Lines, Example: strings.Clone(example)})
}
