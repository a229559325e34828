package integration

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// isolated returns a call of a client that reads nobody's settings and uses no proxy.
func isolated(ctx context.Context, home, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C.UTF-8", "TERM=vt100"}
	return cmd
}

// runClient runs a client to its end, which may be a failure.
func runClient(t *testing.T, home, name string, args ...string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	out, err := isolated(ctx, home, name, args...).CombinedOutput()
	return string(out), err
}

// programIn is program for one that Debian keeps off the PATH.
func programIn(t *testing.T, dir, name, debianPackage string) string {
	t.Helper()
	if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
		return path
	}
	return program(t, name, debianPackage)
}

const cgitRules = "User-agent: *\nDisallow: /repo/commit\nDisallow: /repo/diff\nDisallow: /repo/blame\nDisallow: /*?\n"

// cgitDisallows restates cgitRules, so that the product does not mark its own work.
func cgitDisallows(uri string) bool {
	return slices.ContainsFunc([]string{"?", "/repo/commit", "/repo/diff", "/repo/blame"}, func(part string) bool { return strings.Contains(uri, part) })
}

// A cgit is the real one, with one repository and no link to another site.
type cgit struct {
	endpoint
	mu    sync.Mutex
	asked []string
}

func startCgit(t *testing.T) *cgit {
	path, git := programIn(t, "/usr/lib/cgit", "cgit.cgi", "cgit"), program(t, "git", "git")
	dir := folder(t, map[string]string{"repo/README": "steam\n", "footer": ""})
	for _, args := range []string{"init -b main", "add README", "-c user.name=A -c user.email=a@site.test commit -m First"} {
		if out, err := runClient(t, dir, git, strings.Fields("-C repo "+args)...); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	writeFile(t, dir+"/cgitrc", fmt.Sprintf("virtual-root=/\nfooter=%s/footer\nlogo=\nfavicon=\nenable-blame=1\nrepo.url=repo\nrepo.path=%[1]s/repo/.git\n", dir))
	handler := &cgi.Handler{Path: path, Dir: dir, Env: []string{"CGIT_CONFIG=" + dir + "/cgitrc"}}

	g := &cgit{endpoint: newEndpoint(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			write(w, cgitRules)
			return
		}
		g.mu.Lock()
		g.asked = append(g.asked, r.RequestURI)
		g.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	g.addr = server.Listener.Addr().String()
	return g
}

// take returns the URLs that have reached cgit since the last call.
func (g *cgit) take() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	asked := g.asked
	g.asked = nil
	return asked
}

// A phpSite is testdata/challenge/index.php behind a challenge, as site.test and as localhost.
// The challenge is strict on strict.test, has the owner's page on own.test, and is shared by two hosts of club.test.
// There is none on other.test.
type phpSite struct {
	*caddy
	ports map[string]string // by scheme
}

var schemes = []string{"https", "http"}

// startPHPSite takes more directives for the site, and the blocks of more hosts.
func startPHPSite(t *testing.T, directives string, more ...map[string]string) phpSite {
	fpm, addr := program(t, "php-fpm*", "php-fpm"), freeAddr(t)
	dir := t.TempDir()
	expect.NoError(t, os.CopyFS(dir+"/site", os.DirFS("testdata/challenge")))
	writeFile(t, dir+"/own.html", "<!DOCTYPE html><h1>"+challengeTitle+"</h1>{form}<img src=/avatar alt>")
	writeFile(t, dir+"/fpm.conf", "[global]\nerror_log = fpm.log\n[www]\nlisten = "+addr+"\npm = static\npm.max_children = 2\n")
	spawn(t, exec.Command(fpm, "--nodaemonize", "--allow-to-run-as-root", "-n", "-d", "session.save_path="+dir, "--prefix", dir, "--fpm-config", dir+"/fpm.conf"))
	waitListening(t, addr)
	sockets := httptest.NewServer(websocket.Handler(func(conn *websocket.Conn) { write(conn, "hello") }))
	t.Cleanup(sockets.Close)

	secure := newEndpoint(t).port()
	sites := "(origin) {\nroot site\nencode\n" + directives + "\nreverse_proxy /private/socket " + sockets.URL + "\nphp_fastcgi " + addr + "\n}\n"
	hosts := map[string]string{
		"site.test":   "robots {\n" + keyedChallenge + "\n}\nimport origin",
		"localhost":   "robots {\n" + keyedChallenge + "\n}\nimport origin",
		"strict.test": "robots {\nchallenge {\nstrict\nsecret s3cret\n}\n}\nimport origin",
		"own.test":    "robots {\nchallenge {\npage own.html\nsecret s3cret\n}\n}\nimport origin",
		"a.club.test": "robots {\nchallenge {\ndomain club.test\nsecret s3cret\n}\n}\nimport origin",
		"b.club.test": "robots {\nchallenge {\ndomain club.test\nsecret s3cret\n}\n}\nimport origin",
		"other.test":  "header Content-Type text/html\nrespond <title>Other</title>",
	}
	for _, blocks := range more {
		maps.Copy(hosts, blocks)
	}
	for host, body := range hosts {
		sites += fmt.Sprintf("http://%s:PORT, https://%[1]s:%s {\n%s\n}\n", host, secure, body)
	}
	c := setup{dir: dir, global: "local_certs\nservers {\nprotocols h1 h2\ntrusted_proxies static 127.0.0.1/32\n}"}.start(t, sites)
	s := phpSite{c, map[string]string{"http": c.port(), "https": secure}}
	for host := range hosts {
		s.awaitHost(host)
	}
	return s
}

func (s phpSite) url(scheme, host, uri string) string {
	return scheme + "://" + host + ":" + s.ports[scheme] + uri
}

// awaitHost waits for a host's certificate, and has a crawler bring in its rules, for which no person waits.
func (s phpSite) awaitHost(host string) {
	for scheme, port := range s.ports {
		e := newEndpoint(s.t)
		e.scheme, e.addr = scheme, "127.0.0.1:"+port
		e.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{ServerName: host, InsecureSkipVerify: true}
		expect.Eventually(s.t, "the rules of "+host, func() bool {
			status := e.get(fooBot, "/private/part", "Host", host+":"+port).status
			return status == http.StatusForbidden || status == http.StatusOK && host == "other.test"
		})
	}
}
