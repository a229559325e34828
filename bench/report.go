package main

import (
	"fmt"
	"runtime"
	"strings"
)

// A report is what a suite prints.
type report struct {
	speeds  []speedRow
	notes   []string
	skipped []string
}

type speedRow struct {
	work, beside string
	ratio        series
	detail       string
}

func (r *report) markdown(rounds int) string {
	var b strings.Builder
	line := func(cells ...string) { b.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	if len(r.speeds) > 0 {
		b.WriteString("| Work | Beside | Speed | Medians |\n|---|---|---|---|\n")
		for _, row := range r.speeds {
			line(row.work, row.beside, withSpread(row.ratio), row.detail)
		}
		b.WriteString("\n")
	}
	for _, note := range append(r.notes, r.skipped...) {
		b.WriteString(note + "\n\n")
	}
	fmt.Fprintf(&b, "Rounds: %d. Figures are medians, with the quartiles in brackets. %s, %s/%s, %d cores.\n",
		rounds, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	return b.String()
}

func withSpread(ratio series) string {
	return fmt.Sprintf("%.2fx (%.2f–%.2f)", ratio.median(), ratio.quantile(0.25), ratio.quantile(0.75))
}
