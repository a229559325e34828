package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

const loadTimeout = 20 * time.Second

// A load is one request, sent over and over, and the answer that it must get.
type load struct {
	to           listener
	path, header string
	status       int
	body         []byte

	rate        series  // requests a second
	cpu         series  // Caddy's seconds for one request
	allocations float64 // Caddy's, for one request
}

// check reads the answers, which wrk does not, and counts allocations, which
// the requests that wrk abandons would blur. It also warms Caddy up.
func (sv *servers) check(ctx context.Context, l *load) error {
	const requests = 500
	for range 2 { // the first pass opens connections and fetches robots.txt
		before, err := sv.allocations(ctx)
		if err != nil {
			return err
		}
		for range requests {
			status, body, err := get(ctx, sv.url(l), l.header)
			if err != nil {
				return err
			}
			if status != l.status || !bytes.Equal(body, l.body) {
				return fmt.Errorf("%s got %d and %d bytes, not %d and the %d expected: %.200q", l.path, status, len(body), l.status, len(l.body), body)
			}
		}
		after, err := sv.allocations(ctx)
		if err != nil {
			return err
		}
		l.allocations = float64(after-before) / requests
	}
	return nil
}

func (sv *servers) url(l *load) string { return "http://" + sv.at[l.to] + l.path }

var (
	wrkRequests = regexp.MustCompile(`(\d+) requests in`)
	wrkFailures = regexp.MustCompile(`Non-2xx or 3xx responses: (\d+)`)
	wrkRate     = regexp.MustCompile(`Requests/sec: +([\d.]+)`)
)

// measure adds one round to the load.
func (sv *servers) measure(ctx context.Context, l *load) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	before := sv.cpuTime()
	// A second is the least that wrk runs. With more than 32 connections,
	// reverse_proxy would close some to the origin instead of reusing them.
	out, err := exec.CommandContext(ctx, "wrk", "-t1", "-c32", "-d1s", "-H", "User-Agent: "+l.header, sv.url(l)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("wrk: %w\n%s", err, out)
	}
	cpu := sv.cpuTime() - before

	requests, wantFailures := number(wrkRequests, out), 0.0
	if l.status != http.StatusOK {
		wantFailures = requests
	}
	if requests == 0 || number(wrkFailures, out) != wantFailures || bytes.Contains(out, []byte("Socket errors")) {
		return fmt.Errorf("not every request got %d:\n%s", l.status, out)
	}
	l.rate = append(l.rate, number(wrkRate, out))
	l.cpu = append(l.cpu, cpu.Seconds()/requests)
	return nil
}

// number returns what re captures in text, or 0.
func number(re *regexp.Regexp, text []byte) float64 {
	match := re.FindSubmatch(text)
	if match == nil {
		return 0
	}
	n, _ := strconv.ParseFloat(string(match[1]), 64)
	return n
}

// allocations returns how many Caddy has made since it started.
func (sv *servers) allocations(ctx context.Context) (uint64, error) {
	_, body, err := get(ctx, "http://"+sv.at[admin]+"/debug/vars", "bench")
	if err != nil {
		return 0, err
	}
	var vars struct{ MemStats struct{ Mallocs uint64 } }
	err = json.Unmarshal(body, &vars)
	return vars.MemStats.Mallocs, err
}

// cpuTime returns Caddy's so far on Linux, and 0 elsewhere. It adds up the
// threads, since the process's own count is in hundredths of a second.
func (sv *servers) cpuTime() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", sv.caddy.Process.Pid))
	for _, name := range threads {
		var cpu time.Duration
		stat, _ := os.ReadFile(name)
		_, _ = fmt.Sscan(string(stat), &cpu)
		total += cpu
	}
	return total
}

// client asks for no compression, like wrk.
var client = &http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: loadTimeout}

func get(ctx context.Context, url, header string) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("User-Agent", header)
	resp, err := client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	return resp.StatusCode, body, err
}
