package replay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/preset"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

func configured(change func(*policy.Policy)) *replay.Replay {
	p := policy.Default()
	change(p)
	return newReplay(p, "")
}

// options returns the lines of a suggested block, without its comments.
func options(config string) string {
	var lines []string
	for line := range strings.Lines(config) {
		if option, ok := strings.CutPrefix(line, "\t"); ok && option[0] != '#' {
			lines = append(lines, strings.TrimSpace(option))
		}
	}
	return strings.Join(lines, ", ")
}

func TestWhatPeopleOrSearchEnginesNeedStaysOpen(t *testing.T) {
	crawling := func(pages urls) crowd { return engine.with(func(c *crowd) { c.pages = pages }) }
	shop := shaped("/printers/@", "/laptops/@", "/cables/@")
	var departments []string
	for r := rand.New(rand.NewPCG(1, 1)); len(departments) < 12; {
		departments = append(departments, "/"+word(r)+"/@")
	}
	sections, variants := shaped("/prints/@", "/filters/@", "/history/@"), shaped("/products/@?variant=#")
	for name, tt := range map[string]struct {
		attacked urls
		others   []crowd
	}{
		"a shop's folders":                        {shop, []crowd{people(1200, shop), crawling(shop)}},
		"folders whose names sound like views":    {sections, []crowd{readers, people(300, sections), engine}},
		"products that people only click on":      {shop, []crowd{clickers(1200, shop)}},
		"products that only search engines fetch": {shop, []crowd{readers, engine, crawling(shop)}},
		"many small departments":                  {shaped(departments...), []crowd{readers, clickers(300, shaped(departments...))}},
		"variants that people arrive at":          {variants, []crowd{readers, people(100, variants)}},
		"variants that search engines fetch":      {variants, []crowd{readers, engine, crawling(variants)}},
		"a corner that few know, but from afar":   {diffs, []crowd{readers, people(15, diffs)}},
		"an API":                                  {shaped("/api/v2/find?q=@"), []crowd{readers, engine}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := run(t, generate(traffic{}, 1, append(tt.others, swarm(3000, tt.attacked, chromes(2), wednesday))...).String())
			if got := options(s.Config); len(s.Swarms) == 0 || got != "challenge, capacity 4" {
				t.Errorf("got %d swarms, and %s", len(s.Swarms), got)
			}
		})
	}
}

func TestOnlyLinesThatTheSiteLacksAreSuggested(t *testing.T) {
	attack := func(pages urls, header string) string {
		return generate(traffic{}, 1, people(300, articles), swarm(1000, pages, named(header), wednesday)).String()
	}
	views, special := attack(diffs, firefox), attack(shaped("/index.php?title=Special:WhatLinksHere/@", "/index.php?title=Special:RecentChanges&from=#"), firefox)
	mediawiki, _ := preset.Patterns("mediawiki")
	protect := func(p *policy.Policy) { p.Challenge, p.Capacity = new(policy.Challenge), 8 }
	for name, tt := range map[string]struct {
		log    string
		config func(*policy.Policy)
		want   string
	}{
		"a bare site":             {views, func(*policy.Policy) {}, "disallow /view.php?*&diff=, challenge, capacity 4"},
		"with challenge":          {views, func(p *policy.Policy) { p.Challenge = new(policy.Challenge) }, "disallow /view.php?*&diff=, capacity 4"},
		"with both options":       {views, protect, "disallow /view.php?*&diff="},
		"with a pattern too":      {views, func(p *policy.Policy) { protect(p); p.Disallow = []string{"/view.php"} }, ""},
		"robots.txt has the rule": {attack(shaped("/cgi-bin/find?q=@"), firefox), protect, ""},
		"a wiki gets its preset, and no pattern that would close its feeds": {special, protect, "preset mediawiki"},
		"a wiki that has it":          {special, func(p *policy.Policy) { protect(p); p.Disallow = mediawiki }, ""},
		"a swarm on its exceptions":   {attack(shaped("/wiki/Special:FilePath/@"), firefox), protect, ""},
		"a swarm on its plain titles": {attack(shaped("/index.php?title=@"), firefox), func(p *policy.Policy) { protect(p); p.Disallow = mediawiki }, ""},
		"a fetcher's name":            {attack(diffs, facebook), protect, "disallow /view.php?*&diff=, treat_as_crawler facebookexternalhit"},
		"a fetcher's name on content": {attack(shaped("/articles/#"), lightpanda), protect, "treat_as_crawler Lightpanda"},
		"a name that is treated so": {attack(shaped("/articles/#"), lightpanda), func(p *policy.Policy) {
			protect(p)
			p.TreatAsCrawler, _ = policy.ParseWho(p.Catalog, "Lightpanda")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if s := summarise(t, configured(tt.config), tt.log); len(s.Swarms) != 1 || options(s.Config) != tt.want || (s.Config == "") != (tt.want == "") {
				t.Errorf("got %d swarms, and %q", len(s.Swarms), s.Config)
			}
		})
	}
}

func TestASecondSwarmAddsNoPatternBesideAPreset(t *testing.T) {
	s := run(t, generate(traffic{}, 1, readers,
		swarm(2000, shaped("/wiki/Special:WhatLinksHere/@"), chromes(2), wednesday), swarm(1000, shaped("/index.php?title=@"), chromes(2), wednesday)).String())
	if got := options(s.Config); len(s.Swarms) != 2 || got != "preset mediawiki, challenge, capacity 4" {
		t.Errorf("got %d swarms, and %s", len(s.Swarms), got)
	}
}

func TestForgedClicksThatGotThroughCallForStrict(t *testing.T) {
	var log strings.Builder
	log.WriteString(generate(traffic{}, 1, people(200, articles)).String())
	for i := range 500 {
		log.WriteString(strings.NewReplacer("192.0.2.7", nthAddress(i), "/private/", fmt.Sprint("/private/diff?from=", i, "&to=", i), `"headers":{`, `"headers":{"Referer":["https://a.example/"],`).
			Replace(handled(firefox, "200 allow unbound")))
	}
	for _, strict := range []bool{false, true} {
		s := summarise(t, configured(func(p *policy.Policy) { p.Challenge, p.Capacity = &policy.Challenge{Strict: strict}, 4 }), log.String())
		if len(s.Swarms) != 1 || s.Swarms[0].Through != 500 || s.Challenges.Unasked != 500 || s.Config != "" || strings.Contains(s.Unbound.Remedy, "remedy") {
			t.Fatalf("got %+v and %+v", s.Swarms, s.Challenges)
		}
		for _, advice := range []string{strings.Join(s.Advice, " "), s.Challenges.Through[0].Remedy} {
			if strings.Contains(advice, `Add "strict"`) == strict {
				t.Errorf("with strict %t, the advice is %q", strict, advice)
			}
		}
	}
}

func TestSwarmsOfOwnersReports(t *testing.T) {
	for name, want := range map[string]string{
		"forged-referer": "disallow /translate/*?checksum=",
		"preview-name":   "treat_as_crawler facebookexternalhit",
		"repeating-path": "disallow /infra/www/infra/",
		"tool-name":      "treat_as_crawler Lightpanda",
	} {
		t.Run(name, func(t *testing.T) {
			r := replay.New(site.NewFixed(policy.Default(), []byte("User-agent: *\nDisallow: /admin/")), replay.Options{})
			if err := r.Read(name, corpus.Open(t, "swarm-logs/"+name+".log.gz")); err != nil {
				t.Fatal(err)
			}
			s, found := r.Summary(), int64(0)
			for _, w := range s.Swarms {
				found += w.Requests
			}
			if found < 1400 || found > 1500 || !slices.Contains(strings.Split(options(s.Config), ", "), want) || s.Touched.SearchEngines > 0 {
				t.Errorf("found %d of 1,500 requests, and suggested %s, which touches %+v", found, options(s.Config), s.Touched)
			}
		})
	}
}
