package caddymodule

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// BenchmarkPerson shows what the handler adds to a person's request for an allowed URL. It is for profiles.
func BenchmarkPerson(b *testing.B) {
	const rules = "User-agent: *\nDisallow: /private/\nDisallow: /*?do=diff\n"
	for name, h := range map[string]*Handler{
		"no handler": nil,
		"bare":       {},
		"challenge":  {Rules: rules, Challenge: &Challenge{Secret: "s"}},
		"capacity":   {Rules: rules, Challenge: &Challenge{Secret: "s"}, Capacity: new(100)},
	} {
		b.Run(name, func(b *testing.B) {
			w, server := httptest.NewRecorder(), new(caddyhttp.Server)
			serve := caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return nil })
			if next := serve; h != nil {
				ctx, cancel := caddy.NewContext(caddy.Context{Context: b.Context()})
				defer cancel()
				expect.NoError(b, h.Provision(ctx))
				defer func() { expect.NoError(b, h.Cleanup()) }()
				serve = func(w http.ResponseWriter, r *http.Request) error {
					_, _ = arrivalMatcher{}.MatchWithError(r)
					return h.ServeHTTP(w, r, next)
				}
			}
			r := httptest.NewRequest(http.MethodGet, "/shop/list.php?page=2", nil)
			r.Header.Set("User-Agent", "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36")
			r.Header.Set("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8")
			b.ReportAllocs()
			for b.Loop() {
				_ = serve(w, caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, server))
			}
		})
	}
}
