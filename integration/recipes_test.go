package integration

import (
	"regexp"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// manualSection returns the text under a heading of the manual.
func manualSection(t *testing.T, page, heading string) string {
	t.Helper()
	_, rest, found := strings.Cut(contentOf(t, "../docs/"+page), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("%s has no heading %q", page, heading)
	}
	section, _, _ := strings.Cut(rest, "\n## ")
	return section
}

// codeBlocks returns a text's blocks in a language, of which there is at least one.
func codeBlocks(t *testing.T, text, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("there is no %s block in %q", language, clip(text))
	}
	return blocks
}

// startRecipe runs the first Caddyfile under a heading of the manual, on loopback and in front of o.
func startRecipe(t *testing.T, page, heading string, o *origin) *caddy {
	t.Helper()
	caddyfile := codeBlocks(t, manualSection(t, page, heading), "caddyfile")[0]
	block := regexp.MustCompile(`(?s)^(?:{\n(.*?)\n}\n\n)?(.*)`).FindStringSubmatch(caddyfile)
	sites := regexp.MustCompile(`https://\S+`).ReplaceAllString(block[2], "http://"+o.addr+"/list.txt")
	sites = regexp.MustCompile(`(?m)^(\S*example\.com) `).ReplaceAllString(sites, "http://$1:PORT ")
	return setup{global: block[1]}.start(t, strings.NewReplacer("legacy:8080", o.addr, "/var/log/caddy/", "").Replace(sites))
}

func TestRecipes(t *testing.T) {
	t.Parallel()
	const ahrefs = "Mozilla/5.0 (compatible; AhrefsBot/7.0; +http://ahrefs.com/robot/)"
	type request struct {
		agent, url string
		status     int
	}
	for _, tt := range []struct {
		page, heading string
		requests      []request
	}{
		{"recipes.md", "Several sites that share their settings", []request{
			{gptBot, "shop.example.com/", 403}, {ahrefs, "shop.example.com/", 403}, {gptBot, "blog.example.com/", 200},
		}},
		{"recipes.md", "A git front end", []request{
			{googlebot, "git.example.com/a.git/diff/?id=1", 403},
			{browser, "git.example.com/a.git/blame/main.go", 403},
			{browser, "git.example.com/proj/commit?id=1", 403},
			{browser, "git.example.com/a.git/tree/log/main.go", 200},
			{"git/2.39.5", "git.example.com/a.git/info/refs?service=git-upload-pack", 200},
			{"Miniflux/2.2", "git.example.com/a.git/atom/", 200},
		}},
		{"recipes.md", "An old wiki", []request{
			{googlebot, "wiki.example.com/index.php?title=A&action=history", 403},
			{googlebot, "wiki.example.com/wiki/Spezial:Suche", 403},
			{googlebot, "wiki.example.com/index.php?title=Spezial%3ASuche", 403},
			{googlebot, "wiki.example.com/wiki/History", 200},
			{browser, "wiki.example.com/index.php?title=A&oldid=1", 200},
		}},
		{"blocking.md", "Presets", []request{{googlebot, "example.com/wiki/Special:Random", 403}, {googlebot, "example.com/git/a/stats/", 403}}},
		{"recipes.md", "fail2ban", []request{{gooru, "example.com/private/", 403}}},
		{"recipes.md", "A CDN in front", []request{{gooru, "example.com/private/", 403}}},
		{"recipes.md", "Keeping a staging copy out of every index", []request{{gooru, "staging.example.com/private/", 200}}},
		{"operating.md", "A client is wrongly refused", []request{{"RailTimesBot/2.0", "example.com/private/", 200}, {fooBot, "example.com/private/", 403}}},
		{"operating.md", "An urgent block", []request{{"HammerBot/1.0", "example.com/", 403}, {fooBot, "example.com/", 200}}},
		{"rollout.md", "4. Observe", []request{{gptBot, "example.com/", 200}, {browser, "example.com/private/", 200}}},
	} {
		t.Run(tt.heading, func(t *testing.T) {
			t.Parallel()
			c := startRecipe(t, tt.page, tt.heading, newOrigin(t, noPrivate))
			for _, r := range tt.requests {
				host, path, _ := strings.Cut(r.url, "/")
				c.get(r.agent, "/"+path, "Host", host).is(r.status)
			}
			c.wantLog(0, `"warn"`, "handlers.robots")
		})
	}
}

func TestRecipeForAList(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	o.handle("/list.txt", serve(aiList))
	c := startRecipe(t, "blocking.md", "Blocking from a list", o)
	c.get(gptBot, "/", "Host", "example.com").is(403)
	expect.Eventually(t, "the list to arrive", func() bool { return c.get(app, "/", "Host", "example.com").status == 403 })
	c.get(chatGPTUser, "/", "Host", "example.com").is(200)
}

func TestRecipeForHealthChecks(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", answer(500, ""))
	c := startRecipe(t, "recipes.md", "An origin with health checks", o)
	c.get(gooru, "/", "Host", "example.com").is(200)
	c.waitLog("answered 500")
	c.get(browser, "/", "Host", "example.com").is(200)
	o.publish(noPrivate)
	expect.Eventually(t, "the rules, with no long rest", func() bool { return c.get(gooru, "/private/", "Host", "example.com").status == 403 })
	c.wantLog(0, "health checks")
}

func TestRecipeForAPartner(t *testing.T) {
	t.Parallel()
	const secret = "paste-the-secret-here"
	c := startRecipe(t, "recipes.md", "A partner's script with no fixed address", newOrigin(t, noPrivate))
	for agent, refusal := range map[string]string{fooBot: "Disallow: /private/", browser: challengeTitle} {
		c.awaitRules("/private/", "Host", "example.com")
		c.get(agent, "/private/", "Host", "example.com", "X-Partner-Key", secret).equals(page)
		c.get(agent, "/private/", "Host", "example.com").is(403).has(refusal)
		for _, guess := range []string{"", "*", secret[:5], secret + "x", strings.ToUpper(secret)} {
			c.get(agent, "/private/", "Host", "example.com", "X-Partner-Key", guess).is(403).has(refusal)
		}
	}
	person := c.visitor("Host", "example.com")
	person.press("/private/").is(303)
	person.open("/private/").equals(page)
	c.wantLog(0, `"warn"`, "handlers.robots")
}
