package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// servers is nginx and Caddy, running in a temporary folder.
type servers struct {
	dir          string
	at           addresses
	nginx, caddy *exec.Cmd
}

// startServers does nothing if they are running.
func (s *suite) startServers() error {
	if s.servers != nil {
		return nil
	}
	for _, program := range []string{"nginx", "wrk"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w: %s is not on the PATH", errSkipped, program)
		}
	}
	dir, err := os.MkdirTemp("", "robots-bench-")
	if err != nil {
		return err
	}
	s.servers = &servers{dir: dir}
	return s.servers.start(s.ctx)
}

func (sv *servers) start(ctx context.Context) (err error) {
	binary := filepath.Join(sv.dir, "caddy")
	if out, err := exec.CommandContext(ctx, "go", "-C", "..", "build", "-o", binary, "./cmd/caddy").CombinedOutput(); err != nil {
		return fmt.Errorf("building Caddy: %w\n%s", err, out)
	}
	if sv.at, err = freeAddresses(); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(sv.dir, "www"), 0o700); err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		"nginx.conf":      []byte(nginxConfig(sv.at)),
		"Caddyfile":       []byte(caddyfile(sv.at)),
		"www/robots.txt":  usualSite.robots,
		"www" + smallPath: smallPage,
		"www" + largePath: largePage,
	} {
		if err := os.WriteFile(filepath.Join(sv.dir, name), data, 0o600); err != nil {
			return err
		}
	}
	if sv.nginx, err = sv.spawn("nginx", "-p", sv.dir, "-c", "nginx.conf", "-e", "stderr"); err != nil {
		return err
	}
	if sv.caddy, err = sv.spawn(binary, "run", "--config", "Caddyfile"); err != nil {
		return err
	}
	return sv.awaitListeners(ctx)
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

func (sv *servers) awaitListeners(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for i := 0; i < len(sv.at); time.Sleep(10 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", sv.at[i])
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

// stop ends whatever was started. It accepts nil.
func (sv *servers) stop() {
	if sv == nil {
		return
	}
	for _, cmd := range []*exec.Cmd{sv.caddy, sv.nginx} {
		if cmd != nil && cmd.Process != nil {
			_ = cmd.Process.Kill() // it may have died already
			_ = cmd.Wait()
		}
	}
	_ = os.RemoveAll(sv.dir)
}

// freeAddresses holds each port until it has them all, so that they differ.
func freeAddresses() (at addresses, err error) {
	for i := range at {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return at, err
		}
		defer l.Close()
		at[i] = l.Addr().String()
	}
	return at, nil
}
