package crawler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

const (
	webKit    = " AppleWebKit/537.36 (KHTML, like Gecko) "
	chrome    = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit + "Chrome/140.0.0.0 Safari/537.36"
	firefox   = "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0"
	iOSView   = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"
	iPhone    = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1"
	googlebot = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
)

// android returns Chrome's header on the given device.
func android(model string) string {
	return "Mozilla/5.0 (Linux; Android 10; " + model + ")" + webKit + "Chrome/140.0.0.0 Mobile Safari/537.36"
}

type identity struct {
	behaviour, header string
	name              string
	category          crawler.Category
}

func checkIdentities(t *testing.T, catalog *crawler.Catalog, cases []identity) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.behaviour, func(t *testing.T) {
			if c := catalog.Identify(tc.header); c.Name != tc.name || c.Category != tc.category {
				t.Errorf("%q\nis %q, %v, because %s\nwant %q, %v", tc.header, c.Name, c.Category, c.Reason(), tc.name, tc.category)
			}
		})
	}
}

var catalogued = []identity{
	{"a token after compatible", googlebot, "Googlebot", crawler.Search},
	{"a leading token", "Gooru-WebSpider/1.0 (Linux; PI)", "Gooru-WebSpider", crawler.Search},
	{"a phrase", "Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/help/us/ysearch/slurp)", "Slurp", crawler.Search},
	{"any letter case", "GOOGLEBOT/2.1", "Googlebot", crawler.Search},
	{"spaces logged as plus signs", "Mozilla/5.0+(compatible;+Yahoo!+Slurp)", "Slurp", crawler.Search},
	{"a version after a hyphen", "Nutch-1.7", "Nutch", crawler.Other},
	{"after a phone's header", android("Nexus 5X Build/MMB29P") + " (compatible; Googlebot/2.1)", "Googlebot", crawler.Search},
	{"after an iPhone web view's header", iOSView + "; Bytespider", "Bytespider", crawler.AITraining},
	{"inside the engine's comment", "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)", "GPTBot", crawler.AITraining},
	{"with a version, where a device model stands", android("Pixel 2; Storebot-Google/1.0"), "Storebot-Google", crawler.Search},
	{"a longer name is its own client", "Googlebot-Image/1.0", "Googlebot-Image", crawler.Search},
	{"the longest phrase wins", "facebookexternalhit/1.1 Facebot Twitterbot/1.0", "iMessage", crawler.Preview},
	{"an imported name", "Mozilla/5.0 (compatible; Barkrowler/0.9)", "Barkrowler", crawler.SEO},
	{"a curated category hides the imported one", "Zapier", "Zapier", crawler.Service},
	{"CCBot collects training data", "CCBot/2.0 (https://commoncrawl.org/faq/)", "CCBot", crawler.AITraining},
	{"Scrapy is a crawler", "Scrapy/2.11.2", "Scrapy", crawler.Other},
	{"HTTrack is a crawler", "Mozilla/4.5 (compatible; HTTrack 3.0x; Windows 98)", "HTTrack", crawler.Other},
	{"an assistant is not its vendor's crawler", "Mozilla/5.0" + webKit + "; compatible; ChatGPT-User/1.0; +https://openai.com/bot", "ChatGPT-User", crawler.Assistant},
	{"in single quotes", "'DuckDuckBot-Https/1.1; (+https://duckduckgo.com/duckduckbot)'", "DuckDuckBot", crawler.Search},
	{"in double quotes", `"curl/8.5.0"`, "curl", crawler.Tool},
	{"with a version joined on", "ClaudeBot1.0", "ClaudeBot", crawler.AITraining},
	{"after a slash", "Agent/AmazonBuyForMe", "AmazonBuyForMe", crawler.Assistant},
	{"after a browser's version", chrome + "/Nutch-1.7", "Nutch", crawler.Other},
	{"an AI client's name in a browser's header", chrome + " newsai/1.0", "newsai", crawler.AITraining},
	{"an entry outranks the words in its name", "Nextcloud Server Crawler", "Nextcloud Server Crawler", crawler.Service},
	{"Nextcloud fetches a person's calendar", "Nextcloud Webcal Crawler", "Nextcloud Webcal Crawler", crawler.Feed},
	{"any other crawler of Nextcloud's is a service", "Nextcloud-Deck-Crawler/1.0", "Nextcloud-Deck-Crawler", crawler.Service},
	{"Brightbot collects training data", "Brightbot 1.0", "Brightbot", crawler.AITraining},
	{"so does xAI's crawler of code", "code-review-sourcing/1.0 (+xai-research)", "code-review-sourcing", crawler.AITraining},
	{"a crawler that was imported as a service", chrome + " ISSCyberRiskCrawler/1.1", "ISSCyberRiskCrawler", crawler.AITraining},
	{"a tool that was imported as a crawler", "fetch libfetch/2.0", "Fetch", crawler.Tool},
	{"newsboat reads feeds", "newsboat/2.36.0 (Linux x86_64)", "Newsboat", crawler.Feed},
	{"site verification is no assistant", "Mozilla/5.0 (compatible; Google-Site-Verification/1.0)", "Google-Site-Verification", crawler.Service},
	{"Diffbot does not train", "Diffbot/0.1", "Diffbot", crawler.AISearch},
	{"curl is a tool", "curl/8.5.0", "curl", crawler.Tool},
	{"git is a tool", "git/2.43.0", "git", crawler.Tool},
	{"a library is a tool", "python-requests/2.32.3", "python-requests", crawler.Tool},
	{"a headless browser is a tool", "Mozilla/5.0 (X11; Linux x86_64)" + webKit + "HeadlessChrome/140.0.0.0 Safari/537.36", "HeadlessChrome", crawler.Tool},
}

func TestCataloguedClients(t *testing.T) { checkIdentities(t, crawler.Default(), catalogued) }

func TestOnlyWholeTokensOfTheSenderMatch(t *testing.T) {
	checkIdentities(t, crawler.Default(), []identity{
		{"not the end of a token", "NotGooglebot/1.0", "NotGooglebot", crawler.Other},
		{"not the start of a token", "curly/1.0", "curly", crawler.CategoryUnknown},
		{"not inside a URL", "Foo/1.0 (+https://example.com/Googlebot)", "Foo", crawler.Other},
		{"not inside an e-mail address", "Foo/1.0 (googlebot@example.com)", "Foo", crawler.Other},
		{"not a device model", android("Googlebot"), "", crawler.CategoryPerson},
		{"not after like", "Foo/1.0 (like Googlebot)", "Foo", crawler.CategoryUnknown},
		{"like ends with its comment", "Mozilla/5.0 (like Gecko) Googlebot/2.1", "Googlebot", crawler.Search},
		{"of two catalogued names the first wins", "Feedly/1.0 (FeedFetcher-Google)", "Feedly", crawler.Feed},
		{"an uncatalogued name wins over a borrowed one", "FooBot/1.0 (compatible; Googlebot/2.1)", "FooBot", crawler.Other},
		{"a feed reader that borrows Googlebot's name stays a fetcher", "FooFeeds/1.0 " + googlebot, "FooFeeds", crawler.Feed},
		{"a robot's name wins over its library's", "python-requests/2.32 FooBot/1.0", "FooBot", crawler.Other},
		{"an app that mentions a library keeps its name", "Foo/1.0 PowerShell/7.4", "Foo", crawler.CategoryUnknown},
		{"an imported everyday word counts when it leads", "Sonic/1.0", "Sonic", crawler.SEO},
		{"an imported everyday word does not count behind another name", "Foo/1.0 (Sonic)", "Foo", crawler.CategoryUnknown},
		{"a variant has its own name and its family's category", "Googlebot-Next/1.0", "Googlebot-Next", crawler.Search},
		{"a usage token matches no header", "Google-Extended", "Google-Extended", crawler.Service},
	})
}

var uncatalogued = []identity{
	{"a name that ends in bot", "FooBot/1.0", "FooBot", crawler.Other},
	{"a name that says spider", "foospider", "foospider", crawler.Other},
	{"a name that says crawler", "Foo-Crawler-2/1.0", "Foo-Crawler-2", crawler.Other},
	{"a bare word takes the name before it", "Foo web crawler", "Foo", crawler.Other},
	{"a bare word alone is a crawler without a name", "spider", "", crawler.Other},
	{"the crawlers' convention", "Mozilla/5.0 (compatible; Foo/1.0; +https://example.com)", "Foo", crawler.Other},
	{"the convention with a system in it", "Mozilla/5.0 (compatible; Linux; Foo/1.0; me@example.com)", "Foo", crawler.Other},
	{"a page that says crawler", "Foo/1.0 (+https://example.com/crawler.html)", "Foo", crawler.Other},
	{"a page named after a bot", "Foo/1.0 (https://example.com/foobot)", "Foo", crawler.Other},
	{"a host that says bot", "Foo/1.0 (https://bot.example.com/about)", "Foo", crawler.Other},
	{"a mailbox that says spider", "Foo/1.0 (spider@example.com)", "Foo", crawler.Other},
	{"a name and address in Internet Explorer's comment", explorer + "FooBot http://example.com/about/)", "FooBot", crawler.Other},
	{"a name and version there", explorer + "FooBot/1.0)", "FooBot", crawler.Other},
	{"a name after a desktop browser's header", chrome + " FooBot/1.0", "FooBot", crawler.Other},
	{"a name and address after a phone's header", android("K") + " (compatible; Foo/1.0; +https://example.com)", "Foo", crawler.Other},
	{"a name and address where a device model stands", android("FooBot/1.0; https://example.com"), "FooBot", crawler.Other},
	{"an address that says bot, from a desktop system", "Foo/1.0 (Windows NT 10.0; https://example.com/bot.html)", "Foo", crawler.Other},
	{"a name built on Nutch", "Foo/Nutch-1.7", "Foo", crawler.Other},
	{"a robot's name after a slash that follows no name", "Mozilla/5.0 (compatible; foo;)/BarCrawler-1.7", "BarCrawler-1.7", crawler.Other},

	{"a contact URL alone makes a tool", "Foo/1.0 (+https://example.com/about)", "Foo", crawler.Tool},
	{"so does an e-mail address", "Foo/1.0 (mailto:admin@example.com)", "Foo", crawler.Tool},
	{"or a domain", "Foo/1.0 (example.com)", "Foo", crawler.Tool},
	{"or a product and its URL in a browser's header", chrome + " Foo/1.0 (https://example.com)", "Foo", crawler.Tool},
	{"a maker whose name ends in bot is no robot word", "Foo/1.0 (https://github.com/foobot/foo)", "Foo", crawler.Tool},
	{"nor is such a host", "Foo/1.0 (https://foobots.example/)", "Foo", crawler.Tool},
	{"compatible alone makes a tool", "Mozilla/5.0 (compatible; Foo/1.0)", "Foo", crawler.Tool},
	{"even if the name looks like a domain", "Mozilla/5.0 (compatible; Foo.js/1.0)", "Foo.js", crawler.Tool},
	{"a name of Google's is a service", "Google-Foo", "Google-Foo", crawler.Service},
	{"whatever else it says", "Mozilla/5.0 (compatible; Google-FooBot/1.0; +http://www.google.com/bot.html)", "Google-FooBot", crawler.Service},
	{"in a browser's header too", chrome + " Google-Foo/1.0", "Google-Foo", crawler.Service},
	{"a monitor that drives a browser", chrome + " FooSynthetics/1.0", "FooSynthetics", crawler.Monitor},
	{"a health check", "Foo-Health-Check (report http://example.com/0)", "Foo-Health-Check", crawler.Monitor},
	{"a check overrules the convention", "Mozilla/5.0 (compatible; FooCheck/1.0; +https://example.com)", "FooCheck", crawler.Monitor},
	{"but not a robot's name", "FooBot/1.0 (spelling check)", "FooBot", crawler.Other},
	{"a library's name says tool", "foo-http/1.0", "foo-http", crawler.Tool},
	{"but not on somebody's computer", "Foo-Link/1.0 (Windows NT 10.0)", "Foo-Link", crawler.CategoryUnknown},

	{"uptime says monitor", "FooBot/1.0 (uptime check)", "FooBot", crawler.Monitor},
	{"feed says feed", "FooFeedBot/1.0", "FooFeedBot", crawler.Feed},
	{"webhook says service, in the address too", "Foo/1.0 (+https://example.com/docs/webhooks)", "Foo", crawler.Service},
	{"preview says preview", "Foo-Preview-Bot/1.0", "Foo-Preview-Bot", crawler.Preview},
	{"a name that ends in -User is an assistant", "Foo-User/1.0 (+https://example.com)", "Foo-User", crawler.Assistant},
	{"a fetcher's word needs no declaration", "FooMonitor/1.0", "FooMonitor", crawler.Monitor},
	{"feedback is not a feed", "FooBot/1.0 (feedback@example.com)", "FooBot", crawler.Other},
	{"shopping is not a ping", "ShoppingBot/1.0", "ShoppingBot", crawler.Other},

	{"the self-declaring token is the name", "Foo/1.0 (compatible; Bar/2.0; BazBot/3.0)", "BazBot", crawler.Other},
	{"else the token after compatible", "Foo/1.0 (compatible; Bar/2.0; +https://example.com)", "Bar", crawler.Other},
	{"else the leading product", "Foo/1.0 Bar/2.0 (+https://example.com/bot)", "Foo", crawler.Other},
	{"Mozilla is never a name", "Mozilla/5.0 (+https://example.com/bot)", "", crawler.Other},
	{"Mozilla in quotes is never a name", "'Mozilla' (+https://example.com/bot)", "", crawler.Other},
	{"Opera is never a name", "Opera/9.80 (+https://example.com/bot)", "", crawler.Other},
	{"MSIE is never a name", "Mozilla/4.0 (compatible; MSIE 6.0; crawler)", "", crawler.Other},
	{"Dalvik is never a name", "Dalvik/2.1.0 (Linux; U; Android 9; SM-G965U Build/PPR1)", "", crawler.CategoryUnknown},
	{"a long name is cut between characters", "x" + strings.Repeat("é", 40) + "Bot", "x" + strings.Repeat("é", 31), crawler.Other},

	{"an app declares nothing", "Foo/1.0", "Foo", crawler.CategoryUnknown},
	{"an app's name may be several words", "Job Search/95.0 (iPhone; iOS 17.3)", "Job Search", crawler.CategoryUnknown},
	{"bot inside a word declares nothing", "Bottle/1.0", "Bottle", crawler.CategoryUnknown},
}

func TestUncataloguedClients(t *testing.T) {
	t.Run("default catalogue", func(t *testing.T) { checkIdentities(t, crawler.Default(), uncatalogued) })
	t.Run("zero catalogue", func(t *testing.T) { checkIdentities(t, new(crawler.Catalog), uncatalogued) })
}

func TestProgramsThatAddTheirNameToABrowsersHeader(t *testing.T) {
	const headless = "Mozilla/5.0 (X11; Linux x86_64)" + webKit + "HeadlessChrome/140.0.0.0 Safari/537.36"
	checkIdentities(t, crawler.Default(), []identity{
		{"Sphinx's link checker", firefox + " Sphinx/8.2.3", "Sphinx", crawler.Monitor},
		{"Uptime Kuma", chrome + " Uptime-Kuma/2.0.2", "Uptime-Kuma", crawler.Monitor},
		{"a monitor that poses as a phone", iPhone + " RuxitSynthetic/1.0", "RuxitSynthetic", crawler.Monitor},
		{"a listed monitor with a version", chrome + " Gatus/5.1", "Gatus", crawler.Monitor},
		{"a listed monitor whose name says so", chrome + " (Dotcom-Monitor)", "Dotcom-Monitor", crawler.Monitor},
		{"a listed feed reader", firefox + " MonitoRSS/1.0", "MonitoRSS", crawler.Feed},
		{"a feed library that says like Gecko", "SimplePie/1.8 (Feed Parser; Allow like Gecko) Build/1", "SimplePie", crawler.Feed},
		{"Office in Internet Explorer's comment", explorer + ".NET4.0C; ms-office; MSOffice 16)", "Microsoft Office", crawler.Preview},
		{"an older Office there", explorer + "MSOffice 12)", "Microsoft Office", crawler.Preview},
		{"Office alone", "Mozilla/4.0 (compatible; ms-office; MSOffice 16)", "Microsoft Office", crawler.Preview},
		{"Excel on a Mac", "Mozilla/5.0 (Macintosh; Intel Mac OS X) Excel/14.62.0", "Microsoft Office", crawler.Preview},
		{"Outlook", explorer + "Microsoft Outlook 14.0.6025)", "Microsoft Outlook", crawler.Preview},
		{"Thunderbird", "Mozilla/5.0 (X11; Linux x86_64; rv:115.0) Gecko/20100101 Thunderbird/115.6.0", "Thunderbird", crawler.Preview},
		{"a download manager", chrome + " FDM/6.19", "Free Download Manager", crawler.Tool},
		{"an unlisted download manager", firefox + " FooDownloader/2", "FooDownloader", crawler.Tool},
		{"an unlisted calendar", chrome + " FooCalendar/1.0", "FooCalendar", crawler.Feed},
		{"an unlisted link checker", firefox + " foo-link-check/3.1", "foo-link-check", crawler.Monitor},
		{"a name before the browser's header", "FooProbe/1.0 " + chrome, "FooProbe", crawler.Monitor},
		{"a host's name that says so", "www.foo-linkchecker.example " + chrome, "www.foo-linkchecker.example", crawler.Monitor},
		{"a monitor that drives a headless browser", headless + " FooMonitor/1.0", "FooMonitor", crawler.Monitor},
		{"any product that drives one", headless + " Foo/1.0", "Foo", crawler.Tool},
		{"such a product with no version", headless + " Foo", "Foo", crawler.Tool},
		{"a listed monitor at the end, with no version", chrome + " Zabbix", "Zabbix", crawler.Monitor},
		{"a name that ends in a word for watching", chrome + " FooWatch/1.0", "FooWatch", crawler.Monitor},
		{"a link checker that poses as a phone", android("K") + " FooLinkChecker/1.0", "FooLinkChecker", crawler.Monitor},
		{"a link checker where toolbars stand", explorer + "foo.example Linkchecker 5.0)", "Linkchecker", crawler.Monitor},
		{"a monitor that is built on Electron", chrome + " Electron/7.1 PingdomTMS/2020.2", "PingdomTMS", crawler.Tool},
		{"a monitor whose purpose stands for its version", chrome + " Elastic/Synthetics", "Elastic Synthetics", crawler.Monitor},
		{"a reference manager", firefox + " Zotero/7.0", "Zotero", crawler.Tool},
		{"a headless browser's own brand is no such name", headless + " Edg/140.0", "HeadlessChrome", crawler.Tool},
	})
}

func TestLongHeaders(t *testing.T) {
	padding := strings.Repeat(" ", crawler.MaxHeader)
	checkIdentities(t, crawler.Default(), []identity{
		{"a known crawler counts before the limit", googlebot + padding, "Googlebot", crawler.Search},
		{"nothing counts after the limit", padding + googlebot, "", crawler.CategoryPerson},
		{"a word that the unread rest explains does not count", "FooBot/1.0" + padding + "CFNetwork/1410", "", crawler.CategoryPerson},
		{"a token that the limit cuts does not count", padding[len("Googlebot"):] + "Googlebottle", "", crawler.CategoryPerson},
		{"a header of exactly the limit is read whole", padding[len("FooBot"):] + "FooBot", "FooBot", crawler.Other},
	})
}

func TestIdentifyDoesNotAllocate(t *testing.T) {
	headers := []string{strings.Repeat(googlebot, 100)}
	for _, tc := range slices.Concat(catalogued, uncatalogued) {
		headers = append(headers, tc.header)
	}
	for _, tc := range slices.Concat(browsers, apps) {
		headers = append(headers, tc.header)
	}
	for _, header := range headers {
		if n := testing.AllocsPerRun(10, func() { crawler.Default().Identify(header).Using("GET").Agent() }); n != 0 {
			t.Errorf("%v allocations for %q", n, header)
		}
	}
}

func BenchmarkIdentify(b *testing.B) {
	catalog := crawler.Default()
	for _, bc := range []struct{ name, header string }{
		{"Chrome", chrome},
		{"Android", android("K")},
		{"AndroidModel", android("SM-S918B")},
		{"iPhone", iPhone},
		{"Firefox", firefox},
		{"Googlebot", googlebot},
		{"App", "Foo/1.0 (Windows NT 10.0)"},
		{"Uncatalogued", "Mozilla/5.0 (compatible; FooBot/1.0; +https://example.com/about)"},
		{"Longest", strings.Repeat("a-b ", crawler.MaxHeader/4)},
	} {
		b.Run(bc.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				catalog.Identify(bc.header)
			}
		})
	}
}
