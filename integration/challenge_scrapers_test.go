package integration

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// links returns the home page, and every link on the allowed pages that it leads to.
func (g *cgit) links() []string {
	link, found := regexp.MustCompile(`<a [^>]*href='([^'#]+)`), []string{"/"}
	for i := 0; i < len(found); i++ {
		if cgitDisallows(found[i]) {
			continue
		}
		for _, match := range link.FindAllStringSubmatch(g.get(browser, found[i]).is(200).body, -1) {
			uri := html.UnescapeString(match[1])
			if !strings.HasPrefix(uri, "/") || strings.HasPrefix(uri, "//") {
				g.t.Fatalf("%s links to %s, which may lead a crawler off this machine", found[i], uri)
			}
			if !slices.Contains(found, uri) {
				found = append(found, uri)
			}
		}
	}
	return found
}

func frontCgit(t *testing.T) (*cgit, *caddy) {
	g := startCgit(t)
	c := start(t, "http://:PORT {\nrobots {\n"+keyedChallenge+"\n}\nreverse_proxy "+g.addr+"\n}")
	c.awaitRules("/repo/diff/", "Host", c.addr)
	c.awaitRules("/repo/diff/", "Host", "site.test:"+c.port())
	return g, c
}

func scrapy(t *testing.T, home string, settings ...string) (string, error) {
	spider, err := filepath.Abs("testdata/challenge/spider.py")
	expect.NoError(t, err)
	args := []string{"runspider", spider, "-a", "home=" + home}
	// For a cookie, Scrapy downloads the Public Suffix List if the machine has none.
	for _, setting := range append(settings, "COOKIES_ENABLED=0", "TELNETCONSOLE_ENABLED=0", "LOG_LEVEL=INFO") {
		args = append(args, "-s", setting)
	}
	dir := t.TempDir()
	return runClient(t, dir, "env", append([]string{"PYTHONDONTWRITEBYTECODE=1", program(t, "scrapy", "python3-scrapy")}, args...)...)
}

func TestScrapersReachEveryAllowedPageAndNoOther(t *testing.T) {
	t.Parallel()
	g, c := frontCgit(t)
	links, home := g.links(), "http://"+c.addr+"/"
	allowed := slices.DeleteFunc(slices.Clone(links), cgitDisallows)
	if len(allowed) < 5 || len(links)-len(allowed) < 5 {
		t.Fatalf("the site is too small to show anything: %q", links)
	}
	var urls []string
	for _, uri := range links {
		urls = append(urls, "http://"+c.addr+uri)
	}
	client := func(name, debianPackage string, args ...string) func(*testing.T) (string, error) {
		return func(t *testing.T) (string, error) {
			return runClient(t, t.TempDir(), program(t, name, debianPackage), args...)
		}
	}
	opening := func(agent, host string) func(*testing.T) (string, error) {
		return func(t *testing.T) (string, error) {
			p := startChromium(t).newTab(t, agent)
			for _, uri := range links {
				p.open("http://" + host + ":" + c.port() + uri)
			}
			return "", nil
		}
	}
	const fetchAll = `(async (agent, ...urls) => {
		for (const url of urls) await (await fetch(url, { headers: { "User-Agent": agent } })).text();
	})(...process.argv.slice(1))`

	for name, scrape := range map[string]func(*testing.T) (string, error){
		"wget":    client("wget", "wget", "--no-config", "-r", "-l", "inf", "-e", "robots=off", "-U", browser, home),
		"httrack": client("httrack", "httrack", home, "--quiet", "--robots=0", "--user-agent", browser, "--connection-per-second=0", "--disable-security-limits"),
		"curl":    client("curl", "curl", append([]string{"-s", "-A", browser}, urls...)...),
		"Node":    client("node", "nodejs", append([]string{"-e", fetchAll, browser}, urls...)...),
		"Scrapy":  func(t *testing.T) (string, error) { return scrapy(t, home, "USER_AGENT="+browser) },
		"a script with all of Chrome's headers": func(*testing.T) (string, error) {
			for _, uri := range links {
				if err := c.get(browser, uri, chromeNavigation...).err; err != nil {
					return uri, err
				}
			}
			return "", nil
		},
		// Chromium says where a request comes from to 127.0.0.1, but not to a name over plain HTTP.
		"Chromium as Chrome": opening(browser, "127.0.0.1"),
		"Chromium as itself": opening("", "site.test"),
	} {
		t.Run(name, func(t *testing.T) {
			g.take()
			before := c.challengeCounts()
			out, err := scrape(t) // a 403 makes some of them fail
			reached := g.take()
			missed := slices.DeleteFunc(slices.Clone(allowed), func(uri string) bool { return slices.Contains(reached, uri) })
			taken := slices.DeleteFunc(reached, func(uri string) bool { return !cgitDisallows(uri) })
			after := c.challengeCounts()
			if len(missed) > 0 || len(taken) > 0 || after.asked-before.asked < 5 || after.pressed > 0 {
				t.Errorf("it missed %q and took %q; the counts went from %v to %v; it ended with %v:\n%s", missed, taken, before, after, err, out)
			}
		})
	}
}

func TestProgramsNeverMeetTheChallenge(t *testing.T) {
	t.Parallel()
	g, c := frontCgit(t)
	home := "http://" + c.addr
	for _, tt := range []struct {
		name, says, reaches string
		run                 func(t *testing.T, dir string) (string, error)
	}{
		{"git", "Cloning", "/repo/info/refs?service=git-upload-pack", func(t *testing.T, dir string) (string, error) {
			return runClient(t, dir, program(t, "git", "git"), "clone", home+"/repo")
		}},
		{"a feed reader", "1 unread", "/repo/atom/?h=main", func(t *testing.T, dir string) (string, error) {
			writeFile(t, dir+"/urls", home+"/repo/atom/?h=main\n")
			return runClient(t, dir, program(t, "newsboat", "newsboat"), "-u", "urls", "-x", "reload", "print-unread")
		}},
		{"a monitor", "HTTP OK", "/repo/diff/", func(t *testing.T, dir string) (string, error) {
			check := programIn(t, "/usr/lib/nagios/plugins", "check_http", "monitoring-plugins-basic")
			return runClient(t, dir, check, "-H", "127.0.0.1", "-p", c.port(), "-t", "60", "-u", "/repo/diff/", "-s", "steam")
		}},
		{"an obedient crawler", "robotstxt/forbidden", "/repo/tree/README", func(t *testing.T, _ string) (string, error) {
			return scrapy(t, home, "ROBOTSTXT_OBEY=1")
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			g.take()
			out, err := tt.run(t, t.TempDir())
			if reached := g.take(); err != nil || !strings.Contains(out, tt.says) || strings.Contains(out, "count/403") || !slices.Contains(reached, tt.reaches) {
				t.Errorf("it reached %q, and ended with %v:\n%s", reached, err, out)
			}
			c.wantChallenges(t, challengeCounts{}, challengeCounts{})
		})
	}
}

// nodePackage finds a package in $NODE_PATH, as program finds a program.
func nodePackage(t *testing.T, name string) string {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("NODE_PATH")) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	missing(t, name, "install it with npm, and name its node_modules folder in NODE_PATH")
	return ""
}

// About 1 in 40 of the headers that got-scraping draws for HTTP/1.1 names a robot, which is not asked.
// The draws are seeded, and other draws would break the bound in fewer than 1 run of 10,000.
func TestGotScrapingGetsFewDisallowedPages(t *testing.T) {
	t.Parallel()
	node, library := program(t, "node", "nodejs"), nodePackage(t, "got-scraping")
	script, err := filepath.Abs("testdata/challenge/got.mjs")
	expect.NoError(t, err)
	s := startPHPSite(t, "")
	for _, scheme := range schemes {
		t.Run(scheme, func(t *testing.T) {
			const pages, most = 100, 10
			args := []string{script, library, s.url(scheme, "localhost", "/")}
			for i := range pages {
				args = append(args, s.url(scheme, "localhost", fmt.Sprint("/private/", i)))
			}
			before := s.challengeCounts()
			out, err := runClient(t, t.TempDir(), node, args...)
			allowed, disallowed, _ := strings.Cut(out, "\n")
			taken := strings.Count(disallowed, "200\n")
			if err != nil || allowed != "200" || taken > most {
				t.Fatalf("it took %d pages, and ended with %v:\n%s", taken, err, out)
			}
			t.Logf("it took %d of %d", taken, pages)
			s.wantChallenges(t, before, challengeCounts{asked: pages - taken})
		})
	}
}
