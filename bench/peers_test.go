package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/medama-io/go-useragent"
	"github.com/temoto/robotstxt"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// manyRules is as many as fit in 500 KiB.
const manyRules = 14_000

var agent = matcher.Agent{Name: "ExampleBot"}

var browsers = []string{
	chrome,
	chrome + " Edg/141.0.0.0",
	"Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (Linux; Android 14; SM-S918B) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Safari/605.1.15",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
	"Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0",
}

// identifying fails if either side finds more than maxBots in the headers.
func identifying(b *testing.B, headers []string, maxBots int) {
	catalog, parser := crawler.Default(), useragent.NewParser()
	side := func(name string, isBot func(header string) bool) {
		b.Run(name, func(b *testing.B) {
			if !isBot("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)") {
				b.Fatal("Googlebot was not taken for a bot")
			}
			for b.Loop() {
				bots := 0
				for _, header := range headers {
					if isBot(header) {
						bots++
					}
				}
				if bots > maxBots {
					b.Fatalf("%d of %d browsers were taken for bots", bots, len(headers))
				}
			}
		})
	}
	side("ours", func(header string) bool { return catalog.Identify(header).Kind() == crawler.Crawler })
	side("go-useragent", func(header string) bool { return parser.Parse(header).IsBot() })
}

func BenchmarkIdentifyCurrentBrowsers(b *testing.B) { identifying(b, browsers, 0) }

func BenchmarkIdentifyCorpus(b *testing.B) {
	data, err := io.ReadAll(corpus.Open(b, "user-agents.tsv.gz"))
	expect.NoError(b, err)
	var headers []string
	for line := range strings.SplitSeq(string(data), "\n") {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && fields[0] == "person" {
			headers = append(headers, fields[2])
		}
	}
	identifying(b, headers, len(headers)/20) // the labels are noisy, so some of these are bots
}

// BenchmarkParse includes one verdict, so that no work can be put off until then.
func BenchmarkParse(b *testing.B) {
	s := newSite(manyRules)
	want := matcher.Parse(s.robots).For(agent).Match(s.urls[0]).Allowed
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			if parsed := matcher.Parse(s.robots); parsed.For(agent).Match(s.urls[0]).Rule.Line == 0 || parsed.Len() != manyRules {
				b.Fatalf("read %d rules, or none matches %s", parsed.Len(), s.urls[0])
			}
		}
	})
	b.Run("temoto", func(b *testing.B) {
		for b.Loop() {
			if parsed, err := robotstxt.FromBytes(s.robots); err != nil || parsed.TestAgent(s.urls[0], agent.Name) != want {
				b.Fatalf("the verdicts differ: %v", err)
			}
		}
	})
}

// BenchmarkMatch finds the group for every URL, as a server must. Both sides have to agree with temoto's first verdicts.
func BenchmarkMatch(b *testing.B) {
	for _, count := range []int{20, manyRules} {
		s := newSite(count)
		ours := matcher.Parse(s.robots)
		theirs, err := robotstxt.FromBytes(s.robots)
		expect.NoError(b, err)
		var want []bool
		for _, url := range s.urls {
			want = append(want, theirs.TestAgent(url, agent.Name))
		}
		side := func(name string, allows func(url string) bool) {
			b.Run(fmt.Sprint(count, " rules/", name), func(b *testing.B) {
				for b.Loop() {
					for i, url := range s.urls {
						if allows(url) != want[i] {
							b.Fatalf("the verdicts on %s differ", url)
						}
					}
				}
			})
		}
		side("ours", func(url string) bool { return ours.For(agent).Match(url).Allowed })
		side("temoto", func(url string) bool { return theirs.TestAgent(url, agent.Name) })
	}
}
