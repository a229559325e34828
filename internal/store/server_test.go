package store

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A server is a real redis-server on loopback.
type server struct {
	addr string
	args []string
	cmd  *exec.Cmd
}

// startServer runs redis-server. PORT in an argument stands for its free port.
func startServer(t *testing.T, args ...string) *server {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		const advice = "redis-server is missing; install it, for example with: apt-get install redis-server"
		if os.Getenv("CI") == "true" {
			t.Fatal(advice)
		}
		t.Skip(advice)
	}
	free := listen(t)
	s := &server{addr: free.Addr().String()}
	free.Close()
	_, port, _ := net.SplitHostPort(s.addr)
	s.args = []string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir()}
	for _, arg := range args {
		s.args = append(s.args, strings.ReplaceAll(arg, "PORT", port))
	}
	s.start(t)
	t.Cleanup(s.kill)
	return s
}

func (s *server) start(t *testing.T) {
	t.Helper()
	s.cmd = exec.Command("redis-server", s.args...)
	expect.NoError(t, s.cmd.Start())
	expect.Eventually(t, "redis-server listens", func() bool {
		conn, err := net.Dial("tcp", s.addr)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

func (s *server) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func (s *server) url() string { return "redis://" + s.addr }

// admin returns a plain client, to see and do what the store cannot.
func (s *server) admin(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.addr})
	t.Cleanup(func() { client.Close() })
	return client
}

// startTLSServer runs a redis-server that speaks only TLS, and returns its authority.
func startTLSServer(t *testing.T, args ...string) (*server, *x509.CertPool) {
	t.Helper()
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	expect.NoError(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	expect.NoError(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	return startServer(t, append(args, "--port", "0", "--tls-port", "PORT", "--tls-auth-clients", "no",
		"--tls-cert-file", file, "--tls-key-file", file)...), roots
}

// A relay stands before a server, and delays new connections or every reply.
type relay struct {
	addr       string
	replyDelay atomic.Int64
}

func startRelay(t *testing.T, target string, connectDelay time.Duration) *relay {
	listener := listen(t)
	r := &relay{addr: listener.Addr().String()}
	go serve(listener, func(client net.Conn) {
		time.Sleep(connectDelay)
		upstream, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(upstream, client)
			upstream.Close()
		}()
		buf := make([]byte, 32<<10)
		for n, err := upstream.Read(buf); err == nil; n, err = upstream.Read(buf) {
			time.Sleep(time.Duration(r.replyDelay.Load()))
			_, _ = client.Write(buf[:n])
		}
	})
	return r
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func serve(listener net.Listener, handle func(net.Conn)) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}

func newMemory(t *testing.T) *Memory {
	m := NewMemory(func() {})
	t.Cleanup(func() { m.Close() })
	return m
}

// connect returns a store as production has it, and its log.
func connect(t *testing.T, url string) (*Redis, *observer.ObservedLogs) {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	r, err := NewRedis(url, newMemory(t), zap.New(core))
	expect.NoError(t, err)
	t.Cleanup(func() { r.Close() })
	return r, logs
}

// connectPatiently returns a store that a busy machine does not make fall back.
func connectPatiently(t *testing.T, url string) (*Redis, *observer.ObservedLogs) {
	t.Helper()
	return connect(t, url+"?read_timeout=20s")
}

// wantValue checks key's value; an empty want means none.
func wantValue(t *testing.T, s Store, key, want string) {
	t.Helper()
	if got, ok := s.Get(t.Context(), key); got != want || ok != (want != "") {
		t.Errorf("Get(%q) = %.40q, %t; want %.40q", key, got, ok, want)
	}
}
