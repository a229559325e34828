package main

import (
	"context"
	"fmt"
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
