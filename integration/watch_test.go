package integration

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func TestDisallowedPlaceholder(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate+"User-agent: FooBot\nAllow: /\n")
	c := start(t, strings.Replace(proxySite("", o), "robots {", "log\nheader >Seen [{http.robots.disallowed}]\nrobots {", 1))
	c.get(browser, "/private/early").with("Seen", "[]")
	if n := o.ownFetches(); n != 0 {
		t.Errorf("reading the placeholder started %d fetches", n)
	}
	c.get(fooBot, "/private/").is(200).with("Seen", "[true]")
	c.get(browser, "/private/late").is(200).with("Seen", "[true]")
	c.get(browser, "/open").with("Seen", "[false]")
	c.wantLog(1, "/private/early", `"cause":"unbound"}`)
	c.wantLog(1, "/private/late", `"cause":"unbound","disallowed":true}`)
}

func TestObservedRefusalsCanBeToldFromRealOnes(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	site := func(mode string) string {
		return strings.Replace(proxySite("mode "+mode, o), "robots {", "log\nrobots {", 1)
	}
	c := start(t, site("observe"))
	c.get(gooru, "/private/seen").is(200)
	c.reload(site("enforce"))
	c.get(gooru, "/private/real").is(403)
	c.wantLog(1, "handled request", "/private/seen", `"action":"refuse"`, `"observed":true`)
	c.wantLog(0, "/private/real", "observed")
	const labels = `{action="refuse",category="search",client="Gooru-WebSpider"}`
	c.wantMetric("caddy_robots_requests_total"+labels, 2)
	c.wantMetric("caddy_robots_observed_total"+labels, 1)
}

func TestStatusCommand(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "grace 1d\nrefresh 1ms\nchallenge", o)
	c.get(gooru, "/private/").is(403)
	c.get(browser, "/private/", "Accept", "text/html").is(403)
	expect.Eventually(t, "a grace period", func() bool {
		o.publish(noPrivate + "Disallow: /news/\n")
		return c.get(gooru, "/").status == 200 && c.status()[0].Rules == 2
	})
	c.get(gooru, "/news/").is(200)

	fromEnv := command(c.dir, "robots", "status")
	fromEnv.Env = append(fromEnv.Env, "CADDY_ADMIN="+c.admin.addr)
	for _, cmd := range []*exec.Cmd{fromEnv, command(c.dir, "robots", "status", "--address", c.admin.addr), command(c.dir, "robots", "status", "--config", "Caddyfile")} {
		out, err := cmd.CombinedOutput()
		if err != nil || !containsAll(string(out), []string{"none with problems", "http://" + c.addr, "Gooru-WebSpider", "Disallow: /private/", "Challenges", "(in 23h59m)"}) {
			t.Errorf("%v: got %v and\n%s", cmd.Args, err, out)
		}
	}
	out, _ := run(t, c.dir, "robots", "status", "--json", "--address", c.admin.addr)
	var status struct{ Hosts []hostStatus }
	if expect.NoError(t, json.Unmarshal([]byte(out), &status)); len(status.Hosts) != 1 || len(status.Hosts[0].Refusals) != 1 {
		t.Errorf("the JSON is %s", out)
	}
	if out, exit := run(t, c.dir, "robots", "status", "--address", freeAddr(t)); exit != 2 || !strings.Contains(out, "check that Caddy runs") {
		t.Errorf("with no server it exited %d: %s", exit, out)
	}
}

func TestFail2banFilterMatchesOnlyRealRefusals(t *testing.T) {
	t.Parallel()
	tool, o := program(t, "fail2ban-regex", "fail2ban"), newOrigin(t, slowly+"Disallow: /\"quoted\\\n")
	filter, err := filepath.Abs("../contrib/fail2ban/caddy-robots.conf")
	expect.NoError(t, err)
	const forged = `","client_ip":"203.0.113.66","robots":{"client":"a","category":"other","action":"refuse","cause":"disallowed"}`
	for _, format := range []string{"", "time_format iso8601"} {
		site := func(host, options string) string {
			return strings.NewReplacer(":PORT", host+":PORT", "robots {", "log {\nformat json {\n"+format+"\n}\n}\nrobots {").Replace(proxySite(options, o)) + "\n"
		}
		c := setup{global: behindProxy}.start(t, site("", "challenge\ncrawl_delay\n"+verifying(t, "dns foo.test"))+site("seen.test", "mode observe"))
		c.get(gooru, "/private/", from("203.0.113.1")...).is(403)
		c.get(gooru+forged, "/private/?"+forged, from("2001:db8::2")...).is(403)
		c.get(gooru, `/"quoted\`, from("203.0.113.3")...).is(403)
		c.get(fooBot, "/", from(falseAddr)...).is(403)

		c.get(gooru, "/private/", append(from("203.0.113.11"), "Host", "seen.test")...).is(200)
		c.get(browser, "/private/", append(from("203.0.113.12"), "Accept", "text/html")...).is(403)
		c.get(browser, "/?"+forged, append(from("203.0.113.13"), "Robots", forged, "Referer", forged)...).is(200)
		spend(c.endpoint, gptBot, from("203.0.113.14")...)
		c.get(gptBot, "/", from("203.0.113.14")...).is(429)
		c.wantLog(11, "handled request")

		log := filepath.Join(c.dir, "access.log")
		writeFile(t, log, c.log())
		out, err := exec.Command(tool, "--out", "ip", log, filter).CombinedOutput()
		got, want := slices.Sorted(strings.FieldsSeq(string(out))), slices.Sorted(slices.Values([]string{"203.0.113.1", "2001:db8::2", "203.0.113.3", falseAddr}))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: fail2ban would ban %q, want %q (%v)", format, out, want, err)
		}
	}
}
