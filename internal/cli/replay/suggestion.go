package replay

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/caddyrobots/caddy-robots/internal/preset"
)

// A Suggestion is a block for a Caddyfile that stops a swarm.
type Suggestion struct {
	Config  string  `json:"suggested_config"`
	Touched Touched `json:"touched"`
}

// Touched counts the requests for pages that a Suggestion's patterns and presets match.
type Touched struct {
	Swarm         int64 `json:"swarm"`
	People        int64 `json:"people"`
	SearchEngines int64 `json:"search_engines"`
}

// A closure is what to disallow.
type closure struct{ presets, patterns []string }

func (c closure) with(other closure) closure {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return closure{union(c.presets, other.presets), union(c.patterns, other.patterns)}
}

// applications holds, for each preset, shapes of URL that no other application has.
var applications = sync.OnceValue(func() map[string]*regexp.Regexp {
	const views = `/(commit|diff|rawdiff|patch|tree|plain|blame|log)(/[^?]*)?\?(.*&)?`
	return map[string]*regexp.Regexp{
		"mediawiki": regexp.MustCompile(`(/|title=)Special(:|%3A)[A-Z]|index\.php\?(.*&)?(oldid=\d|title=.*&action=(history|info)(&|$))`),
		"dokuwiki":  regexp.MustCompile(`/doku\.php[/?]|[?&]do=(backlink|export_(raw|xhtml))(&|$)|[?&]do=diff&rev2(\[|%5B)`),
		"cgit":      regexp.MustCompile(views + `id=[0-9a-f]{40}(&|$)|(\.git|/cgit[^?]*)` + views + `id=[0-9a-f]{7}`),
		"gitweb":    regexp.MustCompile(`\?p=[^;&]+(;|\.git&)a=(blame|blob|commit|history|log|patch|shortlog|snapshot|tree)|/gitweb\.cgi[/?]`),
		"wordpress": regexp.MustCompile(`[?&]replytocom=\d|/wp-login\.php`),
	}
})

// close names a preset only if the swarm's URLs are its application's, and it closes most of them.
func (v *survey) close(members crowd) closure {
	c := closure{patterns: v.patterns(members.thin(1000))}
	members = members.thin(200)
	for name, shape := range applications() {
		patterns, _ := preset.Patterns(name) // a test holds the names to the presets'
		if members.share(func(h *hit) bool { return shape.MatchString(h.uri) }) >= 0.3 && members.share(matchesAny(patterns)) >= 0.5 {
			c.presets = append(c.presets, name)
		}
	}
	return c.with(closure{})
}

func (v *survey) suggest(c closure, members crowd) Suggestion {
	lines, closed := []string{"robots {"}, slices.Clone(c.patterns)
	for _, name := range c.presets {
		patterns, _ := preset.Patterns(name)
		lines, closed = append(lines, "preset "+name), append(closed, patterns...)
	}
	for _, pattern := range c.patterns {
		lines = append(lines, "disallow "+pattern)
	}
	lines = append(lines, "challenge",
		"# Set this to the number of pages that the origin can work on at once,",
		"# such as PHP's pm.max_children. If in doubt, take its number of cores.",
		"capacity 4")

	matches := matchesAny(closed)
	touched := func(r *reservoir, c crowd) int64 { return r.scale(c.share(matches) * float64(len(c))) }
	return Suggestion{
		Config: strings.Join(lines, "\n\t") + "\n}\n",
		Touched: Touched{
			Swarm:         v.visits.scale(members.thin(1000).share(matches) * float64(len(members))),
			People:        touched(&v.visits, v.suspects.where(func(h *hit) bool { return !v.isAccused(h) })),
			SearchEngines: touched(&v.searches, v.searches.crowd()),
		},
	}
}
