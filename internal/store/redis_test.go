package store

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func wantLog(t *testing.T, logs *observer.ObservedLogs, warnings, recoveries int) {
	t.Helper()
	if logs.FilterLevelExact(zap.WarnLevel).Len() != warnings || logs.FilterLevelExact(zap.InfoLevel).Len() != recoveries {
		t.Errorf("want %d warnings and %d recoveries, got %v", warnings, recoveries, logs.All())
	}
}

func awaitWarning(t *testing.T, logs *observer.ObservedLogs) string {
	t.Helper()
	expect.Eventually(t, "the outage is logged", func() bool { return logs.Len() > 0 })
	return fmt.Sprint(logs.All())
}

func TestKeyFormatIsStable(t *testing.T) {
	srv := startServer(t)
	r, _ := connectPatiently(t, srv.url())
	r.Set(t.Context(), "set", "as it is", time.Hour)
	r.Add(t.Context(), "added", "v", time.Hour)
	r.Take(t.Context(), "budget", 30500*time.Millisecond, 3)

	admin := srv.admin(t)
	keys := admin.Keys(t.Context(), "*").Val()
	slices.Sort(keys)
	if want := []string{"caddy-robots:v1:added", "caddy-robots:v1:set", "rate:caddy-robots:v1:budget:30.5s:3"}; !slices.Equal(keys, want) {
		t.Errorf("keys = %q, want %q", keys, want)
	}
	for _, key := range keys {
		if ttl := admin.TTL(t.Context(), key).Val(); ttl <= 0 || ttl > time.Hour {
			t.Errorf("%s has ttl %v", key, ttl)
		}
	}
	if got := admin.Get(t.Context(), "caddy-robots:v1:set").Val(); got != "as it is" {
		t.Errorf("stored value = %q", got)
	}
}

func TestServersShareState(t *testing.T) {
	srv := startServer(t)
	a, _ := connectPatiently(t, srv.url())
	b, _ := connectPatiently(t, srv.url())

	a.Take(t.Context(), "k", time.Hour, 1)
	if b.Take(t.Context(), "k", time.Hour, 1) == 0 {
		t.Error("the budget is not shared")
	}
	a.Add(t.Context(), "k", "a's", time.Hour)
	if got := b.Add(t.Context(), "k", "b's", time.Hour); got != "a's" {
		t.Errorf("Add = %q", got)
	}
}

func TestOutageKeepsWhatWasKnownAndEnds(t *testing.T) {
	srv := startServer(t)
	r, logs := connectPatiently(t, srv.url())
	peer, _ := connectPatiently(t, srv.url())
	r.Set(t.Context(), "written", "v", time.Hour)
	r.Take(t.Context(), "budget", time.Hour, 1)
	peer.Set(t.Context(), "read", "peer's", time.Hour)
	peer.Set(t.Context(), "contested", "peer's", time.Hour)
	r.Get(t.Context(), "read")
	r.Add(t.Context(), "contested", "ours", time.Hour)

	srv.kill()
	wantValue(t, r, "written", "v")
	wantValue(t, r, "read", "peer's")
	wantValue(t, r, "contested", "peer's")
	if r.Take(t.Context(), "budget", time.Hour, 1) == 0 {
		t.Error("the outage refilled the budget")
	}
	time.Sleep(2 * probeInterval) // failed probes must stay quiet
	if r.Up() || r.breaker.fallbacks.Load() != 4 {
		t.Errorf("Up = %t, Fallbacks = %d; want false, 4", r.Up(), r.breaker.fallbacks.Load())
	}

	srv.start(t)
	expect.Eventually(t, "the store recovers", r.Up)
	r.Set(t.Context(), "after", "v", time.Hour)
	if got := srv.admin(t).Get(t.Context(), keyPrefix+"after").Val(); got != "v" {
		t.Errorf("Redis holds %q", got)
	}
	wantLog(t, logs, 1, 1)
}

// A callCounter counts the commands that name a key.
type callCounter struct {
	atomic.Int32
	key string
}

func (c *callCounter) count(cmds ...redis.Cmder) {
	if strings.Contains(fmt.Sprint(cmds), c.key) {
		c.Add(1)
	}
}

func (*callCounter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *callCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		c.count(cmd)
		return next(ctx, cmd)
	}
}

func (c *callCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		c.count(cmds...)
		return next(ctx, cmds)
	}
}

func TestSilentServerIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	listener := listen(t)
	go serve(listener, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	r, logs := connect(t, "redis://"+listener.Addr().String())
	calls := &callCounter{key: "some key"}
	r.client.AddHook(calls)

	for range 100 {
		r.Set(t.Context(), "some key", "v", time.Hour)
		wantValue(t, r, "some key", "v")
	}
	awaitWarning(t, logs)
	if n := calls.Load(); n != 1 {
		t.Errorf("%d calls went to the server, want 1", n)
	}
	wantLog(t, logs, 1, 0)
}

func TestSlowServerIsSkippedUntilItIsFast(t *testing.T) {
	t.Parallel()
	link := startRelay(t, startServer(t).addr, 0)
	link.replyDelay.Store(int64(2 * patience))
	r, logs := connect(t, "redis://"+link.addr)
	r.Get(t.Context(), "k")
	awaitWarning(t, logs)
	time.Sleep(3 * probeInterval)
	if r.Up() {
		t.Error("a slow server counts as up")
	}
	link.replyDelay.Store(0)
	expect.Eventually(t, "the store recovers", r.Up)
	wantLog(t, logs, 1, 1)
}

func TestServerThatRefusesWritesStaysDown(t *testing.T) {
	t.Parallel()
	srv := startServer(t, "--maxmemory", "1")
	r, logs := connectPatiently(t, srv.url())
	r.Set(t.Context(), "k", "v", time.Hour)
	time.Sleep(3 * probeInterval)
	wantValue(t, r, "k", "v")
	expect.NoError(t, srv.admin(t).ConfigSet(t.Context(), "maxmemory", "0").Err())
	expect.Eventually(t, "the store recovers", r.Up)
	wantLog(t, logs, 1, 1)
}

func TestFullServerIsLoggedAsFull(t *testing.T) {
	r, logs := connectPatiently(t, startServer(t, "--maxmemory", "1").url())
	r.Add(t.Context(), "k", "v", time.Hour)
	if log := awaitWarning(t, logs); !strings.Contains(log, "maxmemory") {
		t.Errorf("log = %s", log)
	}
}

func TestReadTimeoutInTheURLRaisesPatience(t *testing.T) {
	link := startRelay(t, startServer(t).addr, 0)
	link.replyDelay.Store(int64(2 * patience))
	r, _ := connect(t, "redis://"+link.addr+"?read_timeout=20s")
	r.Set(t.Context(), "k", "v", time.Hour)
	if r.breaker.fallbacks.Load() > 0 {
		t.Error("the store did not wait")
	}
}

// A libraryLog is another module's logger for go-redis.
type libraryLog struct{ lines atomic.Int32 }

func (l *libraryLog) Printf(context.Context, string, ...any) { l.lines.Add(1) }

func TestLibraryLogIsLeftToOtherModules(t *testing.T) {
	var theirs libraryLog
	redis.SetLogger(&theirs)
	t.Cleanup(logging.Enable)
	closed := listen(t)
	closed.Close()

	r, logs := connectPatiently(t, "redis://"+closed.Addr().String())
	r.Get(t.Context(), "k")
	if log := awaitWarning(t, logs); !strings.Contains(log, "dial tcp") {
		t.Errorf("log = %s", log)
	}
	if r.breaker.check() == nil || theirs.lines.Load() > 0 {
		t.Errorf("want failed probes that print nothing, got %d lines", theirs.lines.Load())
	}

	other := redis.NewClient(&redis.Options{Addr: closed.Addr().String(), MaxRetries: -1, DialerRetries: 1})
	defer other.Close()
	if other.Ping(t.Context()).Err() == nil || theirs.lines.Load() == 0 {
		t.Error("another client's failure did not reach its logger")
	}
}

func TestSlowTLSHandshakeAndLoginStillConnect(t *testing.T) {
	srv, roots := startTLSServer(t, "--requirepass", "hunter2")
	link := startRelay(t, srv.addr, 5*patience)
	r, _ := connect(t, "rediss://:hunter2@"+link.addr)
	r.client.Options().TLSConfig.RootCAs = roots
	expect.Eventually(t, "Redis answers a call", func() bool {
		before := r.breaker.fallbacks.Load()
		r.Set(t.Context(), "k", "v", time.Hour)
		return r.breaker.fallbacks.Load() == before
	})
	if r.breaker.fallbacks.Load() == 0 {
		t.Error("the first call waited for the handshake")
	}
}

func TestUntrustedCertificateIsAnOutage(t *testing.T) {
	srv, _ := startTLSServer(t)
	r, logs := connectPatiently(t, "rediss://"+srv.addr)
	r.Get(t.Context(), "k")
	if log := awaitWarning(t, logs); !strings.Contains(log, "certificate") {
		t.Errorf("log = %s", log)
	}
}

func TestLogin(t *testing.T) {
	for _, c := range []struct {
		name     string
		args     []string
		userinfo string
		logged   string // empty if it works
	}{
		{"an escaped password works", []string{"--requirepass", "hunter2/@#"}, ":hunter2%2F%40%23", ""},
		{
			"a user with the least rights works",
			strings.Fields("--user robots on >hunter2 ~caddy-robots:* ~rate:caddy-robots:* +get +set +del +pttl +multi +exec +eval +evalsha +time"),
			"robots:hunter2", "",
		},
		{"a wrong password is reported but not shown", []string{"--requirepass", "other"}, ":hunter2", "WRONGPASS"},
		{
			"a password that the server echoes is not shown",
			[]string{"--rename-command", "HELLO", "", "--rename-command", "AUTH", ""},
			":" + strings.Repeat("hunter2", 30), "unknown command",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, logs := connectPatiently(t, "redis://"+c.userinfo+"@"+startServer(t, c.args...).addr)
			r.Set(t.Context(), "k", "v", time.Hour)
			wantValue(t, r, "k", "v")
			if c.logged == "" {
				expect.NoError(t, r.breaker.check())
				r.memory.Set(t.Context(), "restored", "v", time.Hour)
				wantValue(t, r, "restored", "v")
				wantLog(t, logs, 0, 0)
			} else if log := awaitWarning(t, logs); !strings.Contains(log, c.logged) || strings.Contains(log, "hunter2") {
				t.Errorf("log = %s", log)
			}
		})
	}
}

func TestBadURLIsRejectedWithoutBeingQuoted(t *testing.T) {
	for name, url := range map[string]string{
		"empty":                         "",
		"wrong scheme":                  "http://:hunter2@127.0.0.1",
		"no slashes":                    "redis:hunter2@127.0.0.1",
		"bad escape":                    "redis://:hunter2%zz@127.0.0.1",
		"slash in the password":         "redis://:12/hunter2@127.0.0.1",
		"hash in the password":          "redis://:12#hunter2@127.0.0.1",
		"question mark in the password": "redis://:12?hunter2@127.0.0.1",
		"unknown option":                "redis://127.0.0.1?hunter2=1",
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := NewRedis(url, newMemory(t), zap.NewNop()); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("error = %v", err)
			}
		})
	}
}

func TestNoConnectionBeforeUseOrAfterClose(t *testing.T) {
	listener := listen(t)
	var dialled atomic.Bool
	go serve(listener, func(net.Conn) { dialled.Store(true) })
	r, logs := connect(t, "redis://"+listener.Addr().String()+"?min_idle_conns=2")
	time.Sleep(100 * time.Millisecond)
	expect.NoError(t, r.Close())
	r.Set(t.Context(), "k", "v", time.Hour)
	wantValue(t, r, "k", "v")
	if dialled.Load() {
		t.Error("the store connected")
	}
	wantLog(t, logs, 0, 0)
}
