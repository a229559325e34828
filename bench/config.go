package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
)

// nginxConfig keeps nginx in one process and inside its prefix, so that it
// needs no privileges and leaves no child behind. Several can share the ports.
func nginxConfig(plain, gzip string) string {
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
	types { text/html html; text/plain txt; text/css css; }
	sendfile on;
	tcp_nopush on;
	keepalive_requests 1000000;
	root www;
	gzip_proxied any;
	server { listen ` + plain + ` reuseport; }
	server { listen ` + gzip + ` reuseport; gzip on; gzip_comp_level 1; }
}
`
}

// globalOptions start every Caddyfile. Access logs go where the default log does.
func globalOptions(logFile string) string {
	return fmt.Sprintf(`{
admin off
persist_config off
default_bind 127.0.0.1
auto_https off
log {
output file %s {
roll_disabled
}
}
servers {
trusted_proxies static 127.0.0.1
}
}
`, logFile)
}

func proxyTo(origin string) string { return "reverse_proxy " + origin + "\n" }

// refuseByRegexp is how people keep crawlers out without this module.
func refuseByRegexp() string {
	return "@bots header_regexp User-Agent `" + botPattern() + "`\nrespond @bots 403\n"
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
