package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// How much of each list fits a terminal.
const (
	textDoubts  = 10
	textClients = 20
	textLines   = 10
	sparkWidth  = 60
)

// Text writes the report for a terminal.
func Text(w io.Writer, s replay.Summary) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", scope(s), headline(s))
	if len(s.Warnings) > 0 {
		b.WriteString("\n")
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&b, "Warning: %s\n", warning)
	}
	writeDoubts(&b, s)
	writeClients(&b, s)
	writeLines(&b, s)
	writeTimeline(&b, s.Timeline)
	fmt.Fprintf(&b, "\n%s\n", strings.Join(notes(s), "\n"))
	_, err := io.WriteString(w, b.String())
	return err
}

func writeDoubts(b *strings.Builder, s replay.Summary) {
	if s.Refused == 0 {
		return
	}
	b.WriteString("\nDOUBTFUL REFUSALS\n")
	if len(s.Doubtful) == 0 {
		b.WriteString("None: no search engine or uncatalogued client would be refused.\n")
		return
	}
	b.WriteString(doubtAdvice + "\n")
	doubts, more := top(s.Doubtful, textDoubts)
	for _, d := range doubts {
		fmt.Fprintf(b, "\n  %s: %s of %s refused\n", d.Name, humanize.Comma(d.Refused), replay.Amount(d.Requests, "request"))
		fmt.Fprintf(b, "    %s\n    User-Agent: %s\n", d.Why, d.Header)
		for _, e := range d.Examples {
			fmt.Fprintf(b, "    %s  (line %d, %s)\n", e.Path, e.Line, e.Rule)
		}
	}
	if more != "" {
		fmt.Fprintf(b, "\n  %s\n", more)
	}
}

func writeClients(b *strings.Builder, s replay.Summary) {
	if len(s.Clients) == 0 {
		return
	}
	t := table{columns: []column{
		{title: "Client"},
		{title: "Category"},
		{title: "Requests", number: true},
		{title: "Violations", number: true},
		{title: "Refused", number: true, hidden: !hasExemptions(s)},
		{title: "Saved", number: true},
	}}
	clients, more := top(s.Clients, textClients)
	for _, c := range clients {
		t.add(c.Name, category(c), humanize.Comma(c.Requests), humanize.Comma(c.Violations), humanize.Comma(c.Refused), size(c.BytesSaved))
	}
	t.write(b, "CLIENTS", more)
}

func writeLines(b *strings.Builder, s replay.Summary) {
	if len(s.Lines) == 0 {
		return
	}
	t := table{columns: []column{
		{title: "Line", number: true},
		{title: "Rule"},
		{title: "Violations", number: true},
		{title: "Refused", number: true, hidden: !hasExemptions(s)},
		{title: "Saved", number: true},
		{title: "Mostly by"},
	}}
	lines, more := top(s.Lines, textLines)
	for _, l := range lines {
		t.add(strconv.Itoa(l.Line), l.Rule, humanize.Comma(l.Violations), humanize.Comma(l.Refused), size(l.BytesSaved), strings.Join(l.Clients, ", "))
	}
	t.write(b, "LINES MOST BROKEN", more)
}

// writeTimeline draws the refusals in one line. A dot means none at all.
func writeTimeline(b *strings.Builder, t replay.Timeline) {
	worst := worstPeriod(t)
	if worst == "" || len(t.Periods) < 2 {
		return
	}
	var marks []int64
	for periods := range slices.Chunk(t.Periods, (len(t.Periods)+sparkWidth-1)/sparkWidth) {
		var refused int64
		for _, p := range periods {
			refused += p.Refused
		}
		marks = append(marks, refused)
	}
	fmt.Fprintf(b, "\nREFUSALS OVER TIME (UTC)\n  %s  ", periodName(t.Step, t.Periods[0].Start))
	bars, peak := []rune(".▁▂▃▄▅▆▇█"), slices.Max(marks)
	for _, n := range marks {
		b.WriteRune(bars[(n*int64(len(bars)-1)+peak-1)/peak])
	}
	fmt.Fprintf(b, "  %s\n  %s\n", periodName(t.Step, t.Periods[len(t.Periods)-1].Start), worst)
}

type column struct {
	title          string
	number, hidden bool
}

// A table aligns each column its own way, which text/tabwriter cannot.
type table struct {
	columns []column
	rows    [][]string
}

// maxPadded keeps one long name or rule from widening every row.
const maxPadded = 40

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) write(b *strings.Builder, heading, footer string) {
	var titles []string
	for _, c := range t.columns {
		titles = append(titles, c.title)
	}
	rows := append([][]string{titles}, t.rows...)
	widths := make([]int, len(t.columns))
	for _, row := range rows {
		for i, cell := range row {
			if width := uniseg.StringWidth(cell); width <= maxPadded {
				widths[i] = max(widths[i], width)
			}
		}
	}
	fmt.Fprintf(b, "\n%s\n", heading)
	for _, row := range rows {
		var line string
		for i, cell := range row {
			switch pad := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(cell), 0)); {
			case t.columns[i].hidden:
			case t.columns[i].number:
				line += "  " + pad + cell
			default:
				line += "  " + cell + pad
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if footer != "" {
		fmt.Fprintf(b, "  %s\n", footer)
	}
}
