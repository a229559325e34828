package replay

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/caddyrobots/caddy-robots/internal/preset"
)

// A Suggestion is a block for a Caddyfile that stops a swarm.
type Suggestion struct {
	Config  string   `json:"suggested_config"` // only the lines that the site lacks; empty if it lacks none
	Advice  []string `json:"advice,omitempty"` // what to do that is no line to add
	Touched Touched  `json:"touched"`
}

// Touched counts the requests for pages that a Suggestion's patterns and presets match.
type Touched struct {
	Swarm         int64 `json:"swarm"`
	People        int64 `json:"people"`
	SearchEngines int64 `json:"search_engines"`
}

// A closure is what to disallow, and which fetchers to bind to it.
type closure struct{ presets, patterns, names []string }

func (c closure) with(other closure) closure {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return closure{union(c.presets, other.presets), union(c.patterns, other.patterns), union(c.names, other.names)}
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

// applicationOf returns the name of the preset for the application whose URLs some of the hits have, or "".
func applicationOf(c crowd) string {
	for _, name := range preset.Names() {
		if shape := applications()[name]; shape != nil && c.share(func(h *hit) bool { return shape.MatchString(h.uri) }) >= 0.2 {
			return name
		}
	}
	return ""
}

// close finds what the site lacks against a swarm. A known application gets its preset
// and no patterns, which could close what the preset takes care to leave open.
func (v *survey) close(members crowd) closure {
	var c closure
	for _, h := range members {
		if h.client.Entry != nil && !h.site.treatsAsCrawler(h.client.Client) {
			c.names = append(c.names, h.client.Name)
		}
	}
	open := members.where(func(h *hit) bool { return h.disallower == nil }).thin(1000)
	name := applicationOf(members.thin(200))
	patterns, _ := preset.Patterns(name) // with no name there are none
	switch {
	case 10*members.share(func(h *hit) bool { return h.disallower == nil }) < 1:
	case name == "":
		c.patterns = v.patterns(open)
	case open.share(matchesAny(patterns)) >= 0.2 && !open[0].site.hasPreset(name):
		c.presets = []string{name}
	}
	return c.with(closure{})
}

func (v *survey) suggest(c closure, members crowd) Suggestion {
	var lines []string
	closed, site := slices.Clone(c.patterns), members[len(members)/2].site
	for _, name := range c.presets {
		patterns, _ := preset.Patterns(name)
		lines, closed = append(lines, "preset "+name), append(closed, patterns...)
	}
	for _, pattern := range c.patterns {
		lines = append(lines, "disallow "+pattern)
	}
	var out Suggestion
	for _, name := range c.names {
		lines = append(lines, "treat_as_crawler "+asArgument(name))
		out.Advice = append(out.Advice, "treat_as_crawler refuses "+name+" on disallowed URLs only. The block option would refuse it everywhere, even when it works for somebody.")
	}
	if !site.hasChallenge {
		lines = append(lines, "challenge")
	}
	if !site.hasCapacity {
		lines = append(lines, "# Set this to the number of pages that the origin can work on at once,",
			"# such as PHP's pm.max_children. If in doubt, take its number of cores.", "capacity 4")
	}
	if len(lines) > 0 {
		out.Config = "robots {\n\t" + strings.Join(lines, "\n\t") + "\n}\n"
	}
	if site.Policy().Observe {
		out.Advice = append(out.Advice, `The site only observes, and stops nobody until you remove "mode observe".`)
	}
	if site.hasChallenge && !site.isStrict() && members.share(func(h *hit) bool { return h.gotThrough && h.hasReferer() }) >= 0.1 {
		out.Advice = append(out.Advice, "Those that got through posed as clicks inside the site. "+strictRemedy)
	}

	matches := matchesAny(closed)
	touched := func(r *reservoir, c crowd) int64 { return r.scale(c.share(matches) * float64(len(c))) }
	out.Touched = Touched{
		Swarm:         v.visits.scale(members.thin(1000).share(matches) * float64(len(members))),
		People:        touched(&v.visits, v.suspects.where(func(h *hit) bool { return !v.isAccused(h) })),
		SearchEngines: touched(&v.searches, v.searches.crowd()),
	}
	return out
}

// asArgument quotes a catalogue name if a Caddyfile would split it.
func asArgument(name string) string {
	if strings.Contains(name, " ") {
		return strconv.Quote(name)
	}
	return name
}
