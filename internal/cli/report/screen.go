package report

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// Screen returns the lines of a report that fits a terminal without scrolling.
// It shows as many tables as fit with minRows each, and then makes them as long as it can.
func Screen(s replay.Summary, width, height int) []string {
	const minRows = 2
	fits := func(blocks []string) bool { return strings.Count(strings.Join(blocks, ""), "\n") <= height }
	blocks := screenBlocks(&s, minRows)
	for len(blocks) > 1 && !fits(blocks) {
		blocks = blocks[:len(blocks)-1]
	}
	for rows := minRows + 1; rows <= textRows; rows++ {
		if longer := screenBlocks(&s, rows)[:len(blocks)]; fits(longer) {
			blocks = longer
		}
	}
	var lines []string
	for line := range strings.Lines(strings.Join(blocks, "")) {
		lines = append(lines, clip(strings.TrimSuffix(line, "\n"), width))
	}
	return lines[:min(len(lines), max(height, 0))]
}

// screenBlocks returns the report's parts without their explanations.
func screenBlocks(s *replay.Summary, rows int) []string {
	var b strings.Builder
	b.WriteString(headline(s) + "\n")
	for _, w := range s.Swarms {
		fmt.Fprintf(&b, "A swarm: %s of requests, on %s\n", percent(w.Requests, s.Requests), w.Family)
	}
	for _, warning := range s.Warnings[:min(len(s.Warnings), rows)] {
		fmt.Fprintf(&b, "Warning: %s\n", warning)
	}
	if len(s.Doubtful) > 0 {
		var names []string
		for _, d := range s.Doubtful[:min(len(s.Doubtful), textRows)] {
			names = append(names, d.Name)
		}
		fmt.Fprintf(&b, "Doubtful refusals: %s\n", strings.Join(names, ", "))
	}
	blocks := []string{b.String()}
	for _, sec := range sections(s, rows) {
		b.Reset()
		fmt.Fprintf(&b, "\n%s", capitals(sec.Title))
		if sec.Footnote != "" {
			b.WriteString(" (approximate)")
		}
		b.WriteString("\n")
		if len(sec.Lead) > 0 {
			b.WriteString(sec.Lead[0] + "\n")
		}
		writeTable(&b, sec)
		blocks = append(blocks, b.String())
	}
	return blocks
}

// clip cuts a line to so many columns, so that the terminal does not wrap it.
func clip(line string, width int) string {
	if uniseg.StringWidth(line) <= width {
		return line
	}
	for g := uniseg.NewGraphemes(line); g.Next(); {
		if width -= g.Width(); width < 1 {
			start, _ := g.Positions()
			return line[:start] + "…"
		}
	}
	return line
}
