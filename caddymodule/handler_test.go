package caddymodule

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestAPersonCostsOnlyThePlaceholders(t *testing.T) {
	ctx, cancel := caddy.NewContext(caddy.Context{Context: t.Context()})
	defer cancel()
	h := &Handler{CrawlDelay: new(CrawlDelay), Grace: 1, Meta: []Meta{{Pattern: "/old/", Directives: []string{"noindex"}}}}
	expect.NoError(t, h.Provision(ctx))
	defer func() { expect.NoError(t, h.Cleanup()) }()

	w, server := httptest.NewRecorder(), new(caddyhttp.Server)
	r := httptest.NewRequest(http.MethodGet, "/shop/list.php?page=2", nil)
	r.Header.Set("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0")
	var passed *http.Request
	next := caddyhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error { passed = r; return nil })

	without := testing.AllocsPerRun(100, func() { expect.NoError(t, next(w, caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, server))) })
	with := testing.AllocsPerRun(100, func() {
		expect.NoError(t, h.ServeHTTP(w, caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, server), next))
	})
	// The two are the exchange and the function that reads placeholders.
	if with > without+2 || exchangeOf(passed.Context()).Decision.Cause != policy.Unbound {
		t.Errorf("%v allocations with the handler, %v without", with, without)
	}
}

// A Caddyfile gives each port a server, but JSON can give one server several.
func TestEachListenerOfAServerHasItsOwnHosts(t *testing.T) {
	server := &caddyhttp.Server{Listen: []string{":8080", "127.0.0.1:8081", ":8082"}}
	for port, want := range map[int]string{8080: ":8080", 8081: "127.0.0.1:8081", 8082: ":8082"} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{Port: port})
		x := &exchange{server: server, r: httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)}
		if got := x.listener(); got != want {
			t.Errorf("port %d belongs to %q, want %q", port, got, want)
		}
	}
}
