package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestExplain(t *testing.T) {
	enterFolder(t)
	exempt := func(word string) func(*Site) {
		return func(s *Site) { s.Policy.Exempt = must(policy.ParseExemptions(s.Policy.Catalog, false, word)) }
	}
	block := func(s *Site) { s.Policy.Block = must(policy.ParseBlocklist(s.Policy.Catalog, "ai-training")) }
	pace := func(s *Site) { s.Policy.MaxDelay = 30 * time.Second }
	verify := func(s *Site) { s.Policy.Verify = true }
	for _, tt := range []struct {
		name, args string
		config     func(*Site)
		status     int
		want       string
	}{
		{"a name in any case", "gptbot /private/", nil, 1, "line 2 disallows this URL for GPTBot: Disallow: /private/"},
		{"a header", "GPTBot/1.2 /", nil, 0, `its header has the token "GPTBot"`},
		{"a header pasted with its field name", "User-Agent:GPTBot /private/", nil, 1, "Client GPTBot (crawler, ai-training)"},
		{"a near miss gets a hint", "Googelbot /", nil, 0, `did you mean "Googlebot"?`},
		{"so does a robots.txt name", "Gooru /", nil, 0, `did you mean "Gooru-WebSpider"?`},
		{"a category is not a client", "ai-training /", nil, 0, "is a category"},
		{"a usage token sends no requests", "Google-Extended /", nil, 0, "is a usage token"},
		{"the * group", "GPTBot /", nil, 0, "Group * (line 1): no group names GPTBot"},
		{"a fallback", "Gooru-WebSpider /private/", nil, 0, "Group Gooru (line 5): a fallback"},
		{"* does not bind a fetcher", "curl /private/", nil, 0, "* binds only crawlers"},
		{"a dialect", "Slurp /", nil, 0, "Dialect slurp:"},
		{"one refusal makes the status 1", "GPTBot /private/ /", nil, 1, "/: allow"},
		{"a path may lack its slash", "GPTBot private/a", nil, 1, "/private/a: refuse"},
		{"a URL keeps its spelling", "GPTBot HTTPS://example.com//private/?a#b", nil, 1, "//private/?a: refuse"},
		{"a bare site is its home page", "GPTBot http://example.com?a", nil, 0, "/?a: allow"},

		{"stripping and directives", "GPTBot /archive/", noindexArchive, 0, `gooru regions Meta <meta name="robots" content="noindex"> Header`},
		{"a PDF gets only the header", "GPTBot /archive/a.pdf", noindexArchive, 0, "this URL. Header X-Robots-Tag: noindex"},
		{"observe", "GPTBot /private/", func(s *Site) { s.Policy.Observe = true }, 1, "observe: the server changes no response"},
		{"block", "GPTBot /", block, 1, "is one that block adds"},
		{"disallow", "Gooru-WebSpider /wiki?do=diff", func(s *Site) { s.Policy.Disallow = []string{"/*do=diff"} }, 1, "is one that disallow or a preset adds"},
		{"an exempt network", "GPTBot --ip ::ffff:192.0.2.7 /private/", exempt("192.0.2.0/24"), 0, "exempt from robots.txt line 2"},
		{"is nothing without --ip", "GPTBot /private/", exempt("192.0.2.0/24"), 1, "refuse"},
		{"exempt shows on an allowed path too", "GPTBot /", exempt("GPTBot"), 0, "exempt: the request is judged"},
		{"grace", "GPTBot /private/", func(s *Site) { s.Policy.Grace = time.Hour }, 1, "or after 1h"},
		{"a delay is capped", "FooBot /", pace, 0, "line 3 asks for 1m0s between requests; faster than one every 30s"},
		{"Googlebot is spared it", "Googlebot /", pace, 0, "spared"},
		{"it is off by default", "FooBot /", nil, 0, "not enforced"},
		{"verify names its methods", "Applebot /", verify, 0, "its ranges and reverse DNS under applebot.apple.com"},
		{"or says that it has none", "FooBot /", verify, 0, "taken at its word"},
		{"ignore_case", "GPTBot /PRIVATE/", func(s *Site) { s.Policy.IgnoreCase = true }, 1, "ignore_case:"},
		{"treat_as_crawler", "curl /private/", func(s *Site) {
			s.Policy.TreatAsCrawler = must(policy.ParseWho(s.Policy.Catalog, "tool"))
		}, 1, "treat_as_crawler:"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			call{args: "explain --robots robots.txt --agent " + tt.args, config: tt.config}.run(t).expect(t, tt.status, tt.want)
		})
	}
}

func TestExplainSaysWhenTheFileWasNotUnderstood(t *testing.T) {
	call{args: "explain --robots - --agent GPTBot /", stdin: "<html>Welcome"}.run(t).expect(t, 0, "stdin:1: the file is an HTML page")
}

func TestExplainJSONIsStable(t *testing.T) {
	out := call{args: "explain --json --agent Gooru-WebSpider /old/", config: ownRules}.run(t)
	const want = `{"robots":"rules",
		"client":{"name":"Gooru-WebSpider","kind":"crawler","category":"search","catalogued":true,"usage_token":false,
			"reason":"it was given by its catalogue name"},
		"group":{"name":"Gooru","lines":[5],"by":"fallback","dialect":"rfc9309","reason":"a fallback, since no group names Gooru-WebSpider"},
		"features":[],
		"paths":[{"path":"/old/","action":"refuse","cause":"disallowed","line":6,"rule":"Disallow: /old/",
			"reason":"robots.txt line 6 disallows this URL for Gooru-WebSpider: Disallow: /old/",
			"cleaned":"","strip":[],"tags":[],"headers":[],"features":[]}],
		"notes":[]}`
	compact := func(s string) string { return string(must(json.Marshal(json.RawMessage(s)))) }
	if got := compact(out.stdout); got != compact(want) {
		t.Errorf("got %s", got)
	}
}

func TestExplainSaysWhichRowOfTheChallengeDecided(t *testing.T) {
	enterFolder(t)
	const click = "-H Sec-Fetch-Site:same-origin -H sec-fetch-mode:navigate "
	for args, tt := range map[string]struct {
		status int
		want   string
	}{
		"--agent Chrome/126":                            {1, "Challenge asked: it is any other navigation"},
		"-H User-Agent:Chrome/126 -H Accept:text/html":  {1, "Challenge asked: Accept names HTML"},
		"--agent Chrome/126 --header Range:bytes=0-":    {0, "Challenge not asked: it has Range"},
		"--agent Chrome/126 " + click + "-H Referer:/a": {0, "spares such a request: Disallow: /private/ Challenge not asked: it is a click"},
		"--agent Chrome/126 " + click + "-H Referer:":   {1, "Challenge asked"},
	} {
		config := func(s *Site) { s.Policy.Challenge = new(policy.Challenge) }
		call{args: "explain --robots robots.txt " + args + " /private/", config: config}.run(t).expect(t, tt.status, tt.want)
	}
	if out := (call{args: "explain --robots robots.txt --agent Chrome/126 -H Accept /"}).run(t); out.status != 2 || !strings.Contains(out.stderr, "'Name: value'") {
		t.Errorf("a header without a colon gives %+v", out)
	}
}
