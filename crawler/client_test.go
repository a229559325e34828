package crawler_test

import (
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestWhichGroupBinds(t *testing.T) {
	for _, tc := range []struct {
		behaviour, header string
		groups            string // the file's groups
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
		{"a Mozilla group does not bind a nameless crawler", "Mozilla/5.0 (+https://example.com)", "Mozilla", ""},
		{"* does not bind a crawler whose vendor says so", "Mozilla/5.0 (compatible; YandexMobileBot/3.0)", "*", ""},
		{"Google-Extended binds nobody", googlebot, "Google-Extended", ""},
		{"Applebot-Extended binds nobody", "Applebot/0.1", "Applebot-Extended", ""},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			var file string
			for name := range strings.FieldsSeq(tc.groups) {
				file += "User-agent: " + name + "\nDisallow: /\n\n"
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
