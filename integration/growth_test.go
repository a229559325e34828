package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const mebibyte = 1 << 20

// measuring marks a test of the server's memory.
func measuring(t *testing.T) {
	if testing.Short() || raceDetector() {
		t.Skip("it is long, and the race detector distorts memory")
	}
}

// peakMemory returns the most that the process has had in RAM, in MiB.
func (c *caddy) peakMemory() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid))
	if err != nil {
		c.t.Skip("only Linux tells a process's peak memory")
	}
	return c.number(`VmHWM:\s*(\d+) kB`, string(status)) / 1024
}

// liveHeap returns what a garbage collection leaves, in MiB.
func (c *caddy) liveHeap() float64 {
	return c.number(`# HeapAlloc = (\d+)`, c.admin.get("", "/debug/pprof/heap?debug=1&gc=1").body) / mebibyte
}

func (c *caddy) number(pattern, text string) float64 {
	c.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		c.t.Fatalf("no %s in %q", pattern, clip(text))
	}
	n, err := strconv.ParseFloat(match[1], 64)
	expect.NoError(c.t, err)
	return n
}

func wantGrowth(t *testing.T, what string, before, after, limit float64) {
	t.Helper()
	if t.Logf("%s grew by %.1f MiB", what, after-before); after-before >= limit {
		t.Errorf("want under %v MiB", limit)
	}
}

// flood calls send with each number from first up to end, eight at a time, until the test fails.
func flood(t *testing.T, first, end int, send func(i int)) {
	const workers = 8
	var all sync.WaitGroup
	for w := range workers {
		all.Go(func() {
			for i := first + w; i < end && !t.Failed(); i += workers {
				send(i)
			}
		})
	}
	all.Wait()
}

func TestAPageThatIsOneHugeTokenTakesNoMemory(t *testing.T) {
	measuring(t)
	const size = 300 * mebibyte
	chunk := strings.Repeat("a", mebibyte)
	o := newOrigin(t, "")
	c := front(t, "meta noindex", o)
	c.get(gooru, "/").is(200)
	before := c.peakMemory()
	for _, start := range []string{"<html><!--", `<html><meta content="`, "<html><script>", "<html>"} {
		o.handle("/", func(w http.ResponseWriter, r *http.Request) {
			serve(start, "Content-Type", "text/html")(w, r)
			for range size / mebibyte {
				write(w, chunk)
			}
		})
		resp, err := c.client.Do(c.request(http.MethodGet, gooru, "/", ""))
		expect.NoError(t, err)
		n, err := io.Copy(io.Discard, resp.Body)
		if expect.NoError(t, resp.Body.Close()); err != nil || n < size {
			t.Errorf("%s: got %d bytes and %v", start, n, err)
		}
	}
	wantGrowth(t, "peak memory", before, c.peakMemory(), 16)
}

func TestMadeUpHostsAndAgentsAreBounded(t *testing.T) {
	measuring(t)
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		write(w, slowly+strings.Repeat("Disallow: /some/other/folder/\n", 30)+"Sitemap: https://"+r.Host+"/sitemap.xml\n")
	})
	c := front(t, "crawl_delay\ngrace 1h", o)
	c.get(gooru, "/private/").is(403)
	before := c.peakMemory()
	flood(t, 0, 30_000, func(i int) {
		c.get(fmt.Sprintf("Made%dBot/1.0", i), []string{"/private/", "/"}[i%2], "Host", fmt.Sprint(i, ".test")).is([]int{403, 200}[i%2])
	})
	wantGrowth(t, "peak memory", before, c.peakMemory(), 100)
	c.get(gooru, "/private/").is(403)
}

func TestManyClientAddressesAreBounded(t *testing.T) {
	measuring(t)
	options := verifying(t, "dns foo.test") + inlineRules + "\ncrawl_delay\ngrace 1h"
	c := setup{global: behindProxy}.start(t, "http://:PORT {\nrobots {\n"+options+"\n}\nrespond ok\n}")
	send := func(i int) {
		c.get(fooBot, "/private/", from(fmt.Sprintf("2001:db8::%x:%x", i>>16, i&0xffff))...).is(403)
	}
	flood(t, 0, 100_000, send) // enough to fill the store
	half := c.liveHeap()
	flood(t, 100_000, 200_000, send)
	wantGrowth(t, "over the second 100,000 addresses, the live heap", half, c.liveHeap(), 4)
	if n := c.metric(`caddy_robots_verifications_total{client="FooBot",outcome="impostor"}`); n < 150_000 {
		t.Errorf("only %v addresses were convicted, so the store was not tried", n)
	}
	c.get(fooBot, "/", from(realAddr)...).is(200)
}

func TestAThousandSitesTakeLittleMemory(t *testing.T) {
	measuring(t)
	peak := func(directive string) float64 {
		var sites strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&sites, "http://%d.test:PORT {\n%s\nrespond ok\n}\n", i, strings.ReplaceAll(directive, "#", strconv.Itoa(i)))
		}
		c := start(t, sites.String())
		defer c.stop()
		for range 3 {
			c.reload(sites.String())
		}
		c.get(gooru, "/", "Host", "7.test").is(200)
		return c.peakMemory()
	}
	without := peak("")
	wantGrowth(t, "beside the same sites without robots, peak memory", without, peak("robots"), 80)
	const busy = "robots {\nblock ai\nverify\ngrace 1d\nchallenge\nclient Site#Bot\n}\n@own robot Site#Bot\nheader @own Own yes"
	wantGrowth(t, "with many options and a matcher, peak memory", without, peak(busy), 80)
}
