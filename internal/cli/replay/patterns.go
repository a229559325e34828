package replay

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	maxPatterns      = 12 // for one swarm
	maxPatternLength = 160
	minFilterShapes  = 12
)

// A vocabulary is what the words in a URL say about it.
type vocabulary struct {
	view     *regexp.Regexp // a page that an application generates from its content
	content  *regexp.Regexp // a folder that holds the content itself
	id       *regexp.Regexp // a parameter that picks a piece of content
	selector *regexp.Regexp // a parameter with the value that picks a view
	unsafe   *regexp.Regexp // what could mean something in a Caddyfile or a pattern
}

var words = sync.OnceValue(func() vocabulary {
	return vocabulary{
		view: regexp.MustCompile(`(?i)[/?&;=_*](commit\w*|diff|blame|log|patch|tree|plain|raw|snapshot|compare|history|oldid|rev|revisions?|edit|export|print\w*|` +
			`search|q|s|query|filter\w*|facets?|sort\w*|order\w*|calendar|date|replytocom|Special(:|%3A)\w*)([/?&;=.$]|$)`),
		content:  regexp.MustCompile(`(?i)^/(wiki|articles?|posts?|blog|news|docs?|products?|items?|pages?|topics?|threads?|stor(y|ies)|recipes?)/[*/$.a-z-]{0,7}$`),
		id:       regexp.MustCompile(`(?i)^(\w*id|p|t|f|title|page|article|post|topic|showtopic|thread|product|item|slug|name)=?$`),
		selector: regexp.MustCompile(`^((a|act|action|cmd|do|mode|op|task|view)=[A-Za-z_]+$|title=Special(:|%3A))`),
		unsafe:   regexp.MustCompile(`([^A-Za-z0-9/_.~%:=&;,+@?\[\]()-]|\*)+`),
	}
})

// pathWidths make a folded path's pattern, from the narrowest to the widest.
var pathWidths = []func(path string) string{
	func(path string) string { return path },
	func(path string) string { return upToView(path, len(path)) },
	func(path string) string { return upToView(path, 1) },
	func(path string) string { return upToView(path, 0) },
	func(path string) string { return topOf(path, 3) },
	func(path string) string { return topOf(path, 2) },
	func(path string) string { return topOf(path, 1) },
	func(string) string { return "/*" },
}

// upToView puts * for what follows the first segment that names a view, as in
// /repo/commit/*. Of the segments before that, it keeps so many, and puts * for the others.
func upToView(path string, keep int) string {
	parts := strings.Split(path, "/")
	view := slices.IndexFunc(parts, func(part string) bool { return words().view.MatchString("/" + part) })
	if view < 0 {
		return path
	}
	if view+1 < len(parts) {
		parts = append(parts[:view+1], "*")
	}
	if keep+1 < view {
		parts = slices.Replace(parts, keep+1, view, "*")
	}
	return strings.Join(parts, "/")
}

// patterns returns the narrowest few that cover nearly all of a swarm, less those that would close the site's content.
func (v *survey) patterns(members crowd) []string {
	markers := v.markers(members)
	// Parameters that come in many combinations are a list's filters, whatever their names.
	areFilters := len(members.by((*hit).queryShape)) >= minFilterShapes
	isView := func(p string) bool {
		return words().view.MatchString(p) || areFilters && strings.HasSuffix(p, "=") && !words().id.MatchString(p[strings.LastIndexAny(p, "?&;")+1:])
	}
	for _, width := range pathWidths {
		for _, marked := range []bool{true, false} {
			patternOf := func(h *hit) string {
				switch path := width(h.path()); {
				case h.query() == "":
					return asPattern(path, "$")
				case marked:
					return asPattern(path+"?"+markers[h], "")
				default:
					return asPattern(path+"?", "")
				}
			}
			if patterns, covered := members.commonest(maxPatterns, patternOf); covered >= 0.98 {
				groups := members.by(patternOf)
				patterns = slices.DeleteFunc(patterns, func(p string) bool {
					return 200*len(groups[p]) < len(members) || v.closesContent(p, isView(p), groups[p])
				})
				// Several small parts of the content may add up to the most of it.
				isPlain := func(p string) bool { return !isView(p) }
				if plain := slices.DeleteFunc(slices.Clone(patterns), isView); v.site.known && v.people.share(matchesAny(plain)) > 0.2 {
					return slices.DeleteFunc(patterns, isPlain)
				}
				return patterns
			}
		}
	}
	return nil
}

// asPattern makes text from a log safe to stand in a Caddyfile: a wildcard takes the place of whatever is not plain.
// The anchor is added unless the pattern's end is open.
func asPattern(text, anchor string) string {
	if len(text) > maxPatternLength {
		text = text[:maxPatternLength] + "*"
	}
	text = pathExcerpt(text)
	if start, isCut := strings.CutSuffix(text, "..."); isCut {
		text = start + "*"
	}
	pattern, isOpen := strings.CutSuffix(words().unsafe.ReplaceAllString(text, "*"), "*")
	if isOpen {
		return pattern
	}
	return pattern + anchor
}

// markers picks, for each hit, the parameter that best sets the swarm apart from people and search
// engines. It gives it as a pattern for a query, such as "sort=" or "*&action=history".
func (v *survey) markers(members crowd) map[*hit]string {
	count := func(c crowd) map[string]float64 {
		counts := map[string]float64{}
		for _, h := range c {
			for param := range params(h.query()) {
				counts[markerOf(param)] += 1 / float64(len(c))
			}
		}
		return counts
	}
	scores, theirs := count(members), count(slices.Concat(v.people, v.searches.crowd()).thin(len(members)))
	for marker, ours := range scores {
		scores[marker] = ours * ours / (ours + 4*theirs[marker])
		if words().id.MatchString(marker) && !words().view.MatchString("?"+marker) {
			scores[marker] /= 100
		} else if words().view.MatchString("?"+marker) || words().selector.MatchString(marker) {
			scores[marker] *= 4
		}
	}
	markers := map[*hit]string{}
	for _, h := range members {
		best, query := 0.0, h.query()
		for param := range params(query) {
			if marker := markerOf(param); scores[marker] > best {
				switch best = scores[marker]; {
				case strings.HasPrefix(query, param):
					markers[h] = marker
				case strings.Contains(query, ";"+param):
					markers[h] = "*;" + marker
				default:
					markers[h] = "*&" + marker
				}
			}
		}
	}
	return markers
}

func markerOf(param string) string {
	if selector := words().selector.FindString(param); selector != "" {
		return selector
	}
	if name, _, ok := strings.Cut(param, "="); ok {
		return fold(name) + "="
	}
	return fold(param)
}

// closesContent reports whether a pattern, made for some hits, may close what the site is for. It goes by how much
// of people's reading and of search engines' crawling it touches. The less a URL looks like a generated view, the less may that be.
func (v *survey) closesContent(pattern string, isView bool, hits crowd) bool {
	matches := matchesAny([]string{pattern})
	if matches(&hit{knownURL: &knownURL{uri: "/"}}) || strings.Trim(pattern, "/*?$.-_") == "" && pattern != "/?" {
		return true
	}
	isBare := func(h *hit) bool {
		return !slices.ContainsFunc(slices.Collect(params(h.query())), func(param string) bool { return !words().id.MatchString(markerOf(param)) })
	}
	most := 0.2
	switch {
	case isView:
		most = 0.5
	case hits.share(isBare) < 0.5: // they have parameters that do more than pick a page
	case !v.site.known || words().content.MatchString(pattern):
		return true
	default:
		most = 0.05
	}
	engines := v.searches.crowd()
	// Search engines lose their way in generated views too, so they have no say on those.
	return v.site.known && v.people.share(matches) > most || most < 0.2 && len(engines) >= minHits && engines.share(matches) > 0.2
}

func matchesAny(patterns []string) func(*hit) bool {
	group := matcher.Parse([]byte("User-agent: *\nDisallow: " + strings.Join(patterns, "\nDisallow: "))).For(matcher.Agent{})
	verdicts := map[*knownURL]bool{} // most hits are on a few URLs, and a preset has a hundred patterns
	return func(h *hit) bool {
		matches, known := verdicts[h.knownURL]
		if !known {
			matches = !group.Match(h.uri).Allowed
			verdicts[h.knownURL] = matches
		}
		return matches
	}
}
