package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const loadTimeout = 20 * time.Second

// A load is one request, sent over and over, and the answer that it must get.
type load struct {
	to     endpoint
	path   string
	header http.Header

	status     int
	body       []byte // decoded
	bodyIsPart bool   // the answer need only contain body
	coding     string

	rate series  // requests a second
	sent float64 // bytes of body, for one request
}

// A generator is a program that sends a load for a second, and how to read its report.
type generator struct {
	command        func(l *load) []string
	requests, rate *regexp.Regexp
	refusals       *regexp.Regexp // the number of answers with an error status
	errors         *regexp.Regexp // it matches when a request got no answer
}

// With more than 32 requests at once, reverse_proxy would close some
// connections to the origin instead of reusing them.
var (
	wrk = generator{
		command:  func(*load) []string { return []string{"wrk", "-t1", "-c32", "-d1s"} },
		requests: regexp.MustCompile(`(\d+) requests in`),
		rate:     regexp.MustCompile(`Requests/sec: +([\d.]+)`),
		refusals: regexp.MustCompile(`Non-2xx or 3xx responses: (\d+)`),
		errors:   regexp.MustCompile(`Socket errors`),
	}
	h2load = generator{
		command: func(l *load) []string {
			return []string{"h2load", "-t1", "-c8", "-m4", "-D1", "--connect-to", l.to.addr}
		},
		requests: regexp.MustCompile(`(\d+) done`),
		rate:     regexp.MustCompile(`([\d.]+) req/s`),
		refusals: regexp.MustCompile(`(\d+) failed`),
		errors:   regexp.MustCompile(`[1-9]\d* (errored|timeout)|Application protocol: http`),
	}
)

// measure adds one round to the load.
func (l *load) measure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	g := wrk
	if strings.HasPrefix(l.to.url, "https:") {
		g = h2load
	}
	args := g.command(l)
	for name := range l.header {
		args = append(args, "-H", name+": "+l.header.Get(name))
	}
	out, err := exec.CommandContext(ctx, args[0], append(args[1:], l.to.url+l.path)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", args[0], err, out)
	}

	requests, wantRefusals := number(g.requests, out), 0.0
	if l.status != http.StatusOK {
		wantRefusals = requests
	}
	if requests == 0 || number(g.refusals, out) != wantRefusals || g.errors.Match(out) {
		return fmt.Errorf("not every request got %d:\n%s", l.status, out)
	}
	l.rate = append(l.rate, number(g.rate, out))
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

// check reads the answers, which a generator does not. It also warms Caddy up.
func (l *load) check(ctx context.Context) error {
	const requests = 600
	client := l.to.client()
	defer client.CloseIdleConnections()
	sent := 0
	for range requests {
		got, err := get(ctx, client, l.to.url+l.path, l.header)
		if err != nil {
			return err
		}
		if err := l.judge(got); err != nil {
			return fmt.Errorf("%s%s: %w", l.to.url, l.path, err)
		}
		sent += len(got.body)
	}
	l.sent = float64(sent) / requests
	return nil
}

func (l *load) judge(got answer) error {
	body := got.body
	if coding := got.header.Get("Content-Encoding"); coding != l.coding {
		return fmt.Errorf("the Content-Encoding is %q, not %q", coding, l.coding)
	} else if coding != "" {
		zip, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return err
		}
		if body, err = io.ReadAll(zip); err != nil {
			return err
		}
	}
	if got.status == l.status && (bytes.Equal(body, l.body) || l.bodyIsPart && bytes.Contains(body, l.body)) {
		return nil
	}
	return fmt.Errorf("got %d and %d bytes, not %d and the %d expected: %.200q", got.status, len(body), l.status, len(l.body), body)
}

// client reaches the endpoint under any name, and like a generator adds no Accept-Encoding.
func (e endpoint) client() *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, e.addr)
		},
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: true}, // the certificate is the benchmark's own
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
	}}
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

func get(ctx context.Context, client *http.Client, url string, header http.Header) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer{}, err
	}
	req.Header = header
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, body}, err
}
