package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

const (
	textRows   = 10 // of each list; those of clients and categories have twice as many
	sparkWidth = 60
	textWidth  = 100 // at which sentences are wrapped

	// maxPadded keeps one long name or rule from widening every row.
	maxPadded = 40
)

// Text writes the report for a terminal.
func Text(w io.Writer, s replay.Summary) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", scope(&s), headline(&s))
	for _, sec := range append(floodSections(&s, textRows), swarmSections(&s)...) {
		writeSection(&b, sec)
	}
	if len(s.Warnings) > 0 {
		b.WriteString("\n")
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&b, "Warning: %s\n", warning)
	}
	writeDoubts(&b, &s)
	for _, sec := range sections(&s, textRows) {
		writeSection(&b, sec)
	}
	writeTimeline(&b, s.Timeline)
	fmt.Fprintf(&b, "\n%s\n", strings.Join(notes(&s), "\n"))
	_, err := io.WriteString(w, b.String())
	return err
}

func writeSection(b *strings.Builder, sec section) {
	fmt.Fprintf(b, "\n%s\n", strings.TrimSpace(capitals(sec.Title)+" "+sec.Subject))
	if len(sec.Lead) > 0 {
		b.WriteString(wrap(strings.Join(sec.Lead, " "), ""))
	}
	if sec.Advice != "" {
		b.WriteString(wrap(sec.Advice, "") + "\n")
	}
	for _, sign := range sec.Signs {
		fmt.Fprintf(b, "  - %s\n", sign)
	}
	for _, f := range sec.Facts {
		fmt.Fprintf(b, "  %s: %s\n", f.Label, f.Text)
	}
	if len(sec.Facts) > 0 && len(sec.Rows) > 0 {
		b.WriteString("\n")
	}
	writeTable(b, sec)
	if sec.Remedy != "" {
		b.WriteString("\n" + wrap("What to do: "+sec.Remedy, ""))
	}
	if sec.Config != "" {
		b.WriteString("\n" + sec.Config)
	}
	for _, sentence := range []string{sec.More, sec.Footnote} {
		if sentence != "" {
			b.WriteString(wrap(sentence, "  "))
		}
	}
}

func capitals(title string) string { return strings.ReplaceAll(strings.ToUpper(title), "URLS", "URLs") }

// wrap breaks our own sentences into indented lines.
func wrap(sentences, indent string) string {
	var lines []string
	for word := range strings.FieldsSeq(sentences) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < textWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func writeDoubts(b *strings.Builder, s *replay.Summary) {
	if s.Refused == 0 {
		return
	}
	b.WriteString("\nDOUBTFUL REFUSALS\n")
	if len(s.Doubtful) == 0 {
		b.WriteString(noDoubts + "\n")
		return
	}
	b.WriteString(doubtAdvice + "\n")
	doubts, more := topDoubts(s, textRows)
	for _, d := range doubts {
		fmt.Fprintf(b, "\n  %s: %s of %s refused\n", d.Name, humanize.Comma(d.Refused), replay.Amount(d.Requests, "request"))
		fmt.Fprintf(b, "%s    User-Agent: %s\n", wrap(d.Why, "    "), d.Header)
		for _, e := range d.Examples {
			fmt.Fprintf(b, "    %s  (line %d, %s)\n", e.Path, e.Line, e.Rule)
		}
	}
	if more != "" {
		fmt.Fprintf(b, "\n  %s\n", more)
	}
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

// writeTable aligns each column its own way, which text/tabwriter cannot.
func writeTable(b *strings.Builder, sec section) {
	if len(sec.Rows) == 0 {
		return
	}
	titles := slices.Clone(sec.Rows[0])
	for i := range titles {
		titles[i].Text = titles[i].Column
	}
	rows := append([]row{titles}, sec.Rows...)
	widths := make([]int, len(titles))
	for _, row := range rows {
		for i, c := range row {
			if width := uniseg.StringWidth(c.Text); width <= maxPadded {
				widths[i] = max(widths[i], width)
			}
		}
	}
	for _, row := range rows {
		var line string
		for i, c := range row {
			if pad := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(c.Text), 0)); c.Number {
				line += "  " + pad + c.Text
			} else {
				line += "  " + c.Text + pad
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}
