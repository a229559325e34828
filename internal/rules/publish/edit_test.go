package publish

import (
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func blocking(t *testing.T, words ...string) *policy.Policy {
	t.Helper()
	p := policy.Default()
	var err error
	if p.Block, err = policy.ParseBlocklist(p.Catalog, words...); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPublish(t *testing.T) {
	const ours = "# Blocked by this site's server: GPTBot\nUser-agent: GPTBot\nDisallow: /\n"
	tests := []struct{ name, origin, want string }{
		{"no file", "", ""},
		{"any line end", "User-agent: *\r\nDisallow: /a", "User-agent: *\nDisallow: /a\n\n"},
		{"an open group is closed", "User-agent: *\nCrawl-delay: 1", "User-agent: *\nCrawl-delay: 1\nDisallow:\n\n"},
		{
			"the name's own record goes, but not its sitemap", "User-agent: gptbot/1.0\nAllow: /\nSitemap: https://a.test/s.xml",
			"# blocked below: User-agent: gptbot/1.0\n# blocked below: Allow: /\nSitemap: https://a.test/s.xml\n\n",
		},
		{
			"its signals go with it, but not its licence",
			"User-agent: *\nContent-Signal: ai-train=no\nAllow: /\nUser-agent: GPTBot\nContent-Signal: ai-train=yes\nAllow: /\n" +
				"content-usage: train-ai=y\nRequest-rate: 1/5\nVisit-time: 0100-0500\nLicense: https://a.test/l.xml\nHost: a.test",
			"User-agent: *\nContent-Signal: ai-train=no\nAllow: /\n# blocked below: User-agent: GPTBot\n# blocked below: Content-Signal: ai-train=yes\n" +
				"# blocked below: Allow: /\n# blocked below: content-usage: train-ai=y\n# blocked below: Request-rate: 1/5\n" +
				"# blocked below: Visit-time: 0100-0500\nLicense: https://a.test/l.xml\nHost: a.test\n\n",
		},
		{
			"a signal with no rule goes too, and the next name's stays",
			"User-agent: GPTBot\nContent-Signal: ai-train=yes\n\nUser-agent: B\nContent-Signal: search=yes\nAllow: /",
			"# blocked below: User-agent: GPTBot\n# blocked below: Content-Signal: ai-train=yes\n\nUser-agent: B\nContent-Signal: search=yes\nAllow: /\n\n",
		},
		{
			"a shared record stays for the others", "User-agent: A\nUser-agent: GPTBot\nAllow: /",
			"User-agent: A\n# blocked below: User-agent: GPTBot\nAllow: /\n\n",
		},
		{
			"the record above stays closed", "User-agent: A\nCrawl-delay: 1\nUser-agent: GPTBot\nDisallow: /a\nUser-agent: B\nDisallow: /",
			"User-agent: A\nCrawl-delay: 1\n# blocked below: User-agent: GPTBot\nDisallow: # blocked below: Disallow: /a\nUser-agent: B\nDisallow: /\n\n",
		},
	}
	p := blocking(t, "GPTBot")
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := string(NewEdit(p, nil).Apply([]byte(tt.origin))); got != tt.want+ours {
				t.Errorf("got\n%s\nwant\n%s", got, tt.want+ours)
			}
		})
	}
}

func TestABlockedCategoryBindsItsOwnAndNobodyElse(t *testing.T) {
	for _, category := range crawler.Categories()[crawler.Search:] {
		if category == crawler.Other {
			continue
		}
		p := blocking(t, category.String())
		rules := matcher.Parse(NewEdit(p, nil).Apply(nil))
		members, refused := 0, 0
		for e := range p.Catalog.Entries() {
			d := p.Decide(policy.Request{Client: e.Client(), URI: "/a"}, rules)
			if e.Category == category {
				members++
			}
			switch {
			case d.Action() == policy.Allow:
			case e.Category == category:
				refused++
			case !slices.Contains(d.Agent.Fallbacks, d.Group.Name()):
				t.Errorf("block %v refuses %s, which is %v", category, e.Name, e.Category)
			}
		}
		if refused < members*9/10 || refused < members && policy.AI.Has(crawler.Client{Category: category}) {
			t.Errorf("block %v refuses %d of its %d clients", category, refused, members)
		}
	}
}

func TestBlockLeavesOthersVerdictsOnRealFiles(t *testing.T) {
	p := blocking(t, "seo", "ai-training")
	type file struct {
		Site   string
		Robots []byte `json:"robots_b64"`
	}
	compared, edit := 0, NewEdit(p, nil)
	for _, row := range corpus.Rows[file](t, "robots-real.jsonl.gz") {
		before, after := matcher.Parse(row.Robots), matcher.Parse(edit.Apply(row.Robots))
		for l := range before.Lines() {
			if !l.IsRule() || !strings.HasPrefix(l.Value, "/") || l.Number > 200 {
				continue
			}
			compared++
			for _, name := range []string{"Googlebot", "bingbot", "Slurp"} {
				req := policy.Request{Client: named(t, p, name), URI: l.Value}
				if was, is := p.Decide(req, before).Verdict, p.Decide(req, after).Verdict; was != is {
					t.Fatalf("%s: %s on %s: %+v became %+v", row.Site, name, l.Value, was, is)
				}
			}
			if d := p.Decide(policy.Request{Client: named(t, p, "MJ12bot"), URI: l.Value}, after); d.Cause == policy.Permitted {
				t.Fatalf("%s: MJ12bot may fetch %s: %s", row.Site, l.Value, d.Explain())
			}
		}
	}
	if compared == 0 {
		t.Error("no rule was compared")
	}
}

func named(t *testing.T, p *policy.Policy, name string) crawler.Client {
	t.Helper()
	e, ok := p.Catalog.Lookup(name)
	if !ok {
		t.Fatalf("%s is not in the catalogue", name)
	}
	return e.Client()
}

func TestDisallowGoesIntoEveryGroup(t *testing.T) {
	const ours = disallowHeading + "\nUser-agent: *\n"
	for name, tt := range map[string]struct{ origin, want string }{
		"no file":    {"", ours},
		"a web page": {"<html>Back soon", ours},
		"each name once": {
			"User-agent: A # first\nUser-agent: *\nDisallow: /a\nUser-agent: a\nUser-agent: B\nAllow: /",
			"User-agent: A # first\nUser-agent: *\nDisallow: /a\nUser-agent: a\nUser-agent: B\nAllow: /\n\n" + ours + "User-agent: A\nUser-agent: B\n",
		},
		"an open group is closed": {"User-agent: A", "User-agent: A\nDisallow:\n\n" + ours + "User-agent: A\n"},
	} {
		p := policy.Default()
		p.Disallow = []string{"/*do=diff", "/tmp/"}
		if got, want := string(NewEdit(p, nil).Apply([]byte(tt.origin))), tt.want+"Disallow: /*do=diff\nDisallow: /tmp/\n"; got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestDisallowPublishesEachSpellingOnce(t *testing.T) {
	for written, want := range map[string]string{
		"/a /a":            "/a",
		"/*?f[":            "/*?f[ /*?f%5B",
		"/*?f%5b0%5d":      "/*?f%5b0%5d /*?f[0]",
		"/A%3A$":           "/A%3A$ /A:$",
		"/A: /A%3A":        "/A: /A%3A",
		"/*?f[0]=a:b":      "/*?f[0]=a:b /*?f[0]=a%3Ab /*?f%5B0%5D=a:b /*?f%5B0%5D=a%3Ab",
		"/a:b%3A":          "/a:b%3A /a:b: /a%3Ab%3A",
		"/%255B/%2F%3D/%5": "/%255B/%2F%3D/%5",
	} {
		p := policy.Default()
		p.Disallow = strings.Fields(written)
		_, lines, _ := strings.Cut(string(NewEdit(p, nil).Apply(nil)), "User-agent: *\n")
		if got := strings.Fields(strings.ReplaceAll(lines, "Disallow:", "")); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestAFileAtTheSizeLimitKeepsOurLines(t *testing.T) {
	p := blocking(t, "GPTBot")
	p.Disallow = []string{"/ours"}
	rules := matcher.Parse(NewEdit(p, nil).Apply([]byte("User-agent: bingbot\n" + strings.Repeat("Disallow: /x\n", 50_000))))
	for name, uri := range map[string]string{"GPTBot": "/", "bingbot": "/ours", "Googlebot": "/ours"} {
		if rules.For(named(t, p, name).Agent()).Match(uri).Allowed {
			t.Errorf("%s may fetch %s", name, uri)
		}
	}
}

func TestPublishingALiveFileAgainChangesNothing(t *testing.T) {
	p := blocking(t, "GPTBot")
	for _, p.Disallow = range [][]string{nil, {"/ours"}} {
		for _, origin := range []string{
			"", "User-agent: *\nDisallow: /a\n\n", "User-agent: *\nCrawl-delay: 1",
			"User-agent: A\nCrawl-delay: 1\nUser-agent: GPTBot\nDisallow: /a\nAllow: /b\nUser-agent: B\nDisallow: /",
		} {
			edit := NewEdit(p, nil)
			live := edit.Apply([]byte(origin))
			if again := edit.Apply(Undo(live)); string(again) != string(live) {
				t.Errorf("got\n%s\nwant\n%s", again, live)
			}
			if got := Undo([]byte(origin)); string(got) != origin {
				t.Errorf("a file that is not ours became %q", got)
			}
		}
	}
}
