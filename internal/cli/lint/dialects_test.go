package lint

import (
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestARunOfNamesThatEndsEarlyForSomeCrawlers(t *testing.T) {
	const then = "User-agent: MJ12bot\nDisallow: /a\n"
	for file, want := range map[string]string{
		"User-agent: Yandex\nClean-param: sid\n" + then:            "YandexBot",
		"User-agent: SeznamBot\nRequest-rate: 5/1m\n" + then:       "SeznamBot",
		"User-agent: Yandex\nClean-param: sid\nDisallow:\n" + then: "",
		"User-agent: Yandex\n" + then + "Clean-param: sid\n":       "",
		"User-agent: bingbot\nClean-param: sid\n" + then:           "",
	} {
		rules := matcher.Parse([]byte(file))
		got := ""
		for _, d := range newFile(policy.Default(), rules).checkDialects() {
			name, _, _ := strings.Cut(d.Message, " takes the lines between")
			got += name
		}
		if got != want {
			t.Errorf("%q: got %q, want a note on %q", file, got, want)
		}
	}
}

func TestACrawlerOf1994GetsOneNoteIfAGroupNamesIt(t *testing.T) {
	const oldBot = "User-agent: OldBot\n"
	p := policy.Default()
	var err error
	if p.Catalog, err = p.Catalog.With(crawler.Entry{Name: "OldBot", Category: crawler.Other, Dialect: matcher.Classic}); err != nil {
		t.Fatal(err)
	}
	expect(t, p, oldBot+"Disallow: /a/\nAllow: /a/b\nDisallow: /*.pdf\n", "3 advice 1994")
	expect(t, p, oldBot+"Disallow: /*.pdf\n", "2 advice 1994")
	expect(t, p, oldBot+"Disallow: /a\n\nDisallow: /b\n", "4 advice 1994")
	expect(t, p, oldBot+"Allow: /\nDisallow: /a/\nDisallow: /a/*.pdf\n")
	expect(t, p, star+"Disallow: /*.pdf\n")
}
