package main

import (
	"fmt"
	"testing"

	"github.com/medama-io/go-useragent"

	"github.com/caddyrobots/caddy-robots/crawler"
)

const (
	chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	gptbot = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"
)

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

func benchIdentify(s *suite) error {
	return compareIdentifying(s, "Identifying a current browser, uncached", browsers, 0)
}

func benchIdentifyCorpus(s *suite) error {
	headers, err := realBrowsers()
	if err != nil {
		return err
	}
	// The labels are noisy, so some of these are bots.
	return compareIdentifying(s, "Identifying the corpus's browsers and apps, uncached", headers, len(headers)/20)
}

// compareIdentifying fails if either side finds more than maxBots in the headers.
func compareIdentifying(s *suite, work string, headers []string, maxBots int) error {
	identifying := func(isBot func(header string) bool) job {
		return func() error {
			bots := 0
			for _, header := range headers {
				if isBot(header) {
					bots++
				}
			}
			if bots > maxBots {
				return fmt.Errorf("%d of %d browsers were taken for bots", bots, len(headers))
			}
			return nil
		}
	}
	catalog, parser := crawler.Default(), useragent.NewParser()
	weSeeBot := func(header string) bool { return catalog.Identify(header).Kind() == crawler.Crawler }
	theySeeBot := func(header string) bool { return parser.Parse(header).IsBot() }
	const googlebot = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	if !weSeeBot(googlebot) || !theySeeBot(googlebot) {
		return fmt.Errorf("%s was not taken for a bot", googlebot)
	}
	ours := identifying(weSeeBot)
	allocations := testing.AllocsPerRun(3, func() { _ = ours() }) // compare reports the error
	return s.compare(contest{
		work: work, beside: "medama-io/go-useragent", items: len(headers),
		ours: ours, peer: identifying(theySeeBot), note: fmt.Sprintf("; %g allocations of ours", allocations),
	})
}
