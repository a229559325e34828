package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// servers is nginx, and the Caddy processes of one benchmark, in a temporary folder.
type servers struct {
	dir         string
	binary      string // the Caddy to measure, or "" to build one
	nginx       []*exec.Cmd
	caddies     []*exec.Cmd
	plain, gzip string          // where nginx serves the same files: as they are, and at its default level, 1
	ports       map[string]bool // the addresses handed out
}

// An endpoint is one site of a running Caddy.
type endpoint struct {
	url  string // its scheme and host
	addr string // where it listens
}

// start makes the folder, builds Caddy if need be, and starts nginx.
func (sv *servers) start(ctx context.Context) (err error) {
	sv.ports = make(map[string]bool)
	if sv.dir, err = os.MkdirTemp("", "robots-bench-"); err != nil {
		return err
	}
	if sv.binary == "" {
		sv.binary = filepath.Join(sv.dir, "caddy")
		if out, err := exec.CommandContext(ctx, "go", "-C", "..", "build", "-o", sv.binary, "./cmd/caddy").CombinedOutput(); err != nil {
			return fmt.Errorf("building Caddy: %w\n%s", err, out)
		}
	}
	at, err := sv.freeAddresses(2)
	if err != nil {
		return err
	}
	sv.plain, sv.gzip = at[0], at[1]
	if err := errors.Join(
		os.Mkdir(filepath.Join(sv.dir, "www"), 0o700),
		sv.write("nginx.conf", []byte(nginxConfig(sv.plain, sv.gzip))),
		sv.write("www/robots.txt", usualSite.robots),
	); err != nil {
		return err
	}
	for name, page := range pages {
		if err := sv.write("www/"+name, page); err != nil {
			return err
		}
	}
	// With a single process, an nginx that compresses would leave cores idle, which would flatter us.
	for range runtime.NumCPU() {
		nginx, err := sv.spawn("nginx", "-p", sv.dir, "-c", "nginx.conf", "-e", "stderr")
		if err != nil {
			return err
		}
		sv.nginx = append(sv.nginx, nginx)
	}
	return sv.awaitListeners(ctx, at)
}

func (sv *servers) write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(sv.dir, name), data, 0o600)
}

// serve runs one Caddy with a plain HTTP site for each list of directives, so
// that the sites differ in nothing else.
func (sv *servers) serve(ctx context.Context, sites ...string) ([]endpoint, error) {
	at, err := sv.freeAddresses(len(sites))
	if err != nil {
		return nil, err
	}
	var blocks strings.Builder
	endpoints := make([]endpoint, len(at))
	for i, directives := range sites {
		fmt.Fprintf(&blocks, "http://%s {\n%s\n}\n", at[i], directives)
		endpoints[i] = endpoint{"http://" + at[i], at[i]}
	}
	return endpoints, sv.runCaddy(ctx, blocks.String(), at)
}

// runCaddy runs the site blocks, and waits until they listen at their addresses.
func (sv *servers) runCaddy(ctx context.Context, blocks string, at []string) error {
	name := fmt.Sprint("Caddyfile.", len(sv.caddies))
	if err := sv.write(name, []byte(globalOptions(name+".log")+blocks)); err != nil {
		return err
	}
	cmd, err := sv.spawn(sv.binary, "run", "--adapter", "caddyfile", "--config", name)
	if err != nil {
		return err
	}
	sv.caddies = append(sv.caddies, cmd)
	return sv.awaitListeners(ctx, at)
}

func (sv *servers) spawn(program string, args ...string) (*exec.Cmd, error) {
	log, err := os.OpenFile(filepath.Join(sv.dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = sv.dir, log, log
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+sv.dir, "XDG_DATA_HOME="+sv.dir)
	return cmd, cmd.Start()
}

func (sv *servers) awaitListeners(ctx context.Context, at []string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for i := 0; i < len(at); time.Sleep(10 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", at[i])
		if err == nil {
			conn.Close()
			i++
		} else if ctx.Err() != nil {
			log, _ := os.ReadFile(filepath.Join(sv.dir, "log"))
			return fmt.Errorf("the servers did not start: %w\n%s", err, log)
		}
	}
	return nil
}

// stopCaddies ends one benchmark's processes.
func (sv *servers) stopCaddies() {
	kill(sv.caddies)
	sv.caddies = nil
}

// stop ends what the benchmarks share.
func (sv *servers) stop() {
	kill(sv.nginx)
	_ = os.RemoveAll(sv.dir)
}

func kill(processes []*exec.Cmd) {
	for _, cmd := range processes {
		_ = cmd.Process.Kill() // it may have died already
		_ = cmd.Wait()
	}
}

// freeAddresses returns loopback addresses that it has not returned before.
func (sv *servers) freeAddresses(n int) (at []string, err error) {
	for len(at) < n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		if addr := l.Addr().String(); !sv.ports[addr] {
			at, sv.ports[addr] = append(at, addr), true
		}
	}
	return at, nil
}
