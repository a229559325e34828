package integration

import (
	"strings"
	"testing"
)

func TestRoutesThatAdmitOnlySomeAddressesStillGiveRules(t *testing.T) {
	t.Parallel()
	proxy := newOrigin(t, noPrivate).addr
	for _, routes := range []string{
		"robots {\nblock GPTBot\n}\nreverse_proxy @cdn " + proxy,
		"handle @cdn {\nrobots {\nblock GPTBot\n}\nreverse_proxy " + proxy + "\n}",
	} {
		c := start(t, "http://:PORT {\n@cdn remote_ip 127.0.0.1\n"+routes+"\n}")
		c.get(gooru, "/private/").is(403)
		c.get(gooru, "/robots.txt").is(200).has(noPrivate, "GPTBot")
		c.wantLog(0, `"warn"`, "handlers.robots")
	}
}

func TestAFetchThatNoRouteAnswersIsReported(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\n@cdn header X-Cdn 1\nrobots {\nblock GPTBot\n}\nreverse_proxy @cdn "+newOrigin(t, noPrivate).addr+"\n}")
	c.get(gooru, "/robots.txt", "X-Cdn", "1").is(200).has(noPrivate, "GPTBot")
	c.get(gooru, "/robots.txt").is(502).lacks("GPTBot")
	c.wantLog(1, `"warn"`, "no route answers", `\"file\"`)
	if out, status := run(t, c.dir, "robots", "status", "--address", c.admin.addr); status != 1 || !strings.Contains(out, "no route answers") {
		t.Errorf("status exited %d:\n%s", status, out)
	}
}
