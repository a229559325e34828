package integration

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const mediaWikiRoot = "/usr/share/mediawiki"

// tallyScrapers makes the wiki write "+" when it starts on a request with the parameter n, and "-" when the page is made.
// A shutdown function alone would be late, since MediaWiki goes on working after it has answered.
const tallyScrapers = `
if (isset($_GET['n'])) {
	file_put_contents(__DIR__ . '/tally', '+', FILE_APPEND);
	$made = function () {
		static $calls = 0;
		if ($calls++ === 0) {
			file_put_contents(__DIR__ . '/tally', '-', FILE_APPEND);
		}
	};
	$wgHooks['AfterFinalPageOutput'][] = $made;
	register_shutdown_function($made);
}
`

// mostAtOnce reads what tallyScrapers wrote.
func mostAtOnce(tally string) (most int) {
	now := 0
	for _, mark := range tally {
		if mark == '+' {
			now++
		} else {
			now--
		}
		most = max(most, now)
	}
	return most
}

// startMediaWiki runs Debian's MediaWiki on SQLite under php-fpm, behind the given options.
// The pool has workers to spare, so that only Caddy limits what is at the wiki.
func startMediaWiki(t *testing.T, options string) *caddy {
	installer := program(t, "../share/mediawiki/maintenance/install.php", "mediawiki php-sqlite3") // from /usr/sbin
	dir, addr := t.TempDir(), freeAddr(t)
	settings := "MW_CONFIG_FILE=" + filepath.Join(dir, "LocalSettings.php")
	install := exec.Command(program(t, "php", "php-cli"), installer, "--dbtype", "sqlite", "--dbpath", dir, "--confpath", dir,
		"--server", "http://wiki.test", "--scriptpath", "", "--pass", "a-long-test-password", "Wiki", "Admin")
	install.Env = append(os.Environ(), settings)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("installing MediaWiki: %v\n%s", err, out)
	}
	// The package would keep its caches in folders of the system's, and a new wiki would report to its makers.
	writeFile(t, dir+"/LocalSettings.php", contentOf(t, dir+"/LocalSettings.php")+"\n$wgCacheDirectory = '"+dir+"'; $wgPingback = false;"+tallyScrapers)
	writeFile(t, dir+"/fpm.conf", "[global]\nerror_log = fpm.log\n[www]\nlisten = "+addr+"\nclear_env = no\npm = static\npm.max_children = 6\n")
	fpm := exec.Command(program(t, "php-fpm*", "php-fpm"), "--nodaemonize", "--allow-to-run-as-root", "--prefix", dir, "--fpm-config", dir+"/fpm.conf")
	fpm.Env = install.Env
	spawn(t, fpm)
	waitListening(t, addr)
	behindAProxy := setup{dir: dir, global: "servers {\ntrusted_proxies static 127.0.0.1\n}"}
	return behindAProxy.start(t, fmt.Sprintf("http://:PORT {\nrobots {\n%s\n}\nroot %s\nrespond /robots.txt 404\nphp_fastcgi %s\nfile_server\n}", options, mediaWikiRoot, addr))
}

func TestAFloodedMediaWikiStillServesItsPeople(t *testing.T) {
	if testing.Short() {
		t.Skip("it keeps the machine busy")
	}
	const (
		article = "/index.php?title=Main_Page"
		history = article + "&action=history"
		text    = "MediaWiki has been installed"
	)
	c := startMediaWiki(t, "preset mediawiki\ncapacity 2\n"+keyedChallenge)
	c.awaitRules(history)
	c.get(googlebot, article).is(http.StatusOK).has(text) // the first page fills the wiki's caches
	editor := c.visitor()
	editor.press(history).is(http.StatusSeeOther)

	var sent atomic.Int64
	click := []string{"Accept", "text/html", "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "navigate", "Referer", "http://wiki.test/"}
	for _, swarm := range []struct {
		disguise, agent, target string
		headers                 []string
	}{
		{"a library", "python-requests/2.32.3", history, nil},
		{"a named crawler on articles", gptBot, article, nil},
		{"a click", browser, history, click},
		{"a browser on articles", browser, article, chromeNavigation},
	} {
		// There are more of them than a line holds, and each asks again, from a new network, as soon as it has had a page.
		ctx, stop := context.WithCancel(t.Context())
		var scrapers sync.WaitGroup
		var turnedAway atomic.Int64
		for range 120 {
			scrapers.Go(func() {
				for status := http.StatusOK; status == http.StatusOK; {
					n := sent.Add(1)
					req := c.request(http.MethodGet, swarm.agent, fmt.Sprint(swarm.target, "&n=", n), "", swarm.headers...)
					req.Header.Set("X-Forwarded-For", fmt.Sprintf("2001:db8:%x::1", n))
					resp, err := c.client.Do(req.WithContext(ctx))
					if err != nil {
						return
					}
					resp.Body.Close()
					status = resp.StatusCode
				}
				turnedAway.Add(1)
			})
		}
		expect.Eventually(t, swarm.disguise+" is turned away", func() bool { return turnedAway.Load() > 0 })

		newcomer := c.visitor()
		got := newcomer.open(article)
		if got.status == http.StatusTooManyRequests {
			newcomer.ask(http.MethodPost, article, pressBody, "Content-Type", formType).is(http.StatusSeeOther)
			got = newcomer.open(article)
		}
		got.is(http.StatusOK).has(text)
		c.get(googlebot, article).is(http.StatusOK).has(text)
		c.get("UptimeRobot/2.0", article).is(http.StatusOK).has(text)

		edit := url.Values{"action": {"edit"}, "format": {"json"}, "title": {"Log"}, "appendtext": {" " + swarm.disguise}, "token": {`+\`}}
		editor.ask(http.MethodPost, "/api.php", edit.Encode(), "Content-Type", formType).is(http.StatusOK).has(`"Success"`)
		editor.open("/index.php?title=Log&action=history").is(http.StatusOK).has("Revision history")

		stop()
		scrapers.Wait()
		c.admin.awaitPlaces(0, 0)
	}
	if most := mostAtOnce(contentOf(t, c.dir+"/tally")); most < 1 || most > 2 {
		t.Errorf("%d scrapers were at the wiki at once, want 1 or 2", most)
	}
}
