package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/preset"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func (a *app) presetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "presets [NAME]",
		Short: "Lists the presets, or prints the rules of one",
		Long: `Lists the applications that the "preset" option knows. With a NAME, it prints
that preset as a robots.txt, whose comments say what it closes and what stays open.`,
		Example: `  caddy robots presets
  caddy robots presets mediawiki`,
		RunE: a.presets,
	}
}

type presetListing struct {
	Presets []listedPreset `json:"presets"`

	whole bool // print each one's file, and not only its summary
}

type listedPreset struct {
	Name     string   `json:"name"`
	Summary  string   `json:"summary"`
	Patterns []string `json:"patterns"`

	lines []string
}

func (a *app) presets(cmd *cobra.Command, names []string) error {
	if len(names) > 1 {
		return usageError(cmd, "give one name, or none")
	}
	list := presetListing{whole: len(names) == 1}
	if !list.whole {
		names = preset.Names()
	}
	for _, name := range names {
		rules, err := preset.Rules(name)
		if err != nil {
			return err
		}
		list.Presets = append(list.Presets, listPreset(strings.ToLower(name), rules))
	}
	return a.print(cmd, list)
}

func listPreset(name string, rules *matcher.Rules) listedPreset {
	p := listedPreset{Name: name}
	for l := range rules.Lines() {
		if l.Key != matcher.Disallow {
			p.lines = append(p.lines, l.Text)
			continue
		}
		for _, spelled := range policy.Spellings(l.Value) {
			p.lines, p.Patterns = append(p.lines, "Disallow: "+spelled), append(p.Patterns, spelled)
		}
	}
	p.Summary = strings.TrimPrefix(p.lines[0], "# ")
	return p
}

func (l presetListing) writeText(t *table) {
	if l.whole {
		for _, line := range l.Presets[0].lines {
			t.row(line)
		}
		return
	}
	t.row("NAME", "WHAT IT CLOSES")
	for _, p := range l.Presets {
		t.row(p.Name, p.Summary)
	}
}
