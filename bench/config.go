package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
)

// A listener is one loopback port: the origin, or one of Caddy's.
type listener int

const (
	origin listener = iota
	admin
	plainProxy
	robotsProxy
	regexpProxy
	bare403
	listeners // their number
)

// addresses holds each listener's host and port.
type addresses [listeners]string

// nginxConfig keeps nginx in one process and inside its prefix, so that it
// needs no privileges and leaves no child behind.
func nginxConfig(at addresses) string {
	return `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	uwsgi_temp_path temp;
	scgi_temp_path temp;
	types { text/html html; text/plain txt; }
	sendfile on;
	tcp_nopush on;
	keepalive_requests 1000000;
	server { listen ` + at[origin] + `; root www; }
}
`
}

// caddyfile puts every set-up in one process, so that they differ in nothing else.
func caddyfile(at addresses) string {
	var b strings.Builder
	fmt.Fprintf(&b, "{\nadmin %s\npersist_config off\ndefault_bind 127.0.0.1\n}\n", at[admin])
	site := func(l listener, lines ...string) {
		fmt.Fprintf(&b, "http://%s {\n%s\n}\n", at[l], strings.Join(lines, "\n"))
	}
	proxy := "reverse_proxy " + at[origin]
	site(plainProxy, proxy)
	site(robotsProxy, "robots", proxy)
	site(regexpProxy, "@bots header_regexp User-Agent `"+botPattern()+"`", "respond @bots 403", proxy)
	site(bare403, "respond 403")
	return b.String()
}

// botPattern lists 166 names as people's block lists do: AI clients first, and
// then other crawlers to make up the number.
func botPattern() string {
	var ai, others []string
	for e := range crawler.Default().Entries() {
		switch name := regexp.QuoteMeta(e.Name); {
		case e.Category == crawler.AITraining || e.Category == crawler.AISearch || e.Category == crawler.Assistant:
			ai = append(ai, name)
		case e.Category.Kind() == crawler.Crawler:
			others = append(others, name)
		}
	}
	names := slices.Concat(ai, others)[:166]
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return "(" + strings.Join(names, "|") + ")"
}
