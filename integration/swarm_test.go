package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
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
