package signature

import (
	"fmt"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/internal/request"
)

// fresh returns a good signature that differs for each n.
func (s *site) fresh(n int) *request.Facts {
	req := signed(firstKey, quotedAgent, fmt.Sprintf(`%s;nonce="%d"`, firstKey.Params(s.Now()), n), authority, namesAgent)
	req.Addr = netip.MustParseAddr("192.0.2.1")
	return req
}

// flood sends forgeries that name the real key, and returns how many were checked.
func (s *site) flood(count int, addr func(i int) string) int {
	req, before := signed(secondKey, quotedAgent, firstKey.Params(s.Now()), authority, namesAgent), s.overloads.Load()
	for i := range count {
		req.Addr = netip.MustParseAddr(addr(i))
		if _, ok := s.Check(s.tb.Context(), req); ok {
			s.tb.Fatal("a forgery passed")
		}
	}
	return count - int(s.overloads.Load()-before)
}

func TestOneForgerDoesNotShutOutTheAgent(t *testing.T) {
	for name, addr := range map[string]func(int) string{
		"one address":      func(int) string { return "203.0.113.9" },
		"one IPv6 network": func(i int) string { return fmt.Sprintf("2001:db8:1:%x::1", i) },
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := readySite(t, firstKey.JWK())
			for second := range 2 {
				if checked := s.flood(3*failuresPerSecond, addr); checked != failuresPerSecond {
					t.Errorf("%d forgeries were checked, want %d", checked, failuresPerSecond)
				}
				s.want(t, s.fresh(second), nil)
				s.Advance(time.Second)
			}
		})
	}
}

func TestManyForgersAreBoundedToo(t *testing.T) {
	s, _ := readySite(t, firstKey.JWK())
	known := s.fresh(0)
	s.want(t, known, nil)
	if checked := s.flood(4*failuresPerSecond, func(i int) string { return fmt.Sprintf("10.0.%d.%d", i/256, i%256) }); checked != 2*failuresPerSecond {
		t.Errorf("%d forgeries were checked, want %d", checked, 2*failuresPerSecond)
	}
	s.want(t, known, nil)
	s.want(t, s.fresh(1), errOverloaded)
	s.Advance(time.Second)
	s.want(t, s.fresh(1), nil)
}

func TestGoodSignaturesSpendNothing(t *testing.T) {
	s, _ := readySite(t, firstKey.JWK())
	for i := range 3 * failuresPerSecond {
		s.want(t, s.fresh(i), nil)
	}
}

func TestRememberedSignatureStillExpires(t *testing.T) {
	s, _ := readySite(t, firstKey.JWK())
	req := s.signedBy(firstKey)
	s.want(t, req, nil)
	s.Advance(time.Hour)
	s.want(t, req, errExpired)
}

func BenchmarkCheck(b *testing.B) {
	s, _ := readySite(b, firstKey.JWK())
	forged := signed(secondKey, quotedAgent, firstKey.Params(s.Now()), authority, namesAgent)
	for _, c := range []struct {
		name   string
		req    *request.Facts
		budget int
	}{
		{"unsigned", &request.Facts{Header: http.Header{"Accept": {"*/*"}}}, 1},
		{"repeated", s.signedBy(firstKey), 1},
		{"forged", forged, 1 << 30},
		{"forged past the budget", forged, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			s.opts.Directories.verifier.common = rate.NewLimiter(1, c.budget)
			b.ReportAllocs()
			for b.Loop() {
				s.Check(b.Context(), c.req)
			}
		})
	}
}
