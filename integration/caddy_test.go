package integration

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A caddy is a running Caddy process. Its endpoint is the site on PORT.
type caddy struct {
	endpoint
	*process
	admin  endpoint
	dir    string
	global string
}

// A setup is what a test needs besides its sites.
type setup struct {
	global string   // more global options
	dir    string   // the home and working folder; default: a new one
	env    []string // more environment variables
}

// start runs Caddy with the given sites, in which PORT stands for a free port.
func start(t *testing.T, sites string) *caddy { return setup{}.start(t, sites) }

// front runs Caddy with the given robots options in front of an origin.
func front(t *testing.T, options string, o *origin) *caddy { return start(t, proxySite(options, o)) }

func proxySite(options string, o *origin) string {
	return fmt.Sprintf("http://:PORT {\nrobots {\n%s\n}\nreverse_proxy %s\n}", options, o.addr)
}

func (s setup) start(t *testing.T, sites string) *caddy {
	t.Helper()
	c := &caddy{endpoint: newEndpoint(t), admin: newEndpoint(t), dir: s.dir, global: s.global}
	if c.dir == "" {
		c.dir = t.TempDir()
	}
	writeFile(t, filepath.Join(c.dir, "Caddyfile"), c.caddyfile(sites))
	cmd := command(c.dir, "run", "--config", "Caddyfile")
	cmd.Env = append(cmd.Env, s.env...)
	c.process = spawn(t, cmd)
	c.waitLog("serving initial configuration")
	return c
}

func (c *caddy) caddyfile(sites string) string {
	return fmt.Sprintf("{\nadmin %s\ndefault_bind 127.0.0.1\nskip_install_trust\nauto_https disable_redirects\ngrace_period 5s\n%s\n}\n%s\n",
		c.admin.addr, c.global, strings.ReplaceAll(sites, "PORT", c.port()))
}

// command returns a call of the binary that leaves the user's own folders alone.
func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "XDG_DATA_HOME="+dir, "XDG_CONFIG_HOME="+dir)
	return cmd
}

// run runs a command of the binary to its end.
func run(t *testing.T, dir string, args ...string) (output string, status int) {
	t.Helper()
	out, err := command(dir, args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(out), exit.ExitCode()
	}
	expect.NoError(t, err)
	return string(out), 0
}

// wantLog checks how many lines hold every part. A line can be late, so the check
// for none is made when the server has stopped, and covers its whole life.
func (c *caddy) wantLog(n int, parts ...string) {
	c.t.Helper()
	if n == 0 {
		c.never = append(c.never, parts)
		return
	}
	expect.Eventually(c.t, fmt.Sprint(n, " log lines with ", parts), func() bool { return len(c.logLines(parts...)) >= n })
	if got := c.loggedSoFar(parts...); got != n {
		c.t.Errorf("%d log lines hold %q, want %d", got, parts, n)
	}
}

// loggedSoFar counts the lines that hold every part, among all that the server has written by now.
func (c *caddy) loggedSoFar(parts ...string) int {
	c.t.Helper()
	// The admin endpoint logs each request, and the lines come through one pipe in order.
	mark := "/mark/" + rand.Text()
	c.admin.get("", mark)
	c.waitLog(mark)
	return len(c.logLines(parts...))
}

// metric returns the value of one series, written as Prometheus prints it, or -1.
func (c *caddy) metric(series string) float64 {
	for line := range strings.Lines(c.admin.get("", "/metrics").body) {
		if value, ok := strings.CutPrefix(line, series+" "); ok {
			n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
			expect.NoError(c.t, err)
			return n
		}
	}
	return -1
}

func (c *caddy) wantMetric(series string, want float64) {
	c.t.Helper()
	if got := c.metric(series); got != want {
		c.t.Errorf("%s is %v, want %v", series, got, want)
	}
}

type hostStatus struct {
	Host, Source, Result string
	Rules                int
	AgeSeconds           *float64 `json:"age_seconds"`
	LastError            string   `json:"last_error"`
	Diagnostics          []struct{ Line int }
	Refusals             []refusalStatus
}

type refusalStatus struct {
	Client, Rule string
	Line, Count  int
	Observed     bool
}

func (c *caddy) status() []hostStatus {
	c.t.Helper()
	var status struct{ Hosts []hostStatus }
	expect.NoError(c.t, json.Unmarshal([]byte(c.admin.get("", "/robots/status").is(http.StatusOK).body), &status))
	return status.Hosts
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	expect.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	expect.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// folder returns a new folder that holds the given files.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		writeFile(t, filepath.Join(dir, name), content)
	}
	return dir
}
