package integration

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A process is a program that runs until its test ends.
type process struct {
	test   *testing.T
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output strings.Builder
	never  [][]string // what no line of the whole log may hold
}

func spawn(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{test: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p, p, time.Second
	expect.NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // it is meant to be killed
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.stop()
		log := p.log()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic serving") || strings.Contains(log, "superfluous response.WriteHeader") {
			t.Error("the log shows a race, a panic or a second header")
		}
		for _, parts := range p.never {
			if lines := p.logLines(parts...); len(lines) > 0 {
				t.Errorf("the log has a line with %q: %s", parts, clip(lines[0]))
			}
		}
		if t.Failed() {
			t.Logf("the output of %s ends with:\n%s", filepath.Base(cmd.Path), log[max(0, len(log)-6000):])
		}
	})
	return p
}

// stop lets the program end its own children, and kills it if it will not go.
func (p *process) stop() {
	if p.cmd.Process.Signal(os.Interrupt) == nil {
		select {
		case <-p.exited:
		case <-time.After(3 * time.Second):
		}
	}
	p.kill()
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have gone already
	<-p.exited
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// logLines returns the lines of the log that hold every part.
func (p *process) logLines(parts ...string) []string {
	var found []string
	for line := range strings.Lines(p.log()) {
		if containsAll(line, parts) {
			found = append(found, line)
		}
	}
	return found
}

func (p *process) waitLog(parts ...string) {
	p.test.Helper()
	expect.Eventually(p.test, "a log line with "+strings.Join(parts, " and "), func() bool {
		select {
		case <-p.exited:
			p.test.Fatal("the program has ended")
		default:
		}
		return len(p.logLines(parts...)) > 0
	})
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// program finds an outside program. Without it the test is skipped, except in CI.
func program(t *testing.T, pattern, debianPackage string) string {
	t.Helper()
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin") {
		if found, _ := filepath.Glob(filepath.Join(dir, pattern)); len(found) > 0 {
			return found[0]
		}
	}
	missing(t, pattern, "apt-get install "+debianPackage)
	return ""
}

// missing skips the test for want of a program, or in CI fails it.
func missing(t *testing.T, name, remedy string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: %s", name, remedy)
	}
	t.Skipf("%s is missing: %s", name, remedy)
}

var portsTried atomic.Int64

// freeAddr returns a loopback address that no other test has had. It is below
// the ephemeral ports, which a connection might take before the server starts.
func freeAddr(t *testing.T) string {
	t.Helper()
	const first, count = 10_000, 22_000
	for range count {
		addr := "127.0.0.1:" + strconv.Itoa(first+(os.Getpid()*997+int(portsTried.Add(1)))%count)
		if l, err := net.Listen("tcp", addr); err == nil {
			expect.NoError(t, l.Close())
			return addr
		}
	}
	t.Fatal("no port is free")
	return ""
}

func waitListening(t *testing.T, addr string) {
	t.Helper()
	expect.Eventually(t, "a listener on "+addr, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
}
