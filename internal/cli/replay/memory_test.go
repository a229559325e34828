package replay_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

// A generator is a log that is made as it is read.
type generator struct {
	line    func(i int) string
	next    int
	pending string
}

// Read ends the log at the first empty line.
func (g *generator) Read(p []byte) (int, error) {
	if g.pending == "" {
		if g.pending = g.line(g.next); g.pending == "" {
			return 0, io.EOF
		}
		g.next++
	}
	n := copy(p, g.pending)
	g.pending = g.pending[n:]
	return n, nil
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryStaysFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	file := "User-agent: *\n"
	for i := range 101 {
		file += fmt.Sprintf("Disallow: /%d/\n", i)
	}
	padding := strings.Repeat("x", 32<<10)
	tests := []struct {
		name        string
		full, lines int // every table is full after the first
		line        func(i int) string
	}{
		{"names, hosts, paths and dates that never repeat", 60_000, 300_000, func(i int) string {
			when := time.Unix(int64(i)*7919%50_000*86400+int64(i), 0)
			return fmt.Sprintf("h%d.example ", i) + getAt(when, fmt.Sprintf("Site%dBot/1.0", i), fmt.Sprintf("/%d/%d", i%101, i))
		}},
		{"a disguised scraper that uses each address and URL once", 60_000, 300_000, func(i int) string {
			return from(nthAddress(i), get(firefox, fmt.Sprintf("/1/%d", i)))
		}},
		{"families that fill their sketches", 200_000, 300_000, func(i int) string {
			return from(nthAddress(i), get(firefox, fmt.Sprintf("/%c%c/%d", 'g'+i%10, 'g'+i/10%10, i)))
		}},
		{"every client breaks every line", 60_000, 300_000, func(i int) string {
			return get(fmt.Sprintf("Site%dBot/1.0", i%4000), fmt.Sprintf("/%d/", i%101))
		}},
		{"what is kept of a long line does not pin the rest", 1, 300, func(i int) string {
			return fmt.Sprintf("h%d.example ", i) + strings.Replace(get(fmt.Sprintf("Site%dBot/1.0", i), "/1/"), `"-"`, `"`+padding+`"`, 1)
		}},
		{"a line that never ends", 100, 2000, func(i int) string {
			if i == 0 {
				return get(foobot, "/")
			}
			return padding
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var early, late int64
			start := liveHeap()
			log := &generator{line: func(i int) string {
				switch i {
				case tt.full:
					early = liveHeap()
				case tt.lines:
					late = liveHeap()
					return ""
				}
				return tt.line(i)
			}}
			r := replay.New(site.NewFixed(policy.Default(), []byte(file)), replay.Options{})
			if err := r.Read("a.log", log); err != nil {
				t.Fatal(err)
			}
			t.Logf("live heap: %d kB early, %d kB late", (early-start)/1000, (late-start)/1000)
			if late-early > 2<<20 || late-start > 32<<20 {
				t.Error("want less than 2 MiB of growth, and 32 MiB in all")
			}
		})
	}
}

func TestMadeUpNamesArePooledAndHideNobody(t *testing.T) {
	var log strings.Builder
	for i := range 2500 {
		log.WriteString(get(fmt.Sprintf("Site%dBot/1.0", i), "/"))
	}
	s := run(t, log.String()+get(foobot, "/private/")+get(googlebot, "/private/"))

	if len(s.Doubtful) != 2 || s.Doubtful[0].Name != "Googlebot" || s.Doubtful[1].Name != "FooBot" {
		t.Errorf("doubtful = %+v, want Googlebot and FooBot", s.Doubtful)
	}
	if pool := s.Clients[2]; pool.Name != "(other names)" || pool.Requests != 2500 || len(s.Clients) != 3 || len(s.Warnings) != 1 {
		t.Errorf("got %+v and warnings %q, want 2,500 pooled requests and a word about them", pool, s.Warnings)
	}
}
