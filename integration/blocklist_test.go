package integration

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const (
	chatGPTUser = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; ChatGPT-User/1.0; +https://openai.com/bot"
	aiList      = "User-agent: GPTBot\nUser-agent: Zephyr\nUser-agent: ChatGPT-User\nUser-agent: Googlebot\nUser-agent: *\nDisallow: /\n"
)

func TestBlockAIExcept(t *testing.T) {
	t.Parallel()
	c := front(t, "block ai {\nexcept ChatGPT-User\n}", newOrigin(t, ""))
	c.get(browser, "/robots.txt").has("User-agent: GPTBot\n", "User-agent: OAI-SearchBot\n", "User-agent: Claude-User\n").lacks("ChatGPT-User")
	for agent, status := range map[string]int{gptBot: 403, "Claude-User/1.0": 403, chatGPTUser: 200, googlebot: 200, browser: 200} {
		c.get(agent, "/").is(status)
	}
}

func TestBlockListFromAURL(t *testing.T) {
	t.Parallel()
	o, lists, dir := newOrigin(t, noPrivate), newOrigin(t, ""), t.TempDir()
	lists.handle("/ai.txt", serve(aiList))
	site := proxySite("block {\nlist http://"+lists.addr+"/ai.txt?token=s3cret\nexcept assistant\n}", o)
	c := setup{dir: dir}.start(t, site)
	c.get(browser, "/").is(200)
	if n := len(lists.requests("/ai.txt?token=s3cret")); n != 0 {
		t.Errorf("the list was fetched %d times before any robot came", n)
	}
	expect.Eventually(t, "the list to arrive", func() bool { return c.get(gptBot, "/").status == 403 })
	c.get(browser, "/robots.txt").has(noPrivate, "User-agent: Zephyr\n").lacks("Googlebot").lacks("s3cret")
	for agent, status := range map[string]int{app: 403, chatGPTUser: 200, googlebot: 200, fooBot: 200} {
		c.get(agent, "/").is(status)
	}
	c.wantLog(1, "skipped some names", "Googlebot", "stands for every crawler")
	c.wantLog(0, "handlers.robots", "s3cret")
	if out, status := run(t, dir, "robots", "explain", "--config", "Caddyfile", "--agent", app, "http://"+c.addr+"/"); status != 1 || !strings.Contains(out, "line 7 ") {
		t.Errorf("explain exited %d with %s", status, out)
	}
	c.waitLog("downloaded a block list")
	c.stop()

	lists.close()
	setup{dir: dir}.start(t, site).get(app, "/").is(403).has("line 7 ")
}

func TestBadBlockListsAreNamed(t *testing.T) {
	t.Parallel()
	lists := newOrigin(t, "")
	lists.handle("/missing", answer(404, ""))
	lists.handle("/huge", serve(aiList+strings.Repeat("#\n", 300_000)))
	lists.handle("/empty", serve(""))
	options := "block GPTBot {\n"
	for _, path := range []string{"/missing", "/huge", "/empty", "/page"} {
		options += "list http://" + lists.addr + path + "\n"
	}
	c := front(t, options+"list none.txt\n}", newOrigin(t, noPrivate))
	c.get(gptBot, "/").is(403)
	c.get(app, "/").is(200)
	for list, cause := range map[string]string{"/missing": "404", "/huge": "500 KiB", "/empty": "is empty", "/page": "HTML page", "none.txt": "not blocked"} {
		c.wantLog(1, `"warn"`, "block list", list, cause)
	}
	if out, exit := run(t, c.dir, "robots", "status", "--address", c.admin.addr); exit != 1 || !containsAll(out, []string{"lists that fail", "/missing", "404", "none.txt"}) {
		t.Errorf("status exited %d with\n%s", exit, out)
	}
}

func TestBlockListFromAFile(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"ai.txt": aiList})
	c := setup{dir: dir}.start(t, proxySite("refresh 1ms\nblock {\nlist ai.txt\n}", newOrigin(t, "")))
	c.get(app, "/").is(403)
	writeFile(t, filepath.Join(dir, "ai.txt"), "<html>")
	c.get(app, "/robots.txt").has("Zephyr")
	expect.Eventually(t, "a warning", func() bool { c.get(app, "/").is(403); return c.loggedSoFar("last good copy", "HTML page") == 1 })
	writeFile(t, filepath.Join(dir, "ai.txt"), "User-agent: FooBot\nDisallow: /")
	expect.Eventually(t, "the new list", func() bool { return c.get(fooBot, "/").status == 403 })
	c.get(app, "/").is(200)
}

func TestThePublicAIListBlocksEveryNameButASearchEngines(t *testing.T) {
	t.Parallel()
	data, err := io.ReadAll(corpus.Open(t, "ai-robots/robots.txt"))
	expect.NoError(t, err)
	c := setup{dir: folder(t, map[string]string{"ai.txt": string(data)})}.start(t, proxySite("block {\nlist ai.txt\n}", newOrigin(t, "")))
	for line := range strings.Lines(string(data)) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "User-agent: "); ok {
			name, _, _ = strings.Cut(name, "/")
			spared := name == "Applebot" || name == "Spider" // a search engine, and a word that is nobody's name
			c.get("Mozilla/5.0 (compatible; "+name+"/1.0; +https://example.com/)", "/").is(map[bool]int{true: 200, false: 403}[spared])
		}
	}
	for _, agent := range []string{browser, googlebot, curl, browser + " Code/1.90.0 Electron/29.4.0"} {
		c.get(agent, "/").is(200)
	}
}
