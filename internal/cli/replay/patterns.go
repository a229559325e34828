package replay

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/preset"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	maxPatterns      = 12 // for one swarm
	maxPatternLength = 160
)

// These tell what the words in a URL say about it.
var (
	// idParam is a parameter that picks a piece of content, and viewParam one with the value that picks a view.
	idParam   = regexp.MustCompile(`(?i)^(\w*id|p|t|f|title|page|article|post|topic|showtopic|thread|product|item|slug|name)=?$`)
	viewParam = regexp.MustCompile(`^(a|act|action|cmd|do|mode|op|task|view)=[A-Za-z_]+$`)
	// serviceWord marks a URL that is for programs.
	serviceWord = regexp.MustCompile(`(?i)\b(api|graphql|rest|wp-json|ajax|oembed|feeds?|rss|ics|download|unsubscribe|token)\b`)
	// tracker is a mark of social sites, advertisements and newsletters, which makes every reader's URL a new one.
	tracker = regexp.MustCompile(`[?&;](utm_\w*|\w*clk?id|ref_src|share|si|igsh(id)?|mc_[ce]id|_hsenc|mkt_tok|[gw]braid|srsltid)=`)
	// opaque is a segment or a value that is a number or a random token.
	opaque = regexp.MustCompile(`[^/?&;=]*(\d|[a-z][A-Z])[^/?&;=]*`)
	// notPlain is what could mean something in a Caddyfile or a pattern.
	notPlain = regexp.MustCompile(`([^A-Za-z0-9/_.~%:=&;,+@?\[\]()-]|\*)+`)
)

// pathWidths returns ways to make a pattern of a swarm's path, from the narrowest to the widest.
func pathWidths(members crowd) []func(path string) string {
	counts := map[string]int{}
	for _, h := range members {
		for segment := range strings.SplitSeq(h.path(), "/") {
			counts[segment]++
		}
	}
	// What many of the paths share is kept, as in /*/commit/*.
	shared := func(path string) string {
		segments := strings.Split(path, "/")
		for i, segment := range segments {
			if 20*counts[segment] < len(members) || segment == "" && i > 0 && segments[i-1] == "*" {
				segments[i] = "*"
			}
		}
		return strings.Join(slices.CompactFunc(segments, func(a, b string) bool { return a == "*" && b == "*" }), "/")
	}
	top := func(n int) func(string) string { return func(path string) string { return topOf(path, n) } }
	return []func(string) string{func(path string) string { return path }, shared, top(3), top(2), top(1), top(0)}
}

// patterns returns the narrowest few that cover nearly all of a swarm, less those that could do harm.
func (v *survey) patterns(members crowd) []string {
	markers := markersOf(members)
	for _, marked := range []bool{true, false} {
		for _, width := range pathWidths(members) {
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
			patterns, covered := members.commonest(maxPatterns, patternOf)
			if covered < 0.98 {
				continue
			}
			groups := members.by(patternOf)
			patterns = slices.DeleteFunc(patterns, func(p string) bool { return 200*len(groups[p]) < len(members) || !v.isHarmless(groups[p], p) })
			// Small parts of the content add up, and a swarm that is mostly on content is on more of it in the rest.
			if closed := members.where(matchesAny(patterns)); 2*len(closed) < len(members) || !v.isHarmless(closed, patterns...) {
				return nil
			}
			return patterns
		}
	}
	return nil
}

// isHarmless reports whether the log shows that the site can do without the URLs that some patterns match, which were
// made for the hits. People must hardly ever arrive by them from outside, and search engines must have little use for them.
func (v *survey) isHarmless(hits crowd, patterns ...string) bool {
	matches := matchesAny(patterns)
	if !v.site.known || !hits.arePages() || matches(&hit{knownURL: &knownURL{uri: "/"}}) {
		return false
	}
	// A URL that does no more than pick a page is likely to be content, or one of a preset's exceptions.
	mostRead, mostCrawled := 0.5, 0.05
	if hits.share((*hit).picksPage) >= 0.5 {
		if slices.ContainsFunc(preset.Names(), hits[0].site.hasPreset) {
			return false
		}
		mostRead, mostCrawled = 0.1, 0.01
	}
	read := v.people.where(matches)
	return v.people.where((*hit).isArrival).share(matches) <= 0.02 && read.share((*hit).isArrival) <= 0.2 &&
		v.people.share(matches) <= mostRead && v.searches.hits.share(matches) <= mostCrawled
}

func (h *hit) picksPage() bool {
	return !slices.ContainsFunc(slices.Collect(params(h.query())), func(param string) bool { return !idParam.MatchString(markerOf(param)) })
}

// asPattern makes text from a log safe to stand in a Caddyfile: a wildcard takes the place of whatever is not plain.
// The anchor is added unless the pattern's end is open.
func asPattern(text, anchor string) string {
	if text = pathExcerpt(text); len(text) > maxPatternLength {
		text = strings.TrimRight(text[:maxPatternLength], "%"+hexDigits) + "*" // an escape must not be cut in two
	}
	pattern, isOpen := strings.CutSuffix(notPlain.ReplaceAllString(text, "*"), "*")
	if isOpen {
		return pattern
	}
	return pattern + anchor
}

// markersOf picks, for each hit, the parameter that most of the swarm has, and that does more than pick
// a page. It gives it as a pattern for a query, such as "sort=" or "*&action=history".
func markersOf(members crowd) map[*hit]string {
	scores := map[string]int{}
	for _, h := range members {
		for param := range params(h.query()) {
			switch marker := markerOf(param); {
			case idParam.MatchString(marker):
				scores[marker]++
			case marker == param:
				scores[marker] += 400
			default:
				scores[marker] += 100
			}
		}
	}
	markers := map[*hit]string{}
	for _, h := range members {
		best := slices.MaxFunc(append(slices.Collect(params(h.query())), ""), func(a, b string) int { return cmp.Compare(scores[markerOf(a)], scores[markerOf(b)]) })
		if at := strings.Index(h.query(), best); at > 0 {
			markers[h] = "*" + h.query()[at-1:at]
		}
		markers[h] += markerOf(best)
	}
	return markers
}

func markerOf(param string) string {
	if viewParam.MatchString(param) {
		return param
	}
	if name, _, ok := strings.Cut(param, "="); ok {
		return fold(name) + "="
	}
	return fold(param)
}

func matchesAny(patterns []string) func(*hit) bool {
	var spelled []string // as the site would publish them
	for _, pattern := range patterns {
		spelled = append(spelled, policy.Spellings(pattern)...)
	}
	group := matcher.Parse([]byte("User-agent: *\nDisallow: " + strings.Join(spelled, "\nDisallow: "))).For(matcher.Agent{})
	return func(h *hit) bool { return !group.Match(h.uri).Allowed }
}
