package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// replayed is the part of replay's JSON that these tests look at.
type replayed struct {
	Requests, Refused, Timed, Unreadable int
	OtherHosts                           int `json:"other_hosts"`
	Unbound                              struct {
		Addresses struct{ Top []struct{ Address string } }
	}
}

func TestReplayReadsTheFormatsThatPeopleConfigure(t *testing.T) {
	t.Parallel()
	const combined = `[$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`
	nginx, site := program(t, "nginx", "nginx-light"), newEndpoint(t)
	dir := folder(t, map[string]string{
		"robots.txt": noPrivate,
		"nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
			http { client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			log_format front '$host $remote_addr - $remote_user ` + combined + ` "$http_x_forwarded_for" $request_time';
			log_format named '$http_x_forwarded_for - $remote_user ` + combined + ` host=$host rt=$request_time';
			log_format json escape=json '{"time":"$time_iso8601","remote_addr":"$remote_addr","http_x_forwarded_for":"$http_x_forwarded_for",'
				'"host":"$host","request":"$request","body_bytes_sent":$body_bytes_sent,"http_user_agent":"$http_user_agent","request_time":$request_time}';
			access_log front.log front; access_log named.log named; access_log json.log json; access_log packed.log front gzip;
			server { listen ` + site.addr + `; return 200 ok; } }`,
	})
	server := spawn(t, exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	waitListening(t, site.addr)
	c := setup{dir: dir, global: "servers {\ntrusted_proxies static 127.0.0.1\n}"}.start(t, `http://:PORT {
		log console {
			output file console.log
			format console {
				level_format color
				duration_format string
			}
		}
		reverse_proxy `+site.addr+"\n}")
	for _, host := range []string{"shop.example", "blog.example"} {
		for _, agent := range []string{browser, gooru, `FooBot/1.0 ("ż\")`} {
			c.get(agent, "/private/a%20b?q=1", "Host", host, "X-Forwarded-For", "192.0.2.7").is(200)
		}
	}
	c.stop()
	server.stop()

	for _, log := range []string{"front.log", "named.log", "json.log", "packed.log", "console.log"} {
		out, _ := run(t, dir, "robots", "replay", "--json", "--robots", "robots.txt", "--host", "shop.example", "--since", "1h", log)
		var got replayed
		err := json.Unmarshal([]byte(out), &got)
		if top := got.Unbound.Addresses.Top; err != nil || got.Requests != 3 || got.Refused != 2 || got.Timed != 3 ||
			got.OtherHosts != 3 || got.Unreadable != 0 || len(top) != 1 || top[0].Address != "192.0.2.7" {
			t.Errorf("%s gave %+v:\n%s", log, got, out)
		}
	}
}

func TestReplayWatchesALogUntilItIsInterrupted(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	const line = `192.0.2.7 - - [03/Nov/2026:10:00:00 +0000] "GET /private/ HTTP/1.1" 200 512 "-" "` + gooru + `"` + "\n"
	dir := folder(t, map[string]string{"robots.txt": noPrivate})
	cmd := command(dir, "robots", "replay", "--robots", "robots.txt", "--watch", "--html", "report.html")
	log, err := cmd.StdinPipe()
	expect.NoError(t, err)
	watcher := spawn(t, cmd)

	for _, headline := range []string{"1 of 1 request", "2 of 2 requests"} {
		_, err := io.WriteString(log, line)
		expect.NoError(t, err)
		watcher.waitLog(headline)
	}
	watcher.stop()
	page, err := os.ReadFile(filepath.Join(dir, "report.html"))
	if status := cmd.ProcessState.ExitCode(); status != 1 || err != nil || !strings.Contains(string(page), "2 of 2 requests") {
		t.Errorf("it ended with status %d, and the page with %v", status, err)
	}
	if strings.Contains(watcher.log(), "\x1b") {
		t.Error("it wrote terminal codes to a pipe")
	}
}

// askService runs replay as the packaged binary does, which sets CADDY_ADMIN to its service's.
func (c *caddy) askService(args ...string) string {
	cmd := command(c.t.TempDir(), append([]string{"robots", "replay", "--since", "yesterday"}, args...)...)
	cmd.Env = append(cmd.Env, "CADDY_ADMIN="+c.admin.addr)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// awaitEntries waits for an access log, whose entries are written after their responses.
func awaitEntries(t *testing.T, path string, n int) {
	t.Helper()
	expect.Eventually(t, fmt.Sprint(n, " entries in ", path), func() bool { return strings.Count(contentOf(t, path), "\n") >= n })
}

func TestReplayFindsTheServicesLogAndEachHostsRules(t *testing.T) {
	t.Parallel()
	o, log := newOrigin(t, ""), filepath.Join(t.TempDir(), "access.log")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(r.Host, ".")
		write(w, "User-agent: *\nDisallow: /"+name+"/\n")
	})
	site := func(host, options string) string {
		return fmt.Sprintf("http://%s:PORT {\nlog {\noutput file {$LOG}\n}\nrobots {\n%s\n}\nreverse_proxy %s\n}\n", host, options, o.addr)
	}
	c := setup{env: []string{"LOG=" + log}}.start(t, site("wiki.example", "disallow /diff/")+site("", ""))
	for _, name := range []string{"wiki", "shop", "blog"} {
		c.get(gooru, "/"+name+"/", "Host", name+".example").is(403)
		c.get(gooru, "/other/", "Host", name+".example").is(200)
	}
	c.get(gooru, "/diff/", "Host", "wiki.example").is(403)
	c.get(gooru, "/diff/", "Host", "shop.example").is(200)
	awaitEntries(t, log, 8)

	// The second run finds the first one's requests for robots.txt in the log.
	for range 2 {
		if out := c.askService(); !containsAll(out, []string{"4 of 8 requests", "Disallow: /wiki/", "Disallow: /shop/", "Disallow: /diff/"}) || strings.Contains(out, "Warning") {
			t.Errorf("got:\n%s", out)
		}
	}
	if out := c.askService("--host", "shop.example"); !strings.Contains(out, "1 of 3 requests") {
		t.Errorf("got:\n%s", out)
	}
	c.stop()
	if out := c.askService(); !strings.Contains(out, "while the service runs, or give --robots") {
		t.Errorf("got:\n%s", out)
	}
}
