package replay_test

import (
	"encoding/base64"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/matcher"
)

var scale = flag.Int("scale", 1, "makes the logs with and without swarms so many times as long as 10,000 lines or so")

const (
	wednesday = 3 * 24 * 3600

	iPhone     = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/26.0 Mobile/15E148 Safari/604.1"
	android    = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"
	facebook   = "facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)"
	lightpanda = "Lightpanda/1.0"
)

var (
	articles = among(5000, shaped("/articles/#"))
	titles   = among(5000, shaped("/wiki/@"))
	readers  = people(1200, articles)
	engine   = crowd{visitors: 5, each: 200, pages: articles, agents: named(googlebot, bingbot), cached: true}
	diffs    = shaped("/view.php?page=@&diff=#")
)

// settings are the kinds of site and log on which each case is tried.
var settings = map[string]traffic{
	"plain": {}, "CDN": {cdn: true}, "no Referer field": {noReferer: true}, "CDN and no Referer field": {cdn: true, noReferer: true},
}

func generate(setting traffic, times int, crowds ...crowd) *traffic {
	setting.Rand = rand.New(rand.NewPCG(uint64(len(crowds)), uint64(times)))
	for _, c := range crowds {
		c.visitors *= times
		setting.add(c)
	}
	return &setting
}

// suggested returns the arguments of one option in a block.
func suggested(config, option string) (list []string) {
	for line := range strings.Lines(config) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), option+" "); ok {
			list = append(list, value)
		}
	}
	return list
}

func TestInnocentLogsHaveNoSwarm(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	once := func(visitors int, pages urls) crowd { return crowd{visitors: visitors, pages: pages, cached: true} }
	sudden := func(c *crowd) { c.from = wednesday }
	onPhones := func(c *crowd) { c.each, c.agents = 1, chromes(30) }
	search := shaped("/search?q=@")
	mailed := func(links ...string) crowd {
		return once(3000, shaped(links...)).with(sudden).with(func(c *crowd) { c.agents = named(iPhone, android) })
	}
	token := func(r *rand.Rand) string {
		return "/s/" + base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, r.Uint64()))[:7]
	}
	fetchers := func(c crowd, header string) crowd {
		return c.with(sudden).with(func(c *crowd) { c.agents = named(header) })
	}
	for name, crowds := range map[string][]crowd{
		"people only":                           {readers, engine},
		"people with three browsers":            {readers.with(func(c *crowd) { c.agents = chromes(3) })},
		"a popular article":                     {readers, once(4000, shaped("/articles/7")).with(sudden)},
		"a popular article with trackers":       {readers, once(4000, shaped("/articles/7?fbclid=^", "/articles/7?utm_source=@&u=#")).with(sudden)},
		"a popular series":                      {readers, once(4000, among(12, articles)).with(sudden)},
		"a busy search page":                    {readers, people(2000, search)},
		"a search page that is suddenly busy":   {readers, people(2000, search).with(sudden)},
		"searches from a cached front page":     {readers, once(3000, search).with(func(c *crowd) { c.referers = []string{"https://site.example/"} })},
		"a long tail, read from search engines": {readers, people(4000, shaped("/archive/#")).with(func(c *crowd) { c.each = 1 })},
		"a sudden rush of such searches":        {readers, once(3000, search).with(sudden).with(func(c *crowd) { c.referers = []string{"https://site.example/"} })},
		"a link of their own for each reader":   {readers, people(4000, shaped("/articles/7?subscriber=^")).with(sudden).with(func(c *crowd) { c.each, c.referers = 1, nil })},
		"such links, and some full caches":      {readers, people(2400, shaped("/track/^")).with(sudden).with(onPhones), once(600, shaped("/track/^")).with(sudden).with(onPhones)},
		"a newsletter, read on phones":          {readers, engine, mailed("/blog/news?subscriber=#")},
		"a newsletter whose link has more":      {readers, mailed("/blog/2026/news?issue=42&uid=#&lang=en")},
		"a newsletter with many links": {readers, mailed("").with(func(c *crowd) {
			c.pages = func(r *rand.Rand) string { return among(25, shaped("/blog/@"))(r) + shaped("?subscriber=#")(r) }
		})},
		"many articles with trackers":         {readers, mailed("/blog/@?fbclid=^")},
		"a month of newsletters":              {readers, mailed("/blog/a?s=^", "/blog/b?s=^", "/blog/c?s=^", "/blog/d?s=^")},
		"a newsletter whose readers click on": {readers, mailed("/blog/news?subscriber=#"), people(300, articles).with(func(c *crowd) { c.landing = shaped("/blog/news?subscriber=#") })},
		"personal links on phones":            {readers, mailed("/s/^")},
		"short personal links on phones":      {readers, mailed("").with(func(c *crowd) { c.pages = token })},
		"personal links with two values":      {readers, once(3000, shaped("/c/^/^")).with(sudden).with(func(c *crowd) { c.cached = false })},
		"previews of personal links":          {readers, fetchers(once(4000, shaped("/invite/^")), facebook)},
		"previews of popular articles":        {readers, fetchers(once(4000, among(200, articles)), facebook)},
		"an assistant that some people use":   {readers, fetchers(once(500, articles), lightpanda)},
		"bookmarks and a full cache":          {readers, once(1200, articles)},
		"a launch":                            {people(200, articles), people(2500, shaped("/articles/#")).with(sudden)},
		"feed readers":                        {readers, once(3000, shaped("/feed.xml", "/feed/")).with(func(c *crowd) { c.agents = chromes(1) })},
		"monitors":                            {readers, {visitors: 10, each: 500, pages: shaped("/health?t=#"), agents: chromes(1), cached: true}},
		"an app's API":                        {readers, once(4000, shaped("/v1/items/#")).with(sudden).with(func(c *crowd) { c.agents = named("okhttp/4.12.0", "Trains/2.1 CFNetwork/1490 Darwin/23.2.0") })},
		"an API with a browser's header":      {readers, once(4000, shaped("/api/items/#")).with(func(c *crowd) { c.agents = chromes(1) })},
		"downloads":                           {readers, once(3000, shaped("/papers/#.pdf"))},
		"a newsletter's redirects":            {readers, once(400, shaped("/c/^")).with(sudden).with(func(c *crowd) { c.status = 302 })},
		"a search engine's many addresses":    {readers, once(4000, diffs).with(sudden).with(func(c *crowd) { c.agents = named(googlebot, bingbot) })},
	} {
		for where, setting := range settings {
			t.Run(name+"/"+where, func(t *testing.T) {
				t.Parallel()
				if s := run(t, generate(setting, *scale, crowds...).String()); len(s.Swarms) > 0 || s.Config != "" {
					t.Errorf("got a swarm on %s: %q", s.Swarms[0].Family, s.Swarms[0].Signs)
				}
			})
		}
	}
}

func TestSwarmsAreFoundAndClosedOut(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	few, rotating, old := chromes(2), chromes(60), among(200, shaped("Mozilla/5.0 (X11; Linux x86_64) Chrome/49.0.#.0 Safari/537.36"))
	wiki := people(1200, titles)
	tests := []struct {
		name                     string
		crowds                   []crowd
		family, patterns, preset string
		missedOn                 string // matches the names of the settings that hide too many signs
	}{
		{name: "identical headers", crowds: []crowd{readers, engine, swarm(3000, diffs, few, wednesday)}, family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff="},
		{name: "rotating headers", crowds: []crowd{readers, swarm(3000, diffs, rotating, wednesday)}, family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "no Referer"},
		{name: "rotating headers all week", crowds: []crowd{readers, swarm(3000, diffs, rotating, 0)}, family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "CDN|no Referer"},
		{name: "old headers all week", crowds: []crowd{readers, swarm(3000, diffs, agents(old), 0)}, family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "CDN and"},
		{
			name: "a search engine's Referer", family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "CDN",
			crowds: []crowd{readers, swarm(3000, diffs, agents(old), 0).with(func(c *crowd) { c.referers = []string{"https://search.example/"} })},
		},
		{
			name: "up to eight requests each", family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "CDN|no Referer",
			crowds: []crowd{readers, swarm(800, diffs, few, wednesday).with(func(c *crowd) { c.each = 8 })},
		},
		{name: "the blame of scripts and other files", crowds: []crowd{readers, swarm(3000, shaped("/repo/blame/^/@.js", "/repo/blame/^/@.c", "/repo/blame/^/@.h"), few, wednesday)}, family: "/repo/blame/*", patterns: "/repo/blame/", missedOn: "no Referer"},
		{
			name: "a search engine's Referer, twice from some addresses", family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "CDN|no Referer",
			crowds: []crowd{readers, swarm(2000, diffs, agents(old), wednesday).with(func(c *crowd) { c.each, c.referers, c.neverClicks = 2, []string{"https://search.example/"}, true })},
		},
		{
			name: "a path that repeats itself", family: "/a/b/*", patterns: "/a/b/a/", missedOn: "CDN and",
			crowds: []crowd{readers, people(100, shaped("/a/b/index.html")), swarm(3000, func(r *rand.Rand) string { return strings.Repeat("/a/b", 2+r.IntN(20)) + "/" + word(r) }, few, wednesday)},
		},
		{name: "a small one", crowds: []crowd{readers, swarm(300, diffs, few, wednesday)}, family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff="},
		{name: "made-up names", crowds: []crowd{readers, swarm(3000, diffs, named("@Bot/1.0", "@/2.#", "Mozilla/5.0 (compatible; @Crawler/1.0)"), 0)}, family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff="},
		{
			name: "a forged Referer", family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=",
			crowds: []crowd{readers, swarm(3000, diffs, few, wednesday).with(func(c *crowd) { c.referers = []string{"https://site.example/"} })},
		},
		{
			name: "two or three requests each", family: "/view.php?diff=*&page=*", patterns: "/view.php?*&diff=", missedOn: "CDN and",
			crowds: []crowd{readers, swarm(1500, diffs, few, wednesday).with(func(c *crowd) { c.each = 3 })},
		},
		{name: "the whole log", crowds: []crowd{swarm(6000, diffs, rotating, 0)}, family: "/view.php?diff=*&page=*", missedOn: "no Referer"},
		{name: "the whole log, on content", crowds: []crowd{swarm(6000, shaped("/p/@"), few, 0)}, family: "/p/*"},
		{
			name: "among people who search", family: "/search?q=*", patterns: "/search?q=", missedOn: "CDN and",
			crowds: []crowd{readers, clickers(300, shaped("/search?q=@")), swarm(4000, shaped("/search?q=@"), few, wednesday)},
		},
		{name: "on the articles", crowds: []crowd{readers, engine, swarm(4000, shaped("/articles/#"), few, wednesday)}, family: "/articles/*", missedOn: "CDN and"},
		{name: "on a wiki's titles", crowds: []crowd{wiki, swarm(4000, shaped("/wiki/@"), rotating, wednesday)}, family: "/wiki/*", missedOn: "CDN|no Referer"},
		{name: "on few articles, again and again", crowds: []crowd{readers, swarm(4000, among(400, articles), few, wednesday)}, family: "/articles/*", missedOn: "CDN and"},
		{name: "on pages at the root", crowds: []crowd{people(1200, shaped("/@")), swarm(4000, shaped("/@"), few, wednesday)}, family: "/*", missedOn: "CDN and"},
		{name: "on posts by number", crowds: []crowd{people(1200, shaped("/?p=#")), swarm(4000, shaped("/?p=#"), few, wednesday)}, family: "/?p=*", missedOn: "CDN and"},
		{name: "a calendar", crowds: []crowd{readers, swarm(3000, shaped("/calendar/#/#"), few, wednesday)}, family: "/calendar/*/*", patterns: "/calendar/*/"},
		{
			name: "a shop's filters", family: "/shop?*", patterns: "/shop?",
			crowds: []crowd{people(1200, shaped("/shop", "/item/#")), swarm(3000, shaped("/shop?@=#&@=#"), few, wednesday)},
		},
		{
			name: "MediaWiki", family: "/w/index.php?*", preset: "mediawiki",
			crowds: []crowd{wiki, swarm(3000, shaped("/w/index.php?title=@&oldid=#", "/w/index.php?title=@&action=history"), few, wednesday)},
		},
		{
			name: "cgit", family: "/*?id=*", preset: "cgit",
			crowds: []crowd{readers, swarm(3000, shaped("/@/commit/?id=^", "/@/tree/@/@.c?id=^"), few, wednesday)},
		},
		{
			name: "views deep in a forge", family: "/*", patterns: "/*/blame/ /*/commit/",
			crowds: []crowd{readers, swarm(3000, shaped("/@/@/commit/^", "/@/@/blame/^/@.go"), few, wednesday)}, missedOn: "CDN and",
		},
		{
			name: "Gitea", family: "/*", preset: "gitea", missedOn: "CDN and",
			crowds: []crowd{readers, swarm(3000, shaped("/@/@/commit/^", "/@/@/src/commit/^/@.go", "/@/@/blame/commit/^/@.go"), few, wednesday)},
		},
		{
			name: "gitweb", family: "/git/?a=*&h=*&p=*", preset: "gitweb",
			crowds: []crowd{readers, swarm(3000, shaped("/git/?p=tool.git;a=commitdiff;h=^"), few, wednesday)},
		},
		{
			name: "DokuWiki", family: "/doku.php?do=*&id=*&rev=*", preset: "dokuwiki",
			crowds: []crowd{people(1200, shaped("/doku.php?id=@")), swarm(3000, shaped("/doku.php?id=@&do=diff&rev=#"), few, wednesday)},
		},
		{
			name: "WordPress", family: "/*?replytocom=*", preset: "wordpress",
			crowds: []crowd{people(1200, shaped("/@/")), swarm(3000, shaped("/@/?replytocom=#"), few, wednesday)},
		},
		{
			name: "MediaWiki's lists with no title", family: "/w/index.php?days=*&limit=*&target=*", preset: "mediawiki",
			crowds: []crowd{wiki, swarm(3000, shaped("/w/index.php?days=#&limit=#&target=@"), few, wednesday)},
		},
		{
			name: "Gitea's filters under a prefix", family: "/git/ann/tool/issues?labels=*&state=*&type=*", preset: "gitea",
			crowds: []crowd{readers, swarm(3000, shaped("/git/ann/tool/issues?type=all&state=open&labels=#"), few, wednesday)},
		},
		{
			name: "WordPress's calendar", family: "/events/?tribe-bar-date=*", preset: "wordpress",
			crowds: []crowd{readers, swarm(3000, shaped("/events/?tribe-bar-date=#"), few, wednesday)},
		},
		{
			name: "a catalogue's facets", family: "/catalog?f%5Bauthor%5D%5B%5D=*", preset: "facets",
			crowds: []crowd{readers, swarm(3000, shaped("/catalog?f%5Bauthor%5D%5B%5D=@"), few, wednesday)},
		},
		{
			name: "a search that only looks like WordPress's", family: "/find?s=*", patterns: "/find?s=",
			crowds: []crowd{readers, swarm(3000, shaped("/find?s=@"), few, wednesday)},
		},
	}
	for _, tt := range tests {
		for where, setting := range settings {
			if tt.missedOn != "" && regexp.MustCompile(tt.missedOn).MatchString(where) {
				continue
			}
			t.Run(tt.name+"/"+where, func(t *testing.T) {
				t.Parallel()
				log := generate(setting, *scale, tt.crowds...)
				s := run(t, log.String())
				if len(s.Swarms) != 1 {
					t.Fatalf("got %d swarms: %+v", len(s.Swarms), s.Swarms)
				}
				got, patterns := s.Swarms[0], tt.patterns
				if setting.cdn && setting.noReferer {
					patterns = "" // nothing shows who is a person, so nothing is known to be harmless
				}
				if got.Family != tt.family || strings.Join(suggested(s.Config, "disallow"), " ") != patterns || strings.Join(suggested(s.Config, "preset"), " ") != tt.preset {
					t.Errorf("got a swarm on %s, and\n%s", got.Family, s.Config)
				}
				truth := len(slices.DeleteFunc(log.lines, func(l logLine) bool { return !l.isSwarm }))
				if ratio := float64(got.Requests) / float64(truth); ratio < 0.85 || ratio > 1.1 && !setting.cdn {
					t.Errorf("got %d requests, want about %d", got.Requests, truth)
				}
			})
		}
	}
}

func TestWhatIsSaidOfASwarmInALongLog(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	lost := engine.with(func(c *crowd) { c.visitors, c.each, c.pages = 1, 30, diffs })
	log := generate(traffic{}, 20, readers, engine, lost, clickers(100, diffs), swarm(4000, diffs, chromes(2), wednesday))
	s := run(t, log.String())
	if len(s.Swarms) != 1 || s.Requests < 200_000 {
		t.Fatalf("got %+v in %d requests", s.Swarms, s.Requests)
	}
	var want replay.Touched
	for _, l := range log.lines {
		switch {
		case !strings.HasPrefix(l.uri, "/view.php"):
		case l.isSwarm:
			want.Swarm++
		case l.agent == googlebot || l.agent == bingbot:
			want.SearchEngines++
		default:
			want.People++
		}
	}
	got := s.Swarms[0]
	for name, pair := range map[string][2]int64{
		"requests": {got.Requests, want.Swarm}, "addresses": {got.Addresses, want.Swarm}, "requests with the first header": {got.Headers[0].Requests, want.Swarm / 2},
		"requests of people": {got.Touched.People, want.People}, "requests of search engines": {got.Touched.SearchEngines, want.SearchEngines},
		"per mille of the time": {int64(1000 * got.Share.ServerTime), 1000 * want.Swarm / s.Requests},
	} {
		if math.Abs(float64(pair[0])/float64(pair[1])-1) > 0.05 {
			t.Errorf("got %d %s, want about %d", pair[0], name, pair[1])
		}
	}
	if late := got.Began.Sub(noon.Add(wednesday * time.Second)); late.Abs() > 10*time.Minute || len(got.Signs) != 7 || !got.Approximate || got.Disallowed {
		t.Errorf("got %+v, which began %v late", got, late)
	}
}

func TestFiltersAreClosedAlthoughPeopleUseThem(t *testing.T) {
	filters := func(r *rand.Rand) string {
		names := []string{"colour=", "size=", "maker=", "width=", "heel="}
		r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		return "/shoes?" + strings.Join(names[:2+r.IntN(3)], word(r)+"&") + "1"
	}
	s := run(t, generate(traffic{}, 1, people(800, shaped("/shoes", "/shoes?page=#")), people(400, filters).with(func(c *crowd) { c.landing = shaped("/shoes") }), swarm(3000, filters, chromes(2), wednesday)).String())
	if s.Touched.Swarm < 2900 || s.Touched.People > 1100 {
		t.Errorf("got %+v for\n%s", s.Touched, s.Config)
	}
}

func TestTwoSwarmsShareOneBlock(t *testing.T) {
	s := run(t, generate(traffic{}, 1, readers, swarm(3000, diffs, chromes(2), wednesday), swarm(1000, shaped("/find?q=@"), chromes(1), 0)).String())
	if len(s.Swarms) != 2 || len(suggested(s.Swarms[1].Config, "disallow")) != 1 || len(suggested(s.Config, "disallow")) != 2 {
		t.Errorf("got %+v and\n%s", s.Swarms, s.Config)
	}
}

func TestTextFromALogStaysTextInTheBlock(t *testing.T) {
	plain := regexp.MustCompile(`^/[\w/*?&=.%]+\$?$`)
	for _, text := range []string{"{env.HOME}", "{$HOME}", "a\n}\nrespond x", "a b", `a"b`, "a`b", "<<EOF", "a$", `a\`, "aż\x1b\xff", "%", strings.Repeat("x", 100)} {
		for _, shape := range []string{"/%[1]s#/search?%[1]s=%[2]s", "/diff/%[2]s/%[1]s", "/search?&%[1]s=%[2]s"} {
			uri := func(r *rand.Rand) string { return fmt.Sprintf(shape, text, word(r)) }
			log := generate(traffic{}, 1, people(100, articles), swarm(300, uri, chromes(1), wednesday))
			config := run(t, log.String()).Config
			patterns := suggested(config, "disallow")
			if len(patterns) != 1 || strings.Count(config, "\n") != 7 || !plain.MatchString(patterns[0]) {
				t.Errorf("%q gave\n%s", uri(log.Rand), config)
			} else if pattern, _ := matcher.NewPattern(patterns[0], false); !pattern.Match(strings.ReplaceAll(uri(log.Rand), "#", "%23")) {
				t.Errorf("%q gave %s, which misses it", uri(log.Rand), patterns[0])
			}
		}
	}
}

func TestForgedReferersDoNotHideASwarm(t *testing.T) {
	plain := swarm(2000, diffs, chromes(1), 0)
	forging := plain.with(func(c *crowd) { c.referers = []string{"https://site.example/"} })
	log := generate(traffic{}, 1, people(100, articles), plain, forging)
	once := run(t, log.String())
	log.lines = append(log.lines, slices.DeleteFunc(slices.Clone(log.lines), func(l logLine) bool { return l.referer == "-" })...)
	for name, s := range map[string]replay.Summary{"written once": once, "the forgers written twice": run(t, log.String())} {
		if len(s.Swarms) != 1 || strings.Join(suggested(s.Config, "disallow"), " ") != "/view.php?*&diff=" {
			t.Errorf("%s: got %+v", name, s.Swarms)
		}
	}
}
