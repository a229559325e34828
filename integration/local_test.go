package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func TestFileIsEnforcedServedAndReread(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "User-agent: *\nDisallow: /")
	dir := folder(t, map[string]string{"my robots.txt": "\ufeff" + noPrivate + "Disalow /typo\nnonsense\n"})
	c := setup{dir: dir, env: []string{"NAME=my robots"}}.start(t, proxySite("file {env.NAME}.txt\nrefresh 50ms", o))

	c.get(gooru, "/private/").is(403)
	c.get(gooru, "/typo").is(403)
	c.get(gooru, "/open").is(200)
	served := c.get(browser, "/robots.txt").is(200).has(noPrivate).with("Content-Type", "text/plain; charset=utf-8")
	c.get(gooru, "/robots.txt", "If-None-Match", served.header.Get("Etag")).is(304)
	c.send(http.MethodHead, gooru, "/robots.txt", "").is(200)
	time.Sleep(100 * time.Millisecond)
	c.get(gooru, "/open").is(200)
	c.wantLog(1, "problem in robots.txt", `"line":4`)

	path := filepath.Join(dir, "my robots.txt")
	writeFile(t, path, "User-agent: *\nDisallow: /open\n")
	expect.Eventually(t, "the new file", func() bool { return c.get(gooru, "/open").status == 403 })

	expect.NoError(t, os.Remove(path))
	c.get(gooru, "/robots.txt").is(200).has("/open")
	c.get(gooru, "/open").is(403)
	c.wantLog(1, "last good copy")
	c.wantLog(0, "not published")
	if n := len(o.requests("/robots.txt")); n != 0 {
		t.Errorf("the origin was asked for its file %d times", n)
	}
}

const inlineRules = "rules <<TXT\nUser-agent: *\nDisallow: /private/\nTXT"

func TestInlineRules(t *testing.T) {
	t.Parallel()
	c := front(t, inlineRules, newOrigin(t, ""))
	c.get(gooru, "/private/").is(403)
	c.get(gooru, "/robots.txt").equals(noPrivate)
}

func TestUnpublishedRulesAreWarnedOf(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\nrobots /private/* {\n"+inlineRules+"\n}\nrespond ok\n}")
	c.get(gooru, "/private/").is(403)
	c.get(gooru, "/private/").is(403)
	c.wantLog(1, "not published")
}

func TestRulesThatOneHandlerServesBindAnother(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\nhandle /robots.txt {\nrobots {\n"+inlineRules+"\n}\n}\nhandle {\nrobots\nrespond ok\n}\n}")
	c.get(gooru, "/private/").is(403)
}
