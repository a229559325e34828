package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
)

const withoutUs = "the same Caddy without `robots`"

// A larger page would hide our share of a person's request.
var smallPage, _ = newPage(2_000, fixedText)

// visit is a person's request for the small page.
func visit(to endpoint) *load {
	header := http.Header{"User-Agent": {chrome}, "Accept": {"text/html"}}
	return &load{to: to, path: "/small.html", header: header, status: http.StatusOK, body: smallPage}
}

func benchPerson(s *suite) error {
	proxy := proxyTo(s.plain)
	at, err := s.serve(s.ctx, proxy, "robots\n"+proxy, refuseByRegexp()+proxy)
	if err != nil {
		return err
	}
	return s.race(withoutUs, visit(at[0]),
		rival{"A person's request", visit(at[1])},
		rival{"A person's request, through a `header_regexp` of 166 names instead", visit(at[2])})
}

// benchHosting needs a process for each side, since a thousand handlers change the whole heap.
func benchHosting(s *suite) error {
	const sites = 1000
	selfSign := exec.CommandContext(s.ctx, "openssl", strings.Fields(
		"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout site.key -out site.pem -subj /CN=bench -addext subjectAltName=DNS:*.bench.test")...)
	selfSign.Dir = s.dir
	if out, err := selfSign.CombinedOutput(); err != nil {
		return fmt.Errorf("openssl: %w\n%s", err, out)
	}
	var sides []*load
	for _, robots := range []string{"", "robots\n"} {
		at, err := s.freeAddresses(1)
		if err != nil {
			return err
		}
		_, port, _ := net.SplitHostPort(at[0])
		url := func(site int) string { return fmt.Sprintf("https://site%04d.bench.test:%s", site, port) }
		var blocks strings.Builder
		for site := range sites {
			fmt.Fprintf(&blocks, "%s {\ntls site.pem site.key\nlog\n%s%s}\n", url(site), robots, proxyTo(s.plain))
		}
		if err := s.runCaddy(s.ctx, blocks.String(), at); err != nil {
			return err
		}
		// Caddy tries the sites in turn, so the one in the middle is typical.
		sides = append(sides, visit(endpoint{url(sites / 2), at[0]}))
	}
	return s.race(withoutUs, sides[0], rival{"A person's request, over TLS and HTTP/2, with an access log, among 1,000 sites", sides[1]})
}

var smallStyleSheet = bytes.Repeat([]byte("p { margin: 1em 0 }\n"), 100)

func benchChallenge(s *suite) error {
	proxy := proxyTo(s.plain)
	at, err := s.serve(s.ctx, proxy, "robots {\nchallenge {\nsecret bench\n}\n}\n"+proxy)
	if err != nil {
		return err
	}
	challenged := visit(at[1])
	challenged.path, _ = disallowedURL()
	challenged.status, challenged.body, challenged.bodyIsPart = http.StatusForbidden, []byte("caddy-robots-continue"), true

	// A person never waits for robots.txt, so a crawler has it fetched first.
	if _, err := get(s.ctx, http.DefaultClient, at[1].url+challenged.path, http.Header{"User-Agent": {gptbot}}); err != nil {
		return err
	}
	return s.race(withoutUs, visit(at[0]),
		rival{"A person's request for an allowed URL, with `challenge`", visit(at[1])},
		rival{"The challenge page", challenged})
}

// benchCapacity measures a quiet day: wrk keeps fewer requests going than there are places.
func benchCapacity(s *suite) error {
	site := func(more string) string {
		return "robots {\nchallenge {\nsecret bench\n}\n" + more + "}\n" + proxyTo(s.plain)
	}
	at, err := s.serve(s.ctx, site(""), site("capacity 100\n"))
	if err != nil {
		return err
	}
	const beside = "the same without `capacity`"
	if err := s.race(beside, visit(at[0]), rival{"A person's request, with `challenge` and `capacity`, while the origin has room", visit(at[1])}); err != nil {
		return err
	}
	static := func(to endpoint) *load {
		header := http.Header{"User-Agent": {chrome}, "Accept": {"text/css,*/*;q=0.1"}}
		return &load{to: to, path: "/site.css", header: header, status: http.StatusOK, body: smallStyleSheet}
	}
	return s.race(beside, static(at[0]), rival{"The same for a static file", static(at[1])})
}
