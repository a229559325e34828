package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// startExample runs Caddyfile.example as it is, but on free ports.
func startExample(t *testing.T, env ...string) *caddy {
	caddyfile, err := os.ReadFile("../Caddyfile.example")
	expect.NoError(t, err)
	dir := t.TempDir()
	expect.NoError(t, os.CopyFS(dir+"/example", os.DirFS("../example")))
	sites := strings.NewReplacer("8080", "PORT", "8081", newEndpoint(t).port()).Replace(string(caddyfile))
	return setup{dir: dir, env: env}.start(t, sites)
}

func TestREADMEShowsRealOutput(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../README.md")
	expect.NoError(t, err)
	calls := regexp.MustCompile("(?m)^\\$ curl -A (\\S+) localhost:8080(\\S+).*\n((?:[^$`\n].*\n)+)").FindAllStringSubmatch(strings.ReplaceAll(string(readme), "\r", ""), -1)
	if len(calls) != 3 {
		t.Fatalf("found %d curl calls, want 3", len(calls))
	}
	c := startExample(t)
	for _, call := range calls {
		// "…" stands for lines that the README leaves out.
		pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(call[3]), "…\n", ".*") + "$"
		if got := c.get(call[1], call[2], "Host", "localhost"); !regexp.MustCompile(pattern).MatchString(got.body) {
			t.Errorf("%s: the README shows\n%sbut the server sends\n%s", got.asked, call[3], got.body)
		}
	}
	c.get(gooru, "/timetable.html", "Host", "localhost").has("G\xb1sawa").with("Content-Type", "text/html; charset=ISO-8859-2")
	c.get("Mozilla/5.0", "/private/", "Host", "localhost").is(200)
	c.wantLog(0, `"warn"`, "handlers.robots")
}

func TestExampleFrontsARealOrigin(t *testing.T) {
	t.Parallel()
	c := startExample(t, "UPSTREAM="+newOrigin(t, noNews).addr)
	c.get(gooru, "/news/", "Host", "localhost").is(403)
	c.get("Mozilla/5.0", "/news/", "Host", "localhost").equals(page)
}
