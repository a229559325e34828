package preset

import (
	"os"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// Each preset has a table in testdata, whose lines are "open URL" or "closed URL".
// The sections that name a layout hold one URL of each shape that a crawl of
// the application met. The later ones add URLs that no open page links to.
// The rows are model-labelled.
func TestPresetsOnTheirApplicationsURLs(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			table, err := os.ReadFile("testdata/" + name + ".txt")
			expect.NoError(t, err)
			group := published(t, name)

			rows := make(map[string]int)
			for line := range strings.Lines(string(table)) {
				want, url, _ := strings.Cut(strings.TrimSpace(line), " ")
				if want == "" || want == "#" {
					continue
				}
				rows[want]++
				if verdict := group.Match(url); verdict.Allowed != (want == "open") {
					t.Errorf("%s should be %s; the deciding line is %q", url, want, verdict.Rule)
				}
			}
			if len(rows) != 2 || rows["open"] == 0 || rows["closed"] == 0 {
				t.Errorf("the table needs open and closed URLs, and has %v", rows)
			}
		})
	}
}

func TestReportedURLs(t *testing.T) {
	for _, row := range corpus.Rows[struct {
		Preset, URL string
		Closed      bool
	}](t, "preset-urls.jsonl") {
		if verdict := published(t, row.Preset).Match(row.URL); verdict.Allowed == row.Closed {
			t.Errorf("%+v: the deciding line is %q", row, verdict.Rule)
		}
	}
}

// published returns the * group of a site that has the preset.
func published(t *testing.T, name string) matcher.Group {
	t.Helper()
	patterns, err := Patterns(name)
	expect.NoError(t, err)
	p := policy.Default()
	p.Disallow = patterns
	// cgit and many other origins have this line, and it must outrank no pattern.
	file := publish.NewEdit(p, nil).Apply([]byte("User-agent: *\nAllow: /\n"))
	return matcher.Parse(file).For(matcher.Agent{})
}
