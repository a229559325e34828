package main

import "net/http"

func benchChallenge(s *suite) error {
	sv, err := s.startServers("wrk")
	if err != nil {
		return err
	}
	proxy := proxyTo(sv.origins.plain)
	at, err := sv.serve(s.ctx, "robots\n"+proxy, "robots {\nchallenge {\nsecret bench\n}\n}\n"+proxy)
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
	return s.race("a person's request through `robots` without `challenge`", visit(at[0]),
		rival{"A person's request for an allowed URL, with `challenge`", visit(at[1])},
		rival{"The challenge page", challenged})
}
