package crawler_test

import (
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

func TestClientsWhoseNamesMislead(t *testing.T) {
	for want, headers := range map[crawler.Category][]string{
		crawler.Service: { // OAI-PMH harvesters
			"OAIHarvester/2.0", "PKPHarvester/2.x", "OAI-PMH Harvester", "LAReferenciaHarvester/4", "Net::OAI::Harvester",
			"Lantern OAI-PMH crawler", "LanternBot/1.0 (OAI harvester)", "jOAI Harvester (+https://library.example)",
			"Mozilla/5.0 (compatible; MetadataHarvester/1.0; +https://library.example)",
			"Mozilla/5.0 (compatible; Lantern/1.0; +https://library.example/oai)",
		},
		crawler.Monitor: {
			"Koj Bot", "Mozilla/5.0 (compatible; IsDownBot/1.0;)", "Testomatobot/1.0 minicrawler/5.2.2",
			"Inspingbot/1.0 (+https://www.insping.com/)", "Mozilla/5.0 (compatible; SISTRIX Optimizer; Uptime; +https://www.sistrix.com/faq/uptime)",
			"Mozilla/4.0 (compatible; MSIE 6.0; Windows NT 5.1; SV1; http://www.changedetection.com/bot.html )",
		},
		crawler.Other: {
			"EmailHarvester/1.0", "WebHarvester/2", "OAI-LanternBot/1.0", "LanternBot/1.0 (content harvester)",
			"FediDB/0.6; +https://fedidb.org/crawler.html", "Minoru's Fediverse Crawler", "SleepBot/1.0", "minicrawler/5.2.2",
			"Mozilla/5.0 (compatible; NLNZ_IAHarvester2030/3.3.0 +https://library.example)",
		},
		crawler.AITraining: {"xAI-Bot/1.0", "GrokBot/1.0"},
		crawler.AISearch:   {"ProRataInc", "xAI-SearchBot/1.0"},
		crawler.Assistant:  {chrome + " GoogleAgent-Search"},
	} {
		for _, header := range headers {
			if c := crawler.Default().Identify(header); c.Category != want {
				t.Errorf("%q is %v, because %s; want %v", header, c.Category, c.Reason(), want)
			}
		}
	}
}
