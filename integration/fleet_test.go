package integration

import (
	"fmt"
	"net"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const redisPassword = "hunter2"

func startRedis(t *testing.T, addr string) *process {
	_, port, _ := net.SplitHostPort(addr)
	p := spawn(t, exec.Command(program(t, "redis-server", "redis-server"),
		"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir(), "--requirepass", redisPassword))
	p.waitLog("Ready to accept connections")
	return p
}

// member starts one server of a fleet. It waits long for Redis, so that a busy
// machine does not make it answer from memory.
func member(t *testing.T, redis, options string, o *origin) *caddy {
	return withRedis(t, redis+"?read_timeout=20s", options, o)
}

func withRedis(t *testing.T, redis, options string, o *origin) *caddy {
	env := []string{"REDIS_URL=redis://:" + redisPassword + "@" + redis}
	return setup{env: env}.start(t, proxySite("store redis {env.REDIS_URL}\n"+options, o))
}

// fleetHost is the one name under which the members, on their different ports, serve.
var fleetHost = []string{"Host", "fleet.test"}

func shareBudget(a, b *caddy, host string) {
	a.t.Helper()
	for i, status := range []int{200, 200, 200, 429, 429} {
		[]*caddy{a, b}[i%2].get(gooru, "/", "Host", host).is(status)
	}
}

func awaitStore(t *testing.T, up float64, members ...*caddy) {
	t.Helper()
	for _, c := range members {
		expect.Eventually(t, fmt.Sprint("store_up to be ", up), func() bool { return c.metric("caddy_robots_store_up") == up })
	}
}

func TestFleetSharesWhoHasReadTheFile(t *testing.T) {
	t.Parallel()
	redis, o := freeAddr(t), newOrigin(t, noPrivate)
	startRedis(t, redis)
	const options = "grace 1h\nrefresh 1ms"
	a, b := member(t, redis, options, o), member(t, redis, options, o)

	a.get(gooru, "/", fleetHost...).is(200)
	change(o, noNews)
	a.get(gooru, "/news/", fleetHost...).is(200)
	// b never saw the old file, so all that it knows is from Redis.
	b.get(gooru, "/news/", fleetHost...).is(200)
	a.get(gooru, "/robots.txt", fleetHost...).is(200)
	b.get(gooru, "/news/", fleetHost...).is(403)
	b.get(fooBot, "/news/", fleetHost...).is(200)
}

func TestFleetSharesTheEndOfAGracePeriod(t *testing.T) {
	t.Parallel()
	redis, o := freeAddr(t), newOrigin(t, noPrivate)
	startRedis(t, redis)
	const options = "grace 2s\nrefresh 1ms"
	a, b := member(t, redis, options, o), member(t, redis, options, o)

	a.get(gooru, "/", fleetHost...).is(200)
	b.get(gooru, "/", fleetHost...).is(200)
	change(o, noNews)
	a.get(gooru, "/news/", fleetHost...).is(200)
	time.Sleep(2 * time.Second)
	// b sees the change only now, and must not start a period of its own.
	b.get(gooru, "/news/", fleetHost...).is(403)
}

func TestGraceThatBeganInAnOutageOutlastsIt(t *testing.T) {
	t.Parallel()
	addr, o := freeAddr(t), newOrigin(t, noPrivate)
	redis := startRedis(t, addr)
	const options = "grace 1h\nrefresh 1ms"
	a, b := member(t, addr, options, o), member(t, addr, options, o)
	a.get(gooru, "/", fleetHost...).is(200)

	redis.kill()
	change(o, noNews)
	a.get(gooru, "/news/", fleetHost...).is(200)
	a.get(fooBot, "/robots.txt", fleetHost...).is(200)
	awaitStore(t, 0, a)

	startRedis(t, addr)
	awaitStore(t, 1, a)
	// b asks first, so it has learnt of the period without a's help.
	for _, c := range []*caddy{b, a} {
		c.get(gooru, "/news/", fleetHost...).is(200)
		c.get(fooBot, "/news/", fleetHost...).is(403)
	}
	a.wantLog(1, "Redis is unavailable")
	a.wantLog(0, "connection pool")
}

func TestFleetSharesOneBudgetAndOutlivesRedis(t *testing.T) {
	t.Parallel()
	addr, o := freeAddr(t), newOrigin(t, slowly)
	redis := startRedis(t, addr)
	const options = "crawl_delay\ngrace 1h"
	a, b := member(t, addr, options, o), member(t, addr, options, o)
	shareBudget(a, b, "before.test")

	var traffic sync.WaitGroup
	var done atomic.Bool
	stop := func() { done.Store(true); traffic.Wait() }
	defer stop()
	for _, c := range []*caddy{a, b} {
		traffic.Go(func() {
			for i := 0; i < 20_000 && !done.Load(); i++ {
				if got := c.get(fooBot, "/"); got.status != 429 {
					got.is(200)
				}
				c.get(fooBot, "/private/").is(403)
				c.get(browser, "/private/").equals(page)
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	redis.kill()
	awaitStore(t, 0, a, b)
	spend(a.endpoint, gptBot)
	a.get(gptBot, "/").is(429)

	startRedis(t, addr)
	awaitStore(t, 1, a, b)
	stop()
	shareBudget(a, b, "after.test")
	a.wantLog(0, redisPassword)
}

func TestPeopleNeverTouchRedis(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer silent.Close()
	var dialled atomic.Bool
	go func() {
		if conn, err := silent.Accept(); err == nil {
			dialled.Store(true)
			<-t.Context().Done()
			conn.Close()
		}
	}()
	c := withRedis(t, silent.Addr().String(), "crawl_delay\ngrace 1h", newOrigin(t, slowly))
	for range 10 {
		c.get(browser, "/").is(200)
	}
	if dialled.Load() {
		t.Error("Redis was dialled for a person")
	}
	spend(c.endpoint, gooru)
	c.get(gooru, "/").is(429)
	expect.Eventually(t, "a crawler's request to reach Redis", dialled.Load)
}
