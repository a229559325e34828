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

// member starts one server of a fleet.
func member(t *testing.T, redis, options string, o *origin) *caddy {
	env := []string{"REDIS_URL=redis://:" + redisPassword + "@" + redis}
	return setup{env: env}.start(t, proxySite("store redis {env.REDIS_URL}\n"+options, o))
}

var attempts atomic.Int64

// inFleet tries a scenario on fresh hosts until it holds. On a busy machine
// Redis may miss its 50 ms, and the servers then rightly answer from memory.
func inFleet(t *testing.T, what string, scenario func(host []string) bool) {
	t.Helper()
	expect.Eventually(t, what, func() bool { return scenario([]string{"Host", fmt.Sprint(attempts.Add(1), ".test")}) })
}

func shareBudget(t *testing.T, a, b *caddy) {
	t.Helper()
	inFleet(t, "one budget", func(host []string) bool {
		var got []int
		for _, c := range []*caddy{a, b, a, b, a} {
			got = append(got, c.get(gooru, "/", host...).status)
		}
		return fmt.Sprint(got) == "[200 200 200 429 429]"
	})
}

func TestFleetSharesOneGracePeriod(t *testing.T) {
	t.Parallel()
	redis, o := freeAddr(t), newOrigin(t, "")
	startRedis(t, redis)
	const options = "grace 2s\nrefresh 1ms"
	a, b := member(t, redis, options, o), member(t, redis, options, o)

	inFleet(t, "shared reading", func(host []string) bool {
		change(o, noPrivate)
		a.get(gooru, "/", host...).is(200)
		change(o, noNews)
		// b never saw the old file, so all that it knows is from Redis.
		spared := a.get(gooru, "/news/", host...).status == 200 && b.get(gooru, "/news/", host...).status == 200
		a.get(gooru, "/robots.txt", host...).is(200)
		return spared && b.get(gooru, "/news/", host...).status == 403 && b.get(fooBot, "/news/", host...).status == 200
	})
	inFleet(t, "a shared end", func(host []string) bool {
		change(o, noPrivate)
		a.get(gooru, "/", host...).is(200)
		b.get(gooru, "/", host...).is(200)
		change(o, noNews)
		spared := a.get(gooru, "/news/", host...).status == 200
		time.Sleep(2 * time.Second)
		// b sees the change only now, and must not start a period of its own.
		return spared && b.get(gooru, "/news/", host...).status == 403
	})
}

func TestFleetSharesOneBudgetAndOutlivesRedis(t *testing.T) {
	t.Parallel()
	addr, o := freeAddr(t), newOrigin(t, slowly)
	redis := startRedis(t, addr)
	const options = "crawl_delay\ngrace 1h"
	a, b := member(t, addr, options, o), member(t, addr, options, o)
	shareBudget(t, a, b)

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
	storeUp := func(want float64) func() bool {
		return func() bool {
			return a.metric("caddy_robots_store_up") == want && b.metric("caddy_robots_store_up") == want
		}
	}
	redis.kill()
	expect.Eventually(t, "the outage to show", storeUp(0))
	spend(a.endpoint, gptBot)
	a.get(gptBot, "/").is(429)

	startRedis(t, addr)
	expect.Eventually(t, "the recovery", storeUp(1))
	stop()
	shareBudget(t, a, b)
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
	c := member(t, silent.Addr().String(), "crawl_delay\ngrace 1h", newOrigin(t, slowly))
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
