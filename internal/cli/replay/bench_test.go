//go:build unix

package replay_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

const blockLines = 100_000

// A benchFormat writes a request as a server does by default.
type benchFormat struct {
	name, preamble string
	line           func(t time.Time, ip, path, agent string) string
}

var benchFormats = []benchFormat{
	{"combined", "", func(t time.Time, ip, path, agent string) string {
		return fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" 200 18342 "https://example.com/" "%s"`, ip, t.Format(apacheTime), path, agent)
	}},
	{
		"iis",
		"#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status sc-bytes time-taken\n",
		func(t time.Time, ip, path, agent string) string {
			return fmt.Sprintf("%s 192.0.2.1 GET %s - 443 - %s %s https://example.com/ 200 0 0 18342 15\r",
				t.Format(time.DateTime), path, ip, strings.ReplaceAll(agent, " ", "+"))
		},
	},
	{"caddy", "", func(t time.Time, ip, path, agent string) string {
		return fmt.Sprintf(`{"level":"info","ts":%d.5241024,"logger":"http.log.access.log0","msg":"handled request",`+
			`"request":{"remote_ip":%[2]q,"remote_port":"41342","client_ip":%[2]q,"proto":"HTTP/2.0","method":"GET","host":"example.com","uri":%q,`+
			`"headers":{"Accept":["text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"],"Accept-Encoding":["gzip, deflate, br, zstd"],`+
			`"Accept-Language":["en-GB,en;q=0.5"],"User-Agent":[%q],"Referer":["https://example.com/"],"Sec-Fetch-Dest":["document"],"Sec-Fetch-Mode":["navigate"]},`+
			`"tls":{"resumed":false,"version":772,"cipher_suite":4865,"proto":"h2","server_name":"example.com","ech":false}},`+
			`"bytes_read":0,"user_id":"","duration":0.000929675,"size":18342,"status":200,`+
			`"resp_headers":{"Server":["Caddy"],"Content-Encoding":["gzip"],"Content-Type":["text/html; charset=utf-8"],"Etag":["\"d1x2c3-e5i\""],"Vary":["Accept-Encoding"]}}`,
			t.Unix(), ip, path, agent)
	}},
}

// block returns a busy site's log: 40% robots, and 3,000 different headers.
func (f benchFormat) block() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	log := bytes.NewBufferString(f.preamble)
	for i := range blockLines {
		agent := fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.%d.0 Safari/537.36", random.IntN(2900))
		if n := random.IntN(10); n < 4 {
			agent = []string{googlebot, gptbot, bingbot, fmt.Sprintf("Site%dBot/1.0 (+https://bot.example/)", random.IntN(97))}[n]
		}
		path := fmt.Sprintf("/section%d/2026/article-%d.html", random.IntN(100), random.IntN(1e6))
		ip := fmt.Sprintf("203.0.113.%d", random.IntN(256))
		log.WriteString(f.line(noon.Add(time.Duration(i)*26*time.Second), ip, path, agent) + "\n")
	}
	return log.Bytes()
}

// BenchmarkRead reports lines for each second of CPU time, the collector's
// included, which a busy machine disturbs less than it does the clock.
func BenchmarkRead(b *testing.B) {
	file := "User-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nDisallow: /*?sort=\nDisallow: /*.pdf$\n"
	for i := range 28 {
		file += fmt.Sprintf("Disallow: /section%d/\n", i)
	}
	engine := site.NewFixed(policy.Default(), []byte(file))

	run := func(name string, block []byte, blocks int) {
		b.Run(fmt.Sprintf("%s/%dk", name, blocks*blockLines/1000), func(b *testing.B) {
			before := cpuTime(b)
			for b.Loop() {
				parts := make([]io.Reader, blocks)
				for i := range parts {
					parts[i] = bytes.NewReader(block)
				}
				r := replay.New(engine, replay.Options{})
				if err := r.Read("bench.log", io.MultiReader(parts...)); err != nil {
					b.Fatal(err)
				}
				if s := r.Summary(); s.Requests != int64(blocks*blockLines) || s.Refused == 0 {
					b.Fatalf("judged %d requests and refused %d", s.Requests, s.Refused)
				}
			}
			b.ReportMetric(float64(b.N*blocks*blockLines)/(cpuTime(b)-before).Seconds(), "lines/s")
		})
	}
	for _, f := range benchFormats {
		block := f.block()
		run(f.name, block, 1)
		run(f.name, block, 10)

		var packed bytes.Buffer
		z := gzip.NewWriter(&packed)
		if _, err := z.Write(block); err != nil || z.Close() != nil {
			b.Fatal("cannot compress the log")
		}
		run(f.name+".gz", packed.Bytes(), 10)
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
