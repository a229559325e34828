package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	testRules = "User-agent: *\nDisallow: /private/\nCrawl-delay: 60\n\nUser-agent: Gooru\nDisallow: /old/\n"
	testPage  = "<html><head></head><body>\n<!--GooruNoindexStart-->menu<!--GooruNoindexStop-->\n<a href=/>Back</a>"
	testLog   = `192.0.2.1 - - [01/May/2025:10:00:00 +0000] "GET /private/ HTTP/1.1" 200 100 "-" "GPTBot/1.0"` + "\n"
)

// A call is one run of "caddy robots", in a folder that holds the test files.
type call struct {
	args    string // split at spaces
	stdin   string
	config  func(*Site) // what --config loads
	service *Service
}

type output struct {
	stdout, stderr string
	status         int
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func enterFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"robots.txt": testRules, "page.html": testPage, "access.log": testLog, "empty": ""} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (c call) run(t *testing.T) output {
	t.Helper()
	var out output
	load := func(config, host string) (Site, error) {
		if c.config == nil {
			return Site{}, errors.New(config + " has no site " + host)
		}
		site := Site{Policy: policy.Default()}
		c.config(&site)
		return site, nil
	}
	caddy, robots := &cobra.Command{Use: "caddy", SilenceUsage: true}, &cobra.Command{Use: "robots"}
	status := func(address, _ string) ([]byte, error) {
		return []byte(map[string]string{"": testStatus, "site": "<html>"}[address]), nil
	}
	Install(robots, Caddy{Site: load, Status: status, Service: func() (*Service, error) { return c.service, nil }}, func(status int) { out.status = status })
	caddy.AddCommand(robots)

	args := strings.Fields("robots " + c.args)
	if c.config != nil {
		args = append(args, "--config", "Caddyfile")
	}
	var stdout, stderr bytes.Buffer
	caddy.SetArgs(args)
	caddy.SetIn(strings.NewReader(c.stdin))
	caddy.SetOut(&stdout)
	caddy.SetErr(&stderr)
	if err := caddy.Execute(); err != nil {
		t.Fatalf("Caddy would exit 1 for %v", err)
	}
	out.stdout, out.stderr = stdout.String(), stderr.String()
	return out
}

// expect checks the status, and that standard output has each text, however it is spaced.
func (o output) expect(t *testing.T, status int, texts ...string) {
	t.Helper()
	if o.status != status {
		t.Errorf("status %d, want %d\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(o.stdout), " "), text) {
			t.Errorf("no %q in\n%s%s", text, o.stdout, o.stderr)
		}
	}
}

func (o output) expectFailure(t *testing.T, text string) {
	t.Helper()
	if o.status != statusFailed || o.stdout != "" || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, text) {
		t.Errorf("got %+v, want status 2 and one line with %q", o, text)
	}
}

func ownRules(s *Site) { s.Rules, s.RulesName = []byte(testRules), "rules" }

func noindexArchive(s *Site) {
	pattern, _ := matcher.NewPattern("/archive/", false)
	s.Policy.Metas = []policy.Meta{{
		Meta:    htmlfilter.Meta{Name: "robots", Directives: must(htmlfilter.ParseDirectives("noindex"))},
		Pattern: pattern, Written: "/archive/", TagFor: policy.Robots, HeaderFor: policy.Everyone,
	}}
}

func TestMistakesGetOneSentenceAndStatus2(t *testing.T) {
	enterFolder(t)
	for _, tt := range []struct{ name, args, want string }{
		{"a mistyped command", "lnit robots.txt", `did you mean "lint"?`},
		{"a mistyped command with its flags", "explian --agent x /", `did you mean "explain"?`},
		{"a mistyped flag", "explain --agnet x", `did you mean "--agent"?`},
		{"a long flag with one dash", "replay -html r.html", `did you mean "--html"?`},
		{"a flag without its value", "explain --agent", "needs an argument"},
		{"no agent", "explain --robots robots.txt /", "--agent"},
		{"no path", "explain --robots robots.txt --agent x", "at least one path"},
		{"no rules", "explain --agent x /", "--robots"},
		{"a bad address", "explain --robots robots.txt --agent x --ip 10.0 /", `not "10.0"`},
		{"nothing to lint", "lint", "name the robots.txt"},
		{"two files to lint", "lint a b", "not 2"},
		{"no page", "preview", "name one page"},
		{"an empty page", "preview empty", "empty is empty"},
		{"two forms of output", "preview --raw --json page.html", "choose one"},
		{"standard input twice", "replay --robots - -", "not both"},
		{"a missing file", "lint nope.txt", `there is no file "nope.txt"`},
		{"a site without its scheme", "lint example.com", "starts with http://"},
		{"a folder", "lint .", "is a folder"},
		{"a mistyped category", "crawlers serch", `did you mean "search"?`},
		{"a host without a config", "crawlers --host a", "add --config"},
		{"the loader's error", "crawlers --config Caddyfile --host a", "Caddyfile has no site a"},
	} {
		t.Run(tt.name, func(t *testing.T) { call{args: tt.args}.run(t).expectFailure(t, tt.want) })
	}
}

func TestEveryCommandHasAnExampleAndJSONWithoutNull(t *testing.T) {
	enterFolder(t)
	for name, args := range map[string]string{
		"explain": "--robots empty --agent= /", "lint": "robots.txt", "preview": "--agent= page.html",
		"replay": "--robots empty access.log", "crawlers": "person",
	} {
		t.Run(name, func(t *testing.T) {
			call{args: name + " --help"}.run(t).expect(t, 0, "Examples: caddy robots "+name)
			call{args: "help " + name}.run(t).expect(t, 0, "Examples: caddy robots "+name)
			out := call{args: name + " --json " + args}.run(t)
			if out.status != 0 || !json.Valid([]byte(out.stdout)) || strings.Contains(out.stdout, "null") {
				t.Errorf("got %+v", out)
			}
		})
	}
}

func TestInputCannotDriveTheTerminal(t *testing.T) {
	enterFolder(t)
	const escape = "\x1b[2J\u009b\u202e\x07"
	for name, c := range map[string]call{
		"a rule":        {args: "explain --robots - --agent GPTBot /" + escape, stdin: "User-agent: *\nDisallow: /" + escape},
		"a path":        {args: "explain --robots robots.txt --agent Foo" + escape + "Bot/1.0 /" + escape},
		"a page's text": {args: "preview -", stdin: "<meta charset=utf-8><meta name=robots content=" + escape + "><!--GooruNoindexStart-->" + escape},
		"a file name":   {args: "lint " + escape},
	} {
		t.Run(name, func(t *testing.T) {
			out := c.run(t)
			text := out.stdout + out.stderr
			if !strings.Contains(text, "[2J") || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
				t.Errorf("got %q", text)
			}
		})
	}
}

// A callCase is a call, its exit status, and some text that it prints.
type callCase struct {
	name   string
	call   call
	status int
	want   string
}

func TestLintPreviewAndCrawlers(t *testing.T) {
	enterFolder(t)
	for _, tt := range []callCase{
		{"lint gives file and line", call{args: "lint -", stdin: "User-agent: *\nDisallow: a"}, 1, `stdin:2: the pattern "a"`},
		{"advice leaves the status 0", call{args: "lint -", stdin: "User-agent: *\nDisallow: /_next/"}, 0, "stdin:2: advice:"},
		{"an empty file is pointed out", call{args: "lint empty"}, 0, "empty is empty"},
		{"lint takes the site's own rules", call{args: "lint", config: ownRules}, 0, "rules has 2 rules and no problems."},
		{"an argument outranks them", call{args: "lint empty", config: ownRules}, 0, "empty has 0 rules"},

		{"preview is for Gooru by default", call{args: "preview page.html"}, 0, `Removed line 2, 51 bytes, gooru: "menu"`},
		{"a person loses nothing", call{args: "preview --agent= page.html"}, 0, "Removed nothing"},
		{"a warning makes the status 1", call{args: "preview -", stdin: "<p>Hello"}, 1, "Warning The page has no HTML link"},
		{"--path lets patterns match", call{args: "preview --path archive/a page.html", config: noindexArchive}, 0, "Effective noindex"},
		{"without it the path is a guess", call{args: "preview page.html", config: noindexArchive}, 0, "/page.html is a guess"},
		{"robots.txt outranks the page", call{args: "preview --path /old/ page.html", config: ownRules}, 1, "Refused robots.txt line 6"},
		{"a PDF is not taken for HTML", call{args: "preview -", stdin: "%PDF-1.4"}, 0, "application/pdf"},

		{"crawlers lists fallbacks in order", call{args: "crawlers gooru-webspider"}, 0, "OBEYS Gooru-WebSpider search Gooru Gooru-WebSpider, Gooru, *"},
		{"and marks usage tokens", call{args: "crawlers ai-training"}, 0, "Google-Extended ai-training Google (a usage token"},
	} {
		t.Run(tt.name, func(t *testing.T) { tt.call.run(t).expect(t, tt.status, tt.want) })
	}
}

func TestRawPrintsOnlyThePagesBytes(t *testing.T) {
	out := call{args: "preview --raw -", stdin: "<p>\xaf\r\n<!--GooruNoindexStart-->menu"}.run(t)
	if out.stdout != "<p>\xaf\r\n" || !strings.Contains(out.stderr, "never closed") || out.status != statusFound {
		t.Errorf("got %+v", out)
	}
}
