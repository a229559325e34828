package cli

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli/lint"
)

func (a *app) lintCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lint FILE|URL",
		Short: "Finds the mistakes in a robots.txt",
		Long: `Finds the lines of a robots.txt that do not do what their writer meant, and
says how to mend each. FILE may be - for standard input.

Exit status: 0 nothing or only advice, 1 problems found, 2 could not run.`,
		Example: `  caddy robots lint robots.txt
  caddy robots lint --config Caddyfile https://example.com`,
		RunE: a.lint,
	}
}

type lintResult struct {
	Robots   string    `json:"robots"`
	Rules    int       `json:"rules"`
	Problems int       `json:"problems"`
	Findings []finding `json:"findings"`
	Notes    []string  `json:"notes"`
}

// A finding is a matcher.Diagnostic that always has all its fields in JSON.
type finding struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	Advice  bool   `json:"advice"`
}

func (a *app) lint(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return usageError(cmd, fmt.Sprintf("give one file or URL, not %d", len(args)))
	}
	site, err := a.site()
	if err != nil {
		return err
	}
	arg := cmd.Flags().Arg(0)
	if arg == "" && !site.hasRules() {
		return usageError(cmd, "name the robots.txt to check: a file, a URL, or - for standard input")
	}
	file, err := readRules(cmd, site, arg)
	if err != nil {
		return err
	}
	r := lintResult{Robots: file.name, Rules: file.rules.Len(), Findings: []finding{}, Notes: orEmpty(file.notes)}
	for _, d := range lint.Check(site.Policy, file.origin, file.rules) {
		r.Findings = append(r.Findings, finding(d))
		if !d.Advice {
			r.Problems++
		}
	}
	return a.report(cmd, r, r.Problems > 0)
}

func (r lintResult) writeText(t *table) {
	for _, note := range r.Notes {
		t.row(note)
	}
	for _, f := range r.Findings {
		label := ""
		if f.Advice {
			label = "advice: "
		}
		t.row(fmt.Sprintf("%s:%d: %s%s", r.Robots, f.Line, label, f.Message))
	}
	problems := "no problems"
	if r.Problems > 0 {
		problems = english.Plural(r.Problems, "problem", "")
	}
	t.row(fmt.Sprintf("%s has %s and %s.", r.Robots, english.Plural(r.Rules, "rule", ""), problems))
}
