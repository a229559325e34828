package integration

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func TestPHP(t *testing.T) {
	t.Parallel()
	fpm, addr := program(t, "php-fpm*", "php-fpm"), freeAddr(t)
	dir := folder(t, map[string]string{
		"fpm.conf": "[global]\nerror_log = fpm.log\n[www]\nlisten = " + addr + "\npm = static\npm.max_children = 2\n",
		"site/index.php": `<?php
			switch ($_SERVER['REQUEST_URI']) {
			case '/robots.txt': echo "User-agent: *\nDisallow: /", $_SERVER['HTTP_HOST'], "/\n"; break;
			case '/json':       echo json_encode(['html' => '` + page + `'], JSON_UNESCAPED_SLASHES); break;
			case '/warning':    trigger_error('old', E_USER_WARNING); echo '` + page + `'; break;
			case '/gzip':       ob_start('ob_gzhandler'); // and on to the page
			default:            echo '` + page + `';
			}`,
	})
	spawn(t, exec.Command(fpm, "--nodaemonize", "--allow-to-run-as-root", "-n", "--prefix", dir, "--fpm-config", filepath.Join(dir, "fpm.conf")))
	waitListening(t, addr)
	c := setup{dir: dir}.start(t, "http://:PORT {\nroot site\nrobots {\nmeta noarchive\n}\nphp_fastcgi "+addr+"\n}")

	tagged := strings.Replace(stripped, "</HEAD>", noArchiveTag+"</HEAD>", 1)
	c.get(gooru, "/a.test/x", "Host", "a.test").is(403)
	c.get(gooru, "/a.test/x", "Host", "b.test").equals(tagged)
	c.get(gooru, "/json").equals(`{"html":"` + page + `"}`)
	c.get(gooru, "/warning").is(200).has("<b>Warning</b>", tagged)
	gunzip(t, c.get(gooru, "/gzip", "Accept-Encoding", "gzip")).equals(tagged)
	gunzip(t, c.get(browser, "/gzip", "Accept-Encoding", "gzip")).equals(page)
}

func TestVarnishNeverGivesAPersonACrawlersAnswer(t *testing.T) {
	t.Parallel()
	varnishd := program(t, "varnishd", "varnish")
	o := newOrigin(t, noPrivate)
	for _, path := range []string{"/", "/private/"} {
		o.handle(path, serve(page, "Content-Type", "text/html", "Cache-Control", "public, s-maxage=600", "Surrogate-Control", "max-age=600"))
	}
	o.handle("/control", serve("x", "Content-Type", "text/plain", "Cache-Control", "public, s-maxage=600"))
	c := front(t, "", o)
	varnish := newEndpoint(t)
	spawn(t, exec.Command(varnishd, "-F", "-j", "none", "-T", "none", "-n", t.TempDir(), "-s", "malloc,16m", "-a", varnish.addr, "-b", c.addr))
	expect.Eventually(t, "Varnish", func() bool { return varnish.get(browser, "/control").status == http.StatusOK })

	if varnish.get(gooru, "/control").is(200); len(o.requests("/control")) != 1 {
		t.Fatal("Varnish does not cache, so this test would show nothing")
	}
	varnish.get(gooru, "/").equals(stripped)
	varnish.get(gooru, "/private/").is(403)
	for range 2 {
		varnish.get(browser, "/").equals(page)
		varnish.get(browser, "/private/").equals(page)
	}
}

func TestWgetIsRefusedOnlyWhenItDisobeys(t *testing.T) {
	t.Parallel()
	wget := program(t, "wget", "wget")
	site := folder(t, map[string]string{
		"robots.txt":         noPrivate,
		"index.html":         `<html><a href="/a.html">a</a> <a href="/private/">p</a>`,
		"a.html":             "<html>a",
		"private/index.html": "<html>p",
	})
	c := setup{dir: site}.start(t, "http://:PORT {\nrobots {\ntreat_as_crawler tool\n}\nfile_server\n}")
	for robots, wantRefusals := range map[string]int{"on": 0, "off": 1} {
		dir := t.TempDir()
		cmd := exec.Command(wget, "--no-config", "--no-proxy", "--mirror", "-nH", "-P", dir, "-e", "robots="+robots, fmt.Sprintf("http://%s/", c.addr))
		cmd.Env = append(os.Environ(), "LC_ALL=C")
		out, _ := cmd.CombinedOutput() // a refusal makes it fail
		_, err := os.Stat(filepath.Join(dir, "a.html"))
		if got := strings.Count(string(out), "ERROR 403"); got != wantRefusals || err != nil {
			t.Errorf("robots=%s: %d refusals, want %d; a.html: %v\n%s", robots, got, wantRefusals, err, out)
		}
	}
}

func TestReplayReadsWhatNginxAndCaddyWrite(t *testing.T) {
	t.Parallel()
	nginx, site := program(t, "nginx", "nginx-light"), newEndpoint(t)
	dir := folder(t, map[string]string{
		"robots.txt": noPrivate,
		"nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
			http { access_log nginx.log; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server { listen ` + site.addr + `; return 200 ok; } }`,
	})
	server := spawn(t, exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	waitListening(t, site.addr)
	c := setup{dir: dir}.start(t, "http://:PORT {\nlog {\noutput file caddy.log\n}\nreverse_proxy "+site.addr+"\n}")
	for _, agent := range []string{browser, "", gooru, `FooBot/1.0 ("ż\")`} {
		c.get(agent, "/private/a%20b?q=1").is(200)
		c.get(agent, "/").is(200)
	}
	c.stop()
	server.stop()
	for _, log := range []string{"nginx.log", "caddy.log"} {
		if out, _ := run(t, dir, "robots", "replay", "--robots", "robots.txt", log); !strings.Contains(out, "2 of 8 requests") {
			t.Errorf("%s:\n%s", log, out)
		}
	}
}
