package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// reported is the part of replay's JSON that is about swarms and the challenge.
type reported struct {
	Config     string `json:"suggested_config"`
	Unbound    struct{ Requests int }
	Challenges struct {
		Asked, Pressed, Unasked int
		Through                 []struct{ Who, Remedy string }
	}
}

func replayOf(t *testing.T, dir string, args ...string) (r reported) {
	t.Helper()
	out, _ := run(t, dir, append([]string{"robots", "replay", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &r); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return r
}

func TestTheReportAgreesWithWhatTheServerDid(t *testing.T) {
	t.Parallel()
	const rules = "User-agent: *\nDisallow: /private/\n\nUser-agent: FriendBot\nAllow: /\n"
	dir, o := folder(t, map[string]string{"robots.txt": rules}), newOrigin(t, rules)
	o.handle("/private/a", serve("the page"))
	c := setup{dir: dir}.start(t, "http://:PORT {\nlog {\noutput file new.log\n}\nrobots {\nchallenge\nexempt Wget\n}\nreverse_proxy "+o.addr+"\n}")

	c.get("FriendBot/1.0", "/private/a").is(200) // a crawler waits for the rules, as a person does not
	for i := range 50 {
		c.get(browser, fmt.Sprint("/private/", i)).is(403)
	}
	c.get(browser, "/private/a", "Sec-Purpose", "prefetch").lacks("the page")
	c.send("POST", browser, "/private/a", "caddy-robots-continue=1", "Content-Type", "application/x-www-form-urlencoded").is(200)
	c.get("Wget/1.21", "/private/a").is(200)
	for range 6 {
		c.get("curl/8.5.0", "/private/a").is(200)
	}
	c.get(browser, "/private/a", "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "navigate", "Referer", "http://"+c.addr+"/").is(200)
	c.stop()

	after := replayOf(t, dir, "--config", "Caddyfile", "--robots", "robots.txt", "new.log")
	if got := after.Challenges; got.Asked != 50 || got.Pressed != 1 || got.Unasked != 7 || len(got.Through) != 2 || after.Unbound.Requests != 9 {
		t.Errorf("the report has %+v", after)
	}
	if text, _ := run(t, dir, "robots", "replay", "--robots", "robots.txt", "new.log"); strings.Contains(text, "The remedy") || !strings.Contains(text, "treat_as_crawler curl") {
		t.Errorf("the report gives the wrong advice:\n%s", text)
	}
}

func TestTheReportsBlockStopsTheExamplesSwarm(t *testing.T) {
	t.Parallel()
	log, err := os.ReadFile("../example/access.log")
	expect.NoError(t, err)
	rules, err := os.ReadFile("../example/robots.txt")
	expect.NoError(t, err)
	dir := folder(t, map[string]string{"old.log": string(log), "robots.txt": string(rules)})
	block := replayOf(t, dir, "--robots", "robots.txt", "old.log").Config

	o := newOrigin(t, string(rules))
	for _, page := range []string{"/", "/timetable.html"} {
		o.handle(page, serve("the page"))
	}
	c := setup{dir: dir}.start(t, "http://:PORT {\nlog {\noutput file new.log\n}\n"+block+"reverse_proxy "+o.addr+"\n}")

	swarm := regexp.MustCompile(`"GET (/timetable\.html\?\S+) \S+ 200 \d+ "-" "([^"]+)"`).FindAllStringSubmatch(string(log), -1)
	for _, request := range swarm {
		c.get(request[2], request[1]).is(403)
		if len(o.requests(request[1])) > 0 {
			t.Fatalf("%s reached the origin", request[1])
		}
	}
	for _, agent := range []string{browser, gooru} {
		c.get(agent, "/").is(200)
		c.get(agent, "/timetable.html").is(200)
	}
	const journey = "/timetable.html?date=2026-10-05&from=elm&to=oak"
	c.get(browser, journey, "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document", "Referer", "http://"+c.addr+"/").is(200)
	c.send("POST", browser, journey, "caddy-robots-continue=1", "Content-Type", "application/x-www-form-urlencoded").is(200)
	c.get("curl/8.5.0", journey).is(200)
	c.stop()

	after := replayOf(t, dir, "--config", "Caddyfile", "--robots", "robots.txt", "new.log")
	if got := after.Challenges; len(swarm) < 300 || got.Asked != len(swarm) || got.Pressed != 1 || got.Unasked != 2 || len(got.Through) != 2 || after.Unbound.Requests != 3 {
		t.Errorf("after a swarm of %d, the report has %+v", len(swarm), after)
	}
}

func TestABlockMadeFromHostileURLsLoadsAndAddsNothing(t *testing.T) {
	t.Parallel()
	const hostile = `/{env.HOME}{$HOME}/\x22<<EOF\x0A}\x0Arespond\x20owned\x0A#/search?{file./x}=`
	var log strings.Builder
	for i := range 200 {
		const line = "%s.%d - - [09/Sep/2026:12:00:00 +0000] \"GET %s HTTP/1.1\" 200 512 %q %q\n"
		fmt.Fprintf(&log, line, "192.0.2", i, fmt.Sprint(hostile, i, "&to=", i), "-", browser)
		// Only a log with people in it shows that a pattern is harmless.
		fmt.Fprintf(&log, line, "198.51.100", i, "/", "-", "Mozilla/5.0 Firefox/140.0")
		fmt.Fprintf(&log, line, "198.51.100", i, "/site.css", "http://example.com/", "Mozilla/5.0 Firefox/140.0")
	}
	const rules = "User-agent: *\nDisallow: /private/\n"
	block := replayOf(t, folder(t, map[string]string{"a.log": log.String(), "robots.txt": rules}), "--robots", "robots.txt", "a.log").Config

	o := newOrigin(t, rules)
	o.handle("/", serve("the page"))
	c := start(t, "http://:PORT {\n"+block+"reverse_proxy "+o.addr+"\n}")
	c.get(gooru, "/robots.txt").is(200).has("Disallow: /*env.HOME*HOME*/")
	c.get(browser, "/").is(200).equals("the page")
}
