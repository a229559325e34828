package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/site"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	star = "User-agent: *\n"
	rule = "\nDisallow: /a\n"
)

// expect checks the findings, each given as its line, its weight and part of its message.
func expect(t *testing.T, p *policy.Policy, file string, want ...string) {
	t.Helper()
	got := check(p, []byte(file))
	matches := func(d matcher.Diagnostic, w string) bool {
		weight := map[bool]string{false: "problem", true: "advice"}[d.Advice]
		part, ok := strings.CutPrefix(w, fmt.Sprintf("%d %s ", d.Line, weight))
		return ok && strings.Contains(d.Message, part)
	}
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("got %+v\nwant %q", got, want)
	}
}

func TestCheck(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(star + "Disallow: /a\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		name, file string
		want       []string
	}{
		{"a plain file has no findings", star + "Disallow: /a\n\nUser-agent: GPTBot\nDisallow: /\n", nil},
		{"the matcher's bad lines are included", star + "Disallow: a\n", []string{`2 problem write "/a"`}},
		{"UTF-16 with a mark is a problem", wide, []string{"1 problem UTF-16"}},
		{"a repeated mistake is folded", star + strings.Repeat("Noindex: /a\n", 9), []string{
			"2 problem Noindex", "3 problem Noindex", "4 problem Noindex", "5 problem Noindex", "6 problem (and 4 more like it)",
		}},

		{"a pasted header gets its crawler's name", "User-agent: Mozilla/5.0 (compatible; bingbot/2.0)" + rule, []string{`1 problem "User-agent: bingbot"`}},
		{"so does an uncatalogued one", "User-agent: Mozilla/4.0 (compatible; FooBot/1.0)" + rule, []string{`1 problem "User-agent: FooBot"`}},
		{"a header that starts with the name works", "User-agent: Googlebot/2.1 (+http://www.google.com/bot.html)" + rule, nil},
		{"so does one that starts with a fallback", "User-agent: Yandex/1.01.001 (compatible; Win16; I)" + rule, nil},
		{"a browser's name binds nobody", "User-agent: Mozilla" + rule, []string{"1 problem browser"}},
		{"nor does its header", "User-agent: Mozilla/4.0 (compatible; MSIE 4.0; Windows 98)" + rule, []string{"1 problem browser"}},
		{"a name that only starts like a browser's is fine", "User-agent: Chrome-Lighthouse" + rule, nil},
		{"a line is reported once", "Useragent: Mozilla" + rule, []string{"1 problem Useragent"}},

		{"Allow, wildcards and blank lines are sound", star + "Disallow: /a/\nAllow: /a/b\n\nDisallow: /*.pdf$\n", nil},
		{"Slurp skips a second * record", star + "Disallow: /a\n\n" + star + "Disallow: /b\n", []string{"4 advice first record, at line 1"}},
		{"a second record that adds nothing is no matter", star + "Disallow: /a\n\n" + star + "Disallow: /a/b\n", nil},
		{"Slurp takes a sibling's record", "User-agent: Yahoo! Slurp China" + rule, []string{"1 advice as its own"}},
		{"its full name is meant for it", "User-agent: Yahoo! Slurp" + rule, nil},
		{"Google opens the folder of an index page", star + "Disallow: /a/\nAllow: /a/index.html\n", []string{`3 advice add "Allow: /a/$"`}},
		{"Google joins a delay-only record to the next", star + "Crawl-delay: 5\n\nUser-agent: BadBot\nDisallow: /\n", []string{
			`2 problem Googlebot also obeys "Disallow: /" at line 5`,
		}},
		{"an empty Disallow mends that", star + "Crawl-delay: 5\nDisallow:\n\nUser-agent: BadBot\nDisallow: /\n", nil},
		{"Googlebot ignores its own delay", "User-agent: Googlebot\nCrawl-delay: 5\n", []string{"2 advice ignores Crawl-delay"}},

		{"a staging file is a problem", star + "Disallow: /\n", []string{"2 problem every major search engine"}},
		{"shutting out one engine is a choice", "User-agent: Baiduspider\nDisallow: /\n", []string{"2 advice shuts out Baiduspider,"}},
	} {
		t.Run(tt.name, func(t *testing.T) { expect(t, policy.Default(), tt.file, tt.want...) })
	}
}

func TestNoIndexBehindDisallowIsAProblem(t *testing.T) {
	p := policy.Default()
	pattern, _ := matcher.NewPattern("/old/", false)
	noindex, err := htmlfilter.ParseDirectives("noindex")
	if err != nil {
		t.Fatal(err)
	}
	p.Metas = []policy.Meta{{
		Meta: htmlfilter.Meta{Name: "robots", Directives: noindex}, Pattern: pattern, Written: "/old/", HeaderFor: policy.Everyone,
	}}
	expect(t, p, star+"Disallow: /old/\n", "2 problem noindex")
}

func TestBlockIsJudgedButHidesNoFaultOfTheOrigin(t *testing.T) {
	p := policy.Default()
	var err error
	if p.Block, err = policy.ParseBlocklist(p.Catalog, "Baiduspider"); err != nil {
		t.Fatal(err)
	}
	expect(t, p, "<html>Not found</html>", "1 problem HTML page", "3 advice shuts out Baiduspider")
}

func TestRealFilesDoNotDrownInAdvice(t *testing.T) {
	type row struct {
		Robots []byte `json:"robots_b64"`
	}
	rows := corpus.Rows[row](t, "robots-real.jsonl.gz")
	p, noisy := policy.Default(), 0
	for _, r := range rows {
		if len(slices.DeleteFunc(check(p, r.Robots), func(d matcher.Diagnostic) bool { return !d.Advice })) > 3 {
			noisy++
		}
	}
	if noisy > len(rows)/200 {
		t.Errorf("%d of %d files get more than three pieces of advice", noisy, len(rows))
	}
}

func check(p *policy.Policy, data []byte) []matcher.Diagnostic {
	return Check(p, data, site.NewFixed(p, data).Rules())
}
