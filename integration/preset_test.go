package integration

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func TestDisallowBindsBothSpellings(t *testing.T) {
	t.Parallel()
	const bingbot = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
	o := newOrigin(t, "User-agent: bingbot\nDisallow: /*?own[\nDisallow: /Own%3A\n")
	c := front(t, "disallow /*?f[ /Help%3a\npreset mediawiki", o)
	c.get(bingbot, "/robots.txt").is(200).has("Disallow: /*?f[\nDisallow: /*?f%5B\n").lacks("own%5B")
	for target, status := range map[string]int{
		"/search?f[0]=a": 403, "/search?f%5B0%5D=a": 403, "/search?f%5b0%5d=a": 403, "/search?f=a": 200,
		"/Help:A": 403, "/Help%3AA": 403, "/wiki/Special:Search": 403, "/index.php?title=Special%3ASearch": 403,
		// The origin's own lines mean what the standard says.
		"/a?own[0]": 403, "/a?own%5B0%5D": 200, "/Own%3AA": 403, "/Own:A": 200,
	} {
		c.get(bingbot, target).is(status)
	}
}

func TestAPresetOpensNothingThatTheOriginCloses(t *testing.T) {
	t.Parallel()
	c := front(t, "preset cgit gitweb\npreset cgit", newOrigin(t, noPrivate+"Allow: /\nAllow: /open.git/commit/\n"))
	c.get(googlebot, "/private/a.git/tree/").is(403)
	c.get(googlebot, "/a.git/commit/").is(403)
	c.get(googlebot, "/open.git/commit/").is(200)
	if n := strings.Count(c.get(googlebot, "/robots.txt").body, "Disallow: /*.git/log\n"); n != 1 {
		t.Errorf("a pattern that is given three times is published %d times", n)
	}
}

func TestCommandsSeePresets(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{
		"Caddyfile":  ":80 {\nrobots {\npreset wordpress\n}\n}\n",
		"caddy.json": `{"apps":{"http":{"servers":{"a":{"routes":[{"handle":[{"handler":"robots","preset":["wordpress"]}]}]}}}}}`,
		"robots.txt": noPrivate,
		"access.log": `192.0.2.1 - - [01/May/2025:10:00:00 +0000] "GET /?s=a HTTP/1.1" 200 100 "-" "GPTBot/1.0"` + "\n",
	})
	for _, config := range []string{"Caddyfile", "caddy.json"} {
		for _, args := range []string{"explain --agent GPTBot /?s=a", "replay access.log"} {
			if out, _ := run(t, dir, strings.Fields("robots "+args+" --robots robots.txt --config "+config)...); !strings.Contains(out, "Disallow: /*?s=") {
				t.Errorf("%s with %s does not name the preset's line:\n%s", args, config, out)
			}
		}
	}
}

func TestACrawlOfCgitEndsAndReachesEveryFile(t *testing.T) {
	t.Parallel()
	cgitPath, git := programIn(t, "/usr/lib/cgit", "cgit.cgi", "cgit"), program(t, "git", "git")
	files := []string{"README", "log/a.c", "src/diff/a.c", "src/stats"}
	dir := t.TempDir()
	runGit := func(args string) {
		t.Helper()
		if out, err := runClient(t, dir, git, strings.Fields("-c user.name=A -c user.email=a@site.test "+args)...); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	runGit("init -b main work")
	for _, name := range files {
		writeFile(t, filepath.Join(dir, "work", name), name)
		runGit("-C work add .")
		runGit("-C work commit -m More")
	}
	runGit("-C work tag -a v1 -m First HEAD~")
	runGit("clone --bare work repos/proj.git")
	writeFile(t, dir+"/cgitrc", "virtual-root=/cgit/\nenable-blame=1\nmax-stats=year\nsnapshots=tar.gz\nscan-path="+dir+"/repos\n")
	pages := &cgi.Handler{Path: cgitPath, Root: "/cgit", Dir: dir, Env: []string{"CGIT_CONFIG=" + dir + "/cgitrc"}}
	smart := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/smart", Dir: dir, Env: []string{"GIT_PROJECT_ROOT=" + dir + "/repos", "GIT_HTTP_EXPORT_ALL=1"}}
	mux := http.NewServeMux()
	mux.Handle("/cgit/", pages)
	mux.Handle("/smart/", smart)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c := front(t, "preset cgit\nchallenge", &origin{addr: server.Listener.Addr().String()})

	served := crawlAsGooglebot(t, c, "/cgit/", 100)
	for _, name := range files {
		if !served["/cgit/proj.git/tree/"+name] || !served["/cgit/proj.git/plain/"+name] {
			t.Errorf("the crawl did not reach %s", name)
		}
	}
	if !served["/cgit/proj.git/atom/?h=main"] {
		t.Error("the crawl did not reach the feed")
	}
	history := regexp.MustCompile(`\.git/(blame|commit|diff|log|patch|rawdiff|snapshot|stats|tag)/|id=|/atom/[^?]`)
	for target := range served {
		if history.MatchString(target) {
			t.Errorf("the crawl got %s", target)
		}
	}
	for _, protocol := range []string{"cgit", "smart"} { // cgit itself speaks the dumb protocol
		runGit("clone http://" + c.addr + "/" + protocol + "/proj.git " + protocol)
		_, err := os.Stat(filepath.Join(dir, protocol, files[1]))
		expect.NoError(t, err)
	}
}

// crawlAsGooglebot follows every link within the site, and returns the URLs that were served.
func crawlAsGooglebot(t *testing.T, c *caddy, first string, maxServed int) map[string]bool {
	t.Helper()
	served, seen := make(map[string]bool), map[string]bool{first: true}
	for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
		page := c.get(googlebot, queue[0])
		if page.status != http.StatusOK {
			continue
		}
		if served[queue[0]] = true; len(served) > maxServed {
			t.Fatalf("the crawl has not ended after %d pages", maxServed)
		}
		base, err := url.Parse(queue[0])
		expect.NoError(t, err)
		doc, err := html.Parse(strings.NewReader(page.body))
		expect.NoError(t, err)
		for node := range doc.Descendants() {
			for _, attr := range node.Attr {
				link, err := base.Parse(attr.Val)
				if attr.Key == "href" && err == nil && (link.Host == "" || link.Host == c.addr) && !seen[link.RequestURI()] {
					seen[link.RequestURI()], queue = true, append(queue, link.RequestURI())
				}
			}
		}
	}
	return served
}
