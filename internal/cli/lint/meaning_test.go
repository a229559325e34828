package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	gptBot = "User-agent: GPTBot\n"
	ban    = "Disallow: /\n"
	closed = star + "Disallow: /admin\nDisallow: /cart\n"

	noTraining = star + "Content-Signal: search=yes,ai-train=no\nAllow: /\n"
)

func TestMistakesOfMeaning(t *testing.T) {
	for _, tt := range []struct {
		name, file string
		want       []string
	}{
		{"a * with only a comment joins the ban", star + "# all welcome\n" + gptBot + ban, []string{`4 problem add an empty "Disallow:" below line 1`}},
		{"so does one among other names", star + "User-agent: bingbot\n#\n" + gptBot + ban, []string{"5 problem below line 2"}},
		{"a complete * record joins lesser rules", star + "Sitemap: https://a.test/s\n" + gptBot + "Disallow: /a\n", []string{
			"1 advice YandexBot", "4 advice binds every crawler",
		}},
		{"names may share lesser rules", star + "# and\n" + gptBot + "Disallow: /a\n", nil},
		{"an empty Disallow ends the * record", star + "Disallow:\n\n" + gptBot + ban, nil},
		{"one engine's dialect does not excuse a staging file", star + "Allow: /*/\nDisallow: /**/*\nDisallow: /\n", []string{"4 problem every major"}},

		{"a named group drops a * rule", closed + gptBot + "Disallow: /admin\n", []string{`4 advice "Disallow: /cart" at line 3`}},
		{"so does one with only a delay", closed + "User-agent: bingbot\nCrawl-delay: 2\n", []string{`4 advice "bingbot" has a group`}},
		{"or a welcome", closed + gptBot + "Allow: /\nUser-agent: FooBot\nAllow: /\n", []string{"4 advice (and 1 more like it)"}},
		{"a group may repeat the rules", closed + gptBot + "Disallow: /a\nDisallow: /cart\n", nil},
		{"or open a path by name", closed + gptBot + "Disallow: /admin\nAllow: /cart\n", nil},
		{"or open everything in the usual way", closed + gptBot + "Disallow:\n", nil},
		{"whatever a later record adds", closed + gptBot + "Disallow:\n" + gptBot + "Disallow: /b\n", nil},
		{"a usage token needs no * rules", closed + "User-agent: Google-Extended\nAllow: /\n", nil},
		{"nor does a fetcher", closed + "User-agent: Twitterbot\nAllow: /\n", nil},

		{"a later Allow cancels a ban", gptBot + ban + "User-agent: gptbot\nAllow: /\n", []string{`2 problem "Allow: /" at line 4`}},
		{"a final * makes a ban the longer rule", gptBot + "Allow: /a\n" + gptBot + "Disallow: /a*\n", []string{
			`2 problem "Disallow: /a*" at line 4`,
		}},
		{"a ban cancels an empty Disallow", gptBot + "Disallow:\n" + gptBot + ban, []string{"2 problem at line 4"}},
		{"names that share the records get one finding", gptBot + "User-agent: CCBot\nDisallow: /%7Ea\nAllow: /~a\n", []string{
			"3 problem does nothing",
		}},
		{"other groups contradict nothing", gptBot + ban + "User-agent: CCBot\nAllow: /\n", nil},

		{"a bracket", star + "Disallow: /s?f[\nDisallow: /s?g[]\n", []string{`2 advice add "Disallow: /s?f%5B" (and 1 more like it)`}},
		{"both spellings are there", star + "Disallow: /s?f[\nDisallow: /s?f%5b\n", nil},
		{"a shorter rule covers the other spelling", star + "Disallow: /s?f[\nDisallow: /s?\n", nil},

		{"a signal under * is hidden by a group", noTraining + gptBot + "Disallow: /a\n", []string{"4 advice GPTBot has a group of its own, so it never reads the signal at line 2"}},
		{"so is the IETF's", star + "content-usage: /blog/ search=y, train-ai=n\nAllow: /\n" + gptBot + "User-agent: CCBot\nAllow: /\n", []string{"4 advice (and 1 more like it)"}},
		{"or by a group that opens one folder", noTraining + gptBot + ban + "Allow: /blog/\n", []string{"4 advice never reads the signal"}},
		{"a banned crawler needs no signal", noTraining + gptBot + ban, nil},
		{"nor does one with its own", noTraining + gptBot + "Allow: /\n" + gptBot + "Content-Signal: ai-train=yes\n", nil},
		{"nor one that it does not refuse", noTraining + "User-agent: Googlebot\nUser-agent: OAI-SearchBot\nAllow: /\n", nil},

		{"a framework's scripts", star + "Disallow: /app/_next/*\n", []string{"2 advice Googlebot needs to draw"}},
		{"a folder further down", star + "Disallow: /_next/static/chunks/\nDisallow: /static/js/\n", []string{"2 advice (and 1 more like it)"}},
		{"MediaWiki's scripts", star + "Disallow: /w/\n", []string{"2 advice styles or scripts"}},
		{"files by their ending", "User-agent: bingbot\nDisallow: /*.css$\nDisallow: *.js\n", []string{"2 advice bingbot needs to draw your pages; remove it, or allow those files (and 1 more"}},
		{"an Allow opens them again", star + "Disallow: /w/\nAllow: /w/load.php?\nDisallow: /_next/\nAllow: /_next/static/\n", nil},
		{"other places hold none", star + "Disallow: /_next/data/\nDisallow: /admin/js/\nDisallow: /*.json$\nDisallow: /*?\n", nil},
		{"other crawlers draw no pages", gptBot + "Disallow: /_next/\n", nil},

		{"a hyphen too many", "User-agent: GPT-Bot\n" + ban, []string{`1 advice write "User-agent: GPTBot"`}},
		{"a space for a hyphen", "User-agent: Google Extended\n" + ban, []string{`1 advice "User-agent: Google-Extended"`}},
		{"swapped letters", "User-agent: GTPBot\n" + ban, []string{`1 advice "User-agent: GPTBot"`}},
		{"a wrong letter", "User-agent: GPTBat\n" + ban, []string{`1 advice "User-agent: GPTBot"`}},
		{"a lost letter", "User-agent: PerplexiyBot\n" + ban, []string{`1 advice "User-agent: PerplexityBot"`}},
		{"the vendor's name", "User-agent: Bing\n" + ban, []string{`1 advice "User-agent: bingbot"`}},
		{"a near miss beside the right name", "User-agent: GPT-Bot\n" + gptBot + ban, nil},
		{"another crawler with a like name", "User-agent: MSRBOT\nUser-agent: AIBOT\n" + ban, nil},
		{"a dash in an old character set", "User-agent: ChatGPT\x96User\n" + ban, []string{`1 problem "User-agent: ChatGPT-User"`}},
		{"a stray mark that unbinds", "User-agent: ChatGPT-User:\n" + ban, []string{"1 problem do not bind ChatGPT-User"}},
		{"a stray mark that is skipped", "User-agent: GPTBot:\n" + ban, []string{"1 advice perhaps not by GPTBot"}},
		{"a letter of another alphabet", "User-agent: GPTB\u043et\n" + ban, []string{`1 problem \u043e`}},
		{"a remark in another alphabet", "User-agent: FooBot (\u0431\u043e\u0442)\n" + ban, nil},
	} {
		t.Run(tt.name, func(t *testing.T) { expect(t, policy.Default(), tt.file, tt.want...) })
	}
}

func TestAFileOfManyNamesAndRulesIsCheckedInPart(t *testing.T) {
	var names, rules strings.Builder
	for i := range 8000 {
		fmt.Fprintf(&names, "User-agent: Foo%dBot\n", i)
		fmt.Fprintf(&rules, "Disallow: /%d/\n", i)
	}
	file := gptBot + ban + gptBot + "Allow: /\n" + star + names.String() + rules.String()
	expect(t, policy.Default(), file, "1 advice group of its own", "2 problem does nothing")
}

func TestLabelledMistakesAreFound(t *testing.T) {
	type row struct {
		Why, Robots, Weight string
		Line                []int
	}
	for _, row := range slices.Concat(corpus.Rows[row](t, "lint-cases.jsonl"), corpus.Rows[row](t, "more-lint-cases.jsonl")) {
		found := check(policy.Default(), []byte(row.Robots))
		isThere := slices.ContainsFunc(found, func(d matcher.Diagnostic) bool {
			return d.Advice == (row.Weight == "advice") && slices.Contains(row.Line, d.Line)
		})
		if isThere == (row.Weight == "no problem") {
			t.Errorf("%s: got %+v", row.Why, found)
		}
	}
}
