package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestExplainTakesItsSiteAndRulesFromAURL(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "User-agent: GPTBot\nAllow: /\n\n"+noPrivate)
	c := start(t, strings.Replace(proxySite("block GPTBot\ndisallow /tmp/", o), ":PORT", "127.0.0.1:PORT", 1)+"\nhttp://other.test:PORT {\nrobots\n}")
	said := strings.TrimSpace(c.get(gptBot, "/page").is(403).body)
	for _, args := range [][]string{{}, {"--config", "Caddyfile"}, {"--config", "Caddyfile", "--robots", "http://" + o.addr}} {
		out, status := run(t, c.dir, append([]string{"robots", "explain", "--agent", "GPTBot", "http://" + c.addr + "/page"}, args...)...)
		if status != 1 || !strings.Contains(out, said) {
			t.Errorf("%v: the server says %q, but explain exited %d with\n%s", args, said, status, out)
		}
	}
}

func TestCommandsAgreeWithTheHandler(t *testing.T) {
	t.Parallel()
	const robotsTxt = "User-agent: *\nDisallow: /private/\nAllow: /private/open\nDisallow: /*?s=\n\nUser-agent: Slurp\nUser-agent: Zephyr\nDisallow: /\n"
	dir := folder(t, map[string]string{"robots.txt": robotsTxt, "page.html": page})
	c := setup{dir: dir}.start(t, proxySite(
		"ignore_case\nblock GPTBot\ntreat_as_crawler tool\nexempt /private/press\nmeta noarchive\nclient FooBot {\nobeys FooBot Zephyr\n}",
		newOrigin(t, robotsTxt)))
	paths := []string{"/", "/PRIVATE/a", "/private/open", "/private/press", "/x/../private/", "/a?s=1", "/robots.txt"}

	var log strings.Builder
	refused := 0
	for _, agent := range []string{browser, gooru, slurp, gptBot, fooBot, curl, app} {
		out, _ := run(t, dir, append([]string{"robots", "explain", "--json", "--config", "Caddyfile", "--robots", "robots.txt", "--agent", agent}, paths...)...)
		var explained struct {
			Paths []struct {
				Action string
				Line   int
			}
		}
		if err := json.Unmarshal([]byte(out), &explained); err != nil || len(explained.Paths) != len(paths) {
			t.Fatalf("explain printed %s", out)
		}
		for i, path := range paths {
			if said := explained.Paths[i]; said.Action == "refuse" {
				c.get(agent, path).is(403).has(fmt.Sprintf("line %d ", said.Line))
				refused++
			} else {
				c.get(agent, path).is(200)
			}
			fmt.Fprintf(&log, "192.0.2.7 - - [01/Feb/2026:10:00:00 +0000] \"GET %s HTTP/1.1\" 200 100 \"-\" %q\n", path, agent)
		}
	}

	writeFile(t, dir+"/access.log", log.String())
	out, status := run(t, dir, "robots", "replay", "--json", "--config", "Caddyfile", "--robots", "http://"+c.addr, "access.log")
	var replayed struct{ Refused int }
	if err := json.Unmarshal([]byte(out), &replayed); err != nil || status != 1 || replayed.Refused != refused || refused < 10 {
		t.Errorf("the server refused %d; replay exited %d with %s", refused, status, out)
	}
	raw, _ := command(dir, "robots", "preview", "--raw", "--config", "Caddyfile", "page.html").Output() // it warns of the page's links
	c.get(gooru, "/page.html").equals(string(raw)).has(noArchiveTag)
}

func TestCommandsChooseASite(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{
		"Caddyfile": "a.test {\nrobots {\n" + inlineRules + "\n}\n}\n*.b.test {\nrobots {\nfile open.txt\n}\n}\n",
		"open.txt":  "User-agent: *\nDisallow:\n",
	})
	for _, tt := range []struct {
		host   string
		status int
		says   string
	}{
		{"a.test", 1, "Disallow: /private/"},
		{"www.B.test", 0, "open.txt"},
		{"", 2, "--host: *.b.test, a.test"},
		{"a.tset", 2, `did you mean "a.test"`},
	} {
		out, status := run(t, dir, "robots", "explain", "--config", "Caddyfile", "--host", tt.host, "--agent", "Googlebot", "/private/")
		if status != tt.status || !strings.Contains(out, tt.says) || strings.Contains(out, `"level"`) {
			t.Errorf("--host %q: exited %d, want %d and %q:\n%s", tt.host, status, tt.status, tt.says, out)
		}
	}
}
