package main

import (
	"fmt"
	"runtime"
	"strings"
)

// A report is what a suite prints.
type report struct {
	speeds  []speedRow
	growth  []growthRow
	notes   []string
	skipped []string
}

type speedRow struct {
	work, beside string
	ratio        series
	detail       string
}

type growthRow struct {
	work           string
	usual, tenfold string
	ratio          series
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
	if len(r.growth) > 0 {
		b.WriteString("| Ten times the input | Before | After | Time |\n|---|---|---|---|\n")
		for _, row := range r.growth {
			line(row.work, row.usual, row.tenfold, withSpread(row.ratio))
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
	return fmt.Sprintf("%sx (%s–%s)", rounded(ratio.median()), rounded(ratio.quantile(0.25)), rounded(ratio.quantile(0.75)))
}

// each returns the median time for one of a call's items.
func each(seconds series, items int) string {
	t := seconds.median() / float64(items)
	for _, unit := range []string{"s", "ms", "µs"} {
		if t >= 1 {
			return rounded(t) + " " + unit
		}
		t *= 1000
	}
	return rounded(t) + " ns"
}

// rounded keeps about three digits.
func rounded(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}
