package accesslog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/printable"
)

// maxExample is how many bytes of a line a Skip quotes.
const maxExample = 160

// Stats says what became of a log's lines.
type Stats struct {
	Lines           int64 `json:"lines"`
	Requests        int64 `json:"requests"`
	Pathless        int64 `json:"pathless"` // requests for no path, such as "-" and "OPTIONS *", which are not judged
	Unreadable      int64 `json:"unreadable"`
	FirstUnreadable int64 `json:"first_unreadable,omitempty"` // a line number
	Damaged         bool  `json:"damaged,omitempty"`          // the compressed data broke off after Lines lines

	Skips []Skip `json:"-"` // one for each cause, in the order of their first lines
}

// A Skip is the lines that were not counted as requests for one cause.
type Skip struct {
	Cause      string `json:"cause"`      // completes "the line ..."
	Unreadable bool   `json:"unreadable"` // false for sound lines that hold nothing to judge
	Lines      int64  `json:"lines"`

	// These describe the first. Read leaves Log empty.
	Log     string `json:"log"`
	Line    int64  `json:"line"`
	Example string `json:"example"`
}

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
		s.FirstUnreadable = cmp.Or(s.FirstUnreadable, s.Lines)
	} else if o == isPathless {
		s.Pathless++
	}
	if i := slices.IndexFunc(s.Skips, func(skip Skip) bool { return skip.Cause == causes[o] }); i >= 0 {
		s.Skips[i].Lines++
		return
	}
	example := trimEnd(trimStart(withoutColours(line)))
	if len(example) > maxExample {
		example = example[:maxExample] + "..."
	}
	s.Skips = append(s.Skips, Skip{Cause: causes[o], Unreadable: unreadable, Lines: 1, Line: s.Lines, Example: strings.Clone(printable.Text(example))})
}
