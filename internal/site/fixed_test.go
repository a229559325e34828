package site

import (
	"net/netip"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

func TestExemptTakesMappedNetworksAndUncataloguedNames(t *testing.T) {
	p := policy.Default()
	var err error
	p.Exempt, err = policy.ParseExemptions(p.Catalog, false, "::ffff:192.0.2.0/120", "railtimesbot")
	expect.NoError(t, err)
	s := NewFixed(p, []byte("User-agent: *\nDisallow: /private/\n"))
	for _, tt := range []struct {
		agent, addr string
		want        policy.Cause
	}{{"FooBot/1.0", "192.0.2.7", policy.Exempt}, {"RailTimesBot/2.0", "203.0.113.9", policy.Exempt}, {"FooBot/1.0", "203.0.113.9", policy.Disallowed}} {
		x := Exchange{Request: request.Facts{URI: "/private/", UserAgent: tt.agent, Addr: netip.MustParseAddr(tt.addr)}}
		s.Decide(t.Context(), &x)
		if d := x.Decision; d.Cause != tt.want {
			t.Errorf("%s from %s: got %s, want %s", tt.agent, tt.addr, d.Cause, tt.want)
		}
	}
}
