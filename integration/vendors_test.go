package integration

import "testing"

const mojeek = "Mozilla/5.0 (compatible; MojeekBot/0.11; +https://www.mojeek.com/bot.html)"

func TestClientsAreJudgedByTheirVendorsWord(t *testing.T) {
	t.Parallel()
	const (
		nothing    = "User-agent: *\nDisallow: /\n"
		twoRecords = "User-agent: *\nDisallow: /a\n\nUser-agent: *\nDisallow: /b\n"
		allowFirst = "User-agent: *\nAllow: /a\nDisallow: /a/b\nDisallow: /c\nAllow: /c/d\n"
		noTraining = "User-agent: __usage_ai-training\nDisallow: /\n"
		baidu      = "Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)"
	)
	checkFieldRequests(t, []fieldRequest{
		{"MojeekBot reads the first record", twoRecords, "", mojeek, "/a", 403},
		{"and not the second", twoRecords, "", mojeek, "/b", 200},
		{"a block outranks its first record", "User-agent: MojeekBot\nAllow: /\n", "block MojeekBot", mojeek, "/a", 403},
		{"Baiduspider may go by the first match", allowFirst, "", baidu, "/a/b", 200},
		{"or by the longest", allowFirst, "", baidu, "/c/d", 200},
		{"and is refused when both forbid", allowFirst, "", baidu, "/c", 403},
		{"others go by the longest alone", allowFirst, "", googlebot, "/a/b", 403},
		{"Nextcloud fetches a calendar", nothing, "", "Nextcloud Webcal Crawler", "/a.ics", 200},
		{"and whatever else it calls crawling", nothing, "", "Nextcloud Bookmarks Crawler", "/a", 200},
		{"Brightbot trains", "", "block ai-training", "Brightbot 1.0", "/a", 403},
		{"so does xAI's crawler of code", "", "block ai-training", "code-review-sourcing/1.0 (+xai-research)", "/a", 403},
		{"the usage token forbids no crawling", noTraining, "", gptBot, "/a", 200},
	})
}

func TestBlockingTrainingPublishesTheSharedUsageToken(t *testing.T) {
	t.Parallel()
	c := front(t, "block ai-training", newOrigin(t, ""))
	c.get(googlebot, "/robots.txt").is(200).has("\nUser-agent: __usage_ai-training\n", "# __usage_ai-training sends no requests.")
	c.get(googlebot, "/a").is(200)

	dir := folder(t, map[string]string{"robots.txt": "User-agent: *\nDisallow: /\n"})
	if out, status := run(t, dir, "robots", "explain", "--agent", "__usage_ai-training", "--robots", "robots.txt", "/a"); status != 0 {
		t.Errorf("the * group matches the token:\n%s", out)
	}
}

func TestMojeekBotIsNotHeldToADelay(t *testing.T) {
	t.Parallel()
	c := front(t, "crawl_delay", newOrigin(t, "User-agent: *\nCrawl-delay: 60\n"))
	slowed := false
	for range 20 {
		c.get(mojeek, "/a").is(200)
		slowed = slowed || c.get(fooBot, "/a").status == 429
	}
	if !slowed {
		t.Error("the delay held nobody")
	}
}

func TestProgramsThatNameThemselvesAreNotChallenged(t *testing.T) {
	t.Parallel()
	c := front(t, "challenge", newOrigin(t, noPrivate))
	c.get(googlebot, "/private/").is(403) // a crawler waits for the rules, which a person does not
	c.get(browser, "/private/", "Accept", "text/html").is(403)
	for _, header := range []string{
		browser + " Sphinx/8.2.3",
		browser + " Uptime-Kuma/2.0.2",
		browser + " LanternCalendar/1.0",
		"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) HeadlessChrome/140.0 Safari/537.36 Lantern/1.0",
		"Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; Trident/7.0; ms-office; MSOffice 16)",
	} {
		c.get(header, "/private/", "Accept", "text/html").is(200)
	}
}
