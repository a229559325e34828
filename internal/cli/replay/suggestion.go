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

// applications holds, for each preset, shapes of URL that no other application has.
var applications = sync.OnceValue(func() map[string]*regexp.Regexp {
	const views = `/(commit|diff|rawdiff|patch|tree|plain|blame|log)(/[^?]*)?\?(.*&)?`
	return map[string]*regexp.Regexp{
		"mediawiki": regexp.MustCompile(`(/|title=)Special(:|%3A)[A-Z]|index\.php\?(.*&)?(oldid=\d|hide(bots|minor|liu)=|mobileaction=|days=\d+&(.*&)?(limit|target)=|(limit|target)=.*&days=\d|title=.*&action=(history|info)(&|$))`),
		"dokuwiki":  regexp.MustCompile(`/doku\.php[/?]|[?&]do=(backlink|export_(raw|xhtml))(&|$)|[?&]do=diff&rev2(\[|%5B)`),
		"cgit":      regexp.MustCompile(views + `id=[0-9a-f]{40}(&|$)|(\.git|/cgit[^?]*)` + views + `id=[0-9a-f]{7}`),
		"gitweb":    regexp.MustCompile(`\?p=[^;&]+(;|\.git&)a=(blame|blob|commit|history|log|patch|shortlog|snapshot|tree)|/gitweb\.cgi[/?]`),
		"gitea":     regexp.MustCompile(`^(/[^/?]+){2,4}/((src|raw|blame|commits)/(commit/[0-9a-f]{40}|branch/|tag/)|(issues|pulls)\?(.*&)?type=all&(.*&)?state=)`),
		"wordpress": regexp.MustCompile(`[?&](replytocom=\d|add-to-cart=\d|query-\d+-page=|tribe-bar-date=|eventDisplay=)|/wp-login\.php|/(action|exact_date)~`),
		"facets":    regexp.MustCompile(`[?&]((f|f_inclusive|range)(\[|%5[Bb])|filter(\[]|%5[Bb]%5[Dd])=|f\.\w+=[^&]*equals|filtertype|query_type_)|opac-search\.pl\?.*limit=[a-z]|/(shop|product-category)/.*[?&]filter_`),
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

// close returns the lines of a robots block that the site lacks against a swarm. A known application
// gets its preset and no patterns, which could close what the preset takes care to leave open.
func (v *survey) close(members crowd) (options []string) {
	for _, h := range members.where(func(h *hit) bool { return h.client.Entry != nil && !h.site.treatsAsCrawler(h.client.Client) }) {
		options = append(options, "treat_as_crawler "+asArgument(h.client.Name))
	}
	open, name := members.where(func(h *hit) bool { return h.disallower == nil }), applicationOf(members.thin(200))
	patterns, _ := preset.Patterns(name) // with no name there are none
	switch {
	case 10*len(open) < len(members):
	case name == "":
		for _, pattern := range v.patterns(open.thin(1000)) {
			options = append(options, "disallow "+pattern)
		}
	case open.thin(200).share(matchesAny(patterns)) >= 0.2 && !open[0].site.hasPreset(name):
		options = append(options, "preset "+name)
	}
	return options
}

func (v *survey) suggest(options []string, members crowd) (out Suggestion) {
	lines := slices.Compact(slices.Sorted(slices.Values(options)))
	// One swarm's patterns must not close what another's preset leaves open.
	if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "preset ") }) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "disallow ") })
	}
	var closed []string
	for _, line := range lines {
		switch option, argument, _ := strings.Cut(line, " "); option {
		case "disallow":
			closed = append(closed, argument)
		case "preset":
			patterns, _ := preset.Patterns(argument)
			closed = append(closed, patterns...)
		default:
			out.Advice = append(out.Advice, option+" refuses "+argument+" on disallowed URLs only. The block option would refuse it everywhere, even when it works for somebody.")
		}
	}
	site := members[len(members)/2].site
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
		SearchEngines: touched(&v.searches, v.searches.hits),
	}
	return out
}
