// Package preset holds, for each of some common applications, the patterns that
// close the views which it generates without end.
//
// A preset is a file in the data folder, named after its application, so adding
// one needs no Go. It is a robots.txt with one * record of Disallow lines, and
// its first line is a comment that says what it closes. It cannot have Allow
// lines, which would open URLs that the origin's own file closes. A table of
// the application's URLs goes in testdata, under the same name.
package preset

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
	"github.com/caddyrobots/caddy-robots/matcher"
)

//go:embed data/*.txt
var files embed.FS

// forks maps an application to the one whose URLs, and so whose file, it shares.
var forks = map[string]string{"forgejo": "gitea"}

// Names returns the names of all presets, sorted.
func Names() []string {
	names := slices.Collect(maps.Keys(forks))
	entries, _ := files.ReadDir("data") // the folder is embedded, so it is there
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".txt"))
	}
	slices.Sort(names)
	return names
}

// Rules returns a preset's file, with its comments. The name may be in any letter case.
func Rules(name string) (*matcher.Rules, error) {
	names := Names()
	i := slices.Index(names, strings.ToLower(name))
	if i < 0 {
		known := "the presets are " + strings.Join(names, ", ")
		if near, ok := suggest.Nearest(name, names); ok {
			return nil, fmt.Errorf("unknown preset %q (did you mean %q?); %s", name, near, known)
		}
		return nil, fmt.Errorf("unknown preset %q; %s", name, known)
	}
	text, err := files.ReadFile("data/" + cmp.Or(forks[names[i]], names[i]) + ".txt")
	return matcher.Parse(text), err
}

// Patterns returns what a preset disallows. The error for an unknown name lists the known ones.
func Patterns(name string) ([]string, error) {
	rules, err := Rules(name)
	if err != nil {
		return nil, err
	}
	var patterns []string
	for l := range rules.Lines() {
		if l.Key == matcher.Disallow {
			patterns = append(patterns, l.Value)
		}
	}
	return patterns, nil
}
