package main

import (
	"bytes"
	"net/http"
)

var smallStyleSheet = bytes.Repeat([]byte("p { margin: 1em 0 }\n"), 100)

func benchChallenge(s *suite) error {
	proxy := proxyTo(s.origins.plain)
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
		return "robots {\nchallenge {\nsecret bench\n}\n" + more + "}\n" + proxyTo(s.origins.plain)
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
