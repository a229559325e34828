package signature

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature/signaturetest"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

const (
	agentURL    = "https://signature-agent.test"
	quotedAgent = `"` + agentURL + `"`
	namesAgent  = `"signature-agent": ` + quotedAgent
	authority   = `"@authority": example.com`
)

var (
	firstKey  = signaturetest.NewKey("first")
	secondKey = signaturetest.NewKey("second")
	outage    = remotetest.Answering(http.StatusServiceUnavailable, "")
)

func publishing(jwks ...string) http.HandlerFunc {
	return remotetest.Answering(http.StatusOK, signaturetest.Directory(jwks...))
}

// A site is a Checker whose only signers have their directories on loopback.
type site struct {
	*Checker
	remotetest.Clock
	tb        testing.TB
	overloads atomic.Int32
}

func agentAt(p *remotetest.Publisher) crawler.Entry {
	return crawler.Entry{Name: "Agent", Category: crawler.Assistant, Signs: crawler.Signer{Agent: agentURL, Directory: p.URL}}
}

func newSite(tb testing.TB, storage remote.Storage, signers ...crawler.Entry) *site {
	catalog, err := new(crawler.Catalog).With(signers...)
	expect.NoError(tb, err)
	s := &site{tb: tb}
	directories := NewDirectories(s.Now)
	tb.Cleanup(func() { directories.Close() })
	s.Checker = New(Options{Catalog: catalog, Directories: directories, Storage: storage, Logger: zap.NewNop(), Overloaded: func() { s.overloads.Add(1) }})
	return s
}

// readySite returns a site that has downloaded its signer's directory.
func readySite(tb testing.TB, jwks ...string) (*site, *remotetest.Publisher) {
	p := remotetest.Publish(tb, publishing(jwks...))
	s := newSite(tb, nil, agentAt(p))
	s.visit(s.signedBy(firstKey))
	return s, p
}

// signed returns a signed request for https://example.com/a%2Fb?q=1.
func signed(k signaturetest.Key, agent, params string, lines ...string) *request.Facts {
	input, value := k.Sign(params, lines...)
	header := http.Header{inputHeader: {input}, valueHeader: {value}, "Accept": {"text/html", "*/*"}}
	if agent != "" {
		header.Set(agentHeader, agent)
	}
	return &request.Facts{Method: "GET", Host: source.Key{HTTPS: true}, Authority: "example.com", URI: "/a%2Fb?q=1", Header: header}
}

func (s *site) signedBy(k signaturetest.Key) *request.Facts {
	return signed(k, quotedAgent, k.Params(s.Now()), authority, namesAgent)
}

// visit makes a request, and waits for the downloads that it starts.
func (s *site) visit(req *request.Facts) {
	s.Check(s.tb.Context(), req)
	s.opts.Directories.set.Settle()
}

// want checks why a request is not recognised, or with nil, that it is.
func (s *site) want(tb testing.TB, req *request.Facts, want error) {
	tb.Helper()
	entry, err := s.check(tb.Context(), req)
	if !errors.Is(err, want) || err == nil && entry.Name != "Agent" {
		tb.Errorf("got %v, %v; want error %v", entry, err, want)
	}
	s.opts.Directories.set.Settle()
}
