package crawler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestWhichGroupBinds(t *testing.T) {
	for _, tc := range []struct {
		behaviour, header string
		groups            string // the file's groups, with ~ for a space in a name
		want              string // the one that binds
	}{
		{"nothing binds a person", chrome, "* Mozilla Chrome", ""},
		{"nothing binds an empty header", "", "*", ""},
		{"* does not bind an unknown client", "Foo/1.0", "*", ""},
		{"its own group binds an unknown client", "Foo/1.0", "* Foo", "Foo"},
		{"a Dalvik group does not bind an Android app", "Dalvik/2.1.0 (Linux; U; Android 9)", "* Dalvik", ""},
		{"* does not bind a fetcher", "curl/8.5.0", "*", ""},
		{"its own group binds a fetcher", "Twitterbot/1.0", "* Twitterbot", "Twitterbot"},
		{"its own group binds a crawler first", "Gooru-WebSpider/1.0", "* Gooru Gooru-WebSpider", "Gooru-WebSpider"},
		{"then its fallback", "Gooru-WebSpider/1.0", "* Gooru", "Gooru"},
		{"then *", "Gooru-WebSpider/1.0", "* Googlebot", "*"},
		{"* binds an uncatalogued crawler", "FooBot/1.0", "*", "*"},
		{"a Mozilla group does not bind a nameless crawler", "Mozilla/5.0 (+https://example.com/bot)", "Mozilla", ""},
		{"* does not bind a crawler whose vendor says so", "Mozilla/5.0 (compatible; YandexMobileBot/3.0)", "*", ""},
		{"its own group binds a client that gives only an address", "Foo/1.0 (+https://example.com)", "* Foo", "Foo"},
		{"the name that it sends binds it", "Google-NotebookLM", "* Google-NotebookLM", "Google-NotebookLM"},
		{"after the name that it is filed under", "Google-NotebookLM", "Google-NotebookLM Google-GeminiNotebook", "Google-GeminiNotebook"},
		{"a spelling that it does not send does not", "curl/8.5.0", "PycURL", ""},
		{"nor do the names that iMessage borrows", "facebookexternalhit/1.1 Facebot Twitterbot/1.0", "facebookexternalhit", ""},
		{"a variant falls back to its family", "GPTBot-Next/1.0", "* GPTBot", "GPTBot"},
		{"unless it has another purpose", "GPTBot-User/1.0", "* GPTBot", ""},
		{"a framework's group binds a crawler built on it", "Foo/Nutch-1.7", "* Nutch", "Nutch"},
		{"a robot's name after a slash binds it", "Foo/BarBot 2.0", "* BarBot", "BarBot"},
		{"a first word binds a crawler", googlebot, "Googlebot~Images", "Googlebot"},
		{"but not an app", "ChatGPT/1.2025 (iOS 26.1; iPhone17,1)", "ChatGPT~Agent", ""},
		{"nor another program of the same maker", "Microsoft Office Existence Discovery", "Microsoft~URL~Control", ""},
		{"a whole name of several words binds", "Microsoft URL Control - 6.00.8862", "Microsoft~URL~Control", "Microsoft URL Control"},
		{"a fetcher's too", "Foo Uptime Bot/1.0", "Foo~Uptime~Bot", "Foo Uptime Bot"},
		{"and a catalogued fetcher's", "NewsBlur Feed Fetcher - 1 subscriber", "NewsBlur~Feed~Fetcher", "NewsBlur Feed Fetcher"},
		{"Kagibot falls back to Googlebot", "Kagibot/1.0", "* Googlebot", "Googlebot"},
		{"so does ImagesiftBot", "ImagesiftBot", "* Googlebot", "Googlebot"},
		{"coccocbot-image falls back to coccocbot", "coccocbot-image/1.0", "* coccocbot", "coccocbot"},
		{"Yandex's obedient robots fall back to Yandex", "YandexVideo/3.0", "* Yandex", "Yandex"},
		{"Google-Extended binds nobody", googlebot, "Google-Extended", ""},
		{"the shared usage token binds nobody", "GPTBot/1.2", "__usage_ai-training", ""},
		{"not even a client that sends it", "__usage_ai-training", "* __usage_ai-training", ""},
		{"* does not bind what Nextcloud calls a crawler", "Nextcloud Bookmarks Crawler", "*", ""},
		{"Applebot-Extended binds nobody", "Applebot/0.1", "Applebot-Extended", ""},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			var file string
			for name := range strings.FieldsSeq(tc.groups) {
				file += "User-agent: " + strings.ReplaceAll(name, "~", " ") + "\nDisallow: /\n\n"
			}
			agent := crawler.Default().Identify(tc.header).Agent()
			if got := matcher.Parse([]byte(file)).For(agent).Name(); got != tc.want {
				t.Errorf("bound by %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAgentHasTheVendorsDialect(t *testing.T) {
	for header, want := range map[string]matcher.Dialect{
		googlebot: matcher.Google, "Yahoo! Slurp": matcher.Slurp, "Gooru-WebSpider/1.0": matcher.RFC9309, "FooBot": matcher.RFC9309,
		"YandexBot/3.0": matcher.Yandex, "YandexMobileBot/3.0": matcher.Yandex, "SeznamBot/4.0": matcher.Seznam,
		"MojeekBot/0.11": matcher.Mojeek, "Baiduspider/2.0": matcher.Baidu, "Baiduspider-image": matcher.Baidu,
	} {
		if got := crawler.Default().Identify(header).Agent().Dialect; got != want {
			t.Errorf("%q reads %v, want %v", header, got, want)
		}
	}
}

func TestGooglebotAlsoActsAsGooglebotNews(t *testing.T) {
	if got := crawler.Default().Identify(googlebot).Entry.AlsoActsAs; got != "Googlebot-News" {
		t.Errorf("it also acts as %q", got)
	}
}

func TestUsing(t *testing.T) {
	for _, tc := range []struct {
		behaviour, header, method string
		want                      crawler.Category
	}{
		{"GET leaves a crawler one", "FooBot/1.0", "GET", crawler.Other},
		{"HEAD leaves a crawler one", "FooBot/1.0", "HEAD", crawler.Other},
		{"no method means GET", "FooBot/1.0", "", crawler.Other},
		{"an uncatalogued crawler that posts is a callback", "FooBot/1.0", "POST", crawler.Service},
		{"an imported crawler that posts is a callback", "Barkrowler/0.9", "POST", crawler.Service},
		{"a curated crawler that posts is still a crawler", googlebot, "POST", crawler.Search},
		{"a person who posts is still a person", chrome, "POST", crawler.CategoryPerson},
		{"a fetcher keeps its category", "FooMonitor/1.0", "POST", crawler.Monitor},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			if got := crawler.Default().Identify(tc.header).Using(tc.method).Category; got != tc.want {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}

func TestReasonQuotesWhatDecided(t *testing.T) {
	identify := crawler.Default().Identify
	for want, c := range map[string]crawler.Client{
		"no User-Agent header":               identify(""),
		"is a browser's":                     identify(chrome),
		"longer than 1024 bytes":             identify(strings.Repeat("x ", 600)),
		"declares no robot":                  identify("Foo/1.0"),
		"by its catalogue name":              identify(googlebot).Entry.Client(),
		`the token "GOOGLEBOT"`:              identify("GOOGLEBOT/2.1"),
		`a variant of "Googlebot"`:           identify("Googlebot-Next"),
		`declares a robot with "FooBot"`:     identify("FooBot/1.0"),
		`address "https://example.com"`:      identify("Foo (+https://example.com)"),
		`says "Uptime"`:                      identify("FooUptime/1.0"),
		"its method is neither GET nor HEAD": identify("FooBot/1.0").Using("POST"),
	} {
		if !strings.Contains(c.Reason(), want) {
			t.Errorf("got %q, want it to hold %q", c.Reason(), want)
		}
	}
}

// A server blocks a category by publishing each entry's own name.
func TestAnEntrysNameBindsEverySpellingAndVariant(t *testing.T) {
	catalog, everyday := crawler.Default(), []string{"Awario", "LCC"}
	for e := range catalog.Entries() {
		rules := matcher.Parse([]byte("User-agent: " + e.Client().Agent().Name + "\nDisallow: /"))
		for _, match := range e.Match {
			token := strings.Trim(match, "^/")
			headers := []string{token + "/1.0", strings.ToUpper(token) + "/1.0", `"` + token + `/1.0"`}
			if e.Category == crawler.AITraining && !strings.Contains(token, " ") && !slices.Contains(everyday, token) {
				headers = append(headers, "Mozilla/5.0 (compatible; "+token+"-Next/1.0; +https://example.com)")
			}
			for _, header := range headers {
				if c := catalog.Identify(header); rules.For(c.Agent()).Match("/a").Allowed {
					t.Errorf("%s does not bind %q, which is %q because %s", e.Name, header, c.Name, c.Reason())
				}
			}
		}
	}
}
