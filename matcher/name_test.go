package matcher_test

import (
	"testing"

	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestWhichNamesBind(t *testing.T) {
	type agent = matcher.Agent
	for _, tt := range []struct {
		behaviour, value string
		agent            agent
		binds            bool
	}{
		{"a first word binds a crawler", "Googlebot Images", agent{Name: "Googlebot"}, true},
		{"but no other client", "Microsoft URL Control", agent{Name: "Microsoft", WholeName: true}, false},
		{"the whole name binds any", "Microsoft URL Control", agent{Name: "microsoft url control", WholeName: true}, true},
		{"with no-break spaces", "Foo\u00A0Bar", agent{Name: "Foo Bar", WholeName: true}, true},
		{"with a version after a slash", "Wget/1.9", agent{Name: "Wget", WholeName: true}, true},
		{"or after a space", "WebCopier v.2.2", agent{Name: "WebCopier", WholeName: true}, true},
		{"or after a dash", "Microsoft URL Control - 6.00", agent{Name: "Microsoft URL Control", WholeName: true}, true},
		{"or with a remark", "Wget (all versions)", agent{Name: "Wget", WholeName: true}, true},
		{"or first in a list", "Wget, curl", agent{Name: "Wget", WholeName: true}, true},
		{"a name may end in a number", "Acme 2", agent{Name: "Acme 2", WholeName: true}, true},
		{"an alias binds", "Old-Name", agent{Name: "New", Alias: "old-name"}, true},
		{"an empty name binds nobody", "", agent{}, false},
	} {
		rules := matcher.Parse([]byte("User-agent: " + tt.value + "\nDisallow: /"))
		if got := !rules.For(tt.agent).Match("/").Allowed; got != tt.binds {
			t.Errorf("%s: For binds it: %v", tt.behaviour, got)
		}
		if got := rules.Records()[0].Names[0].Names(tt.agent); got != tt.binds {
			t.Errorf("%s: Names reports %v", tt.behaviour, got)
		}
	}
}

func TestAnAliasComesBetweenTheNameAndTheFallbacks(t *testing.T) {
	agent := matcher.Agent{Name: "Name", Alias: "Alias", Fallbacks: []string{"Fallback"}}
	file := ""
	for _, name := range []string{"*", "Fallback", "Alias", "Name"} {
		file += "User-agent: " + name + "\nDisallow: /\n"
		if got := matcher.Parse([]byte(file)).For(agent).Name(); got != name {
			t.Errorf("bound by %q, want %q", got, name)
		}
	}
}

func TestWhereEachDialectEndsARunOfNames(t *testing.T) {
	for between, want := range map[string][3]bool{ // whether it ends the run for RFC9309, Yandex and Seznam
		"# a comment":        {false, false, false},
		"":                   {false, true, false},
		"Clean-param: sid /": {false, true, false},
		"Host: example.com":  {false, true, false},
		"Sitemap: /map.xml":  {false, true, false},
		"request-rate: 5/1m": {false, true, true},
		"Crawl-delay: 1":     {true, true, true},
	} {
		rules := matcher.Parse([]byte("User-agent: A\n" + between + "\nUser-agent: B\n\nDisallow: /\nUser-agent: *\nDisallow: /"))
		for i, dialect := range []matcher.Dialect{matcher.RFC9309, matcher.Yandex, matcher.Seznam} {
			if got := rules.For(matcher.Agent{Name: "A", Dialect: dialect}).Match("/").Allowed; got != want[i] {
				t.Errorf("%v, with %q between the names: allowed is %v", dialect, between, got)
			}
			if rules.For(matcher.Agent{Name: "B", Dialect: dialect}).Match("/").Allowed {
				t.Errorf("%v, with %q between the names: the second name has lost its rule", dialect, between)
			}
		}
	}
}
