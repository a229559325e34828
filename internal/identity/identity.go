// Package identity says who is really asking: by a signature, or else by the
// User-Agent header, which "verify" checks against the client's address.
package identity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// An Identity is who sent a request.
type Identity struct {
	Client       crawler.Client
	Verification string // what "verify" found, or "" if it did not check
	Evidence     string // against an impostor
}

// Key says whose delay budget and whose copy of robots.txt a request counts
// for. A verified crawler has its own, which no impostor can touch.
func (who *Identity) Key(req *request.Facts) string {
	name := strings.ToLower(printable.Text(who.Client.Name))
	switch {
	case who.Verification == verify.Verified.String():
		return name + ":verified"
	case name == "":
		return fmt.Sprintf("%.8x:unnamed", sha256.Sum256([]byte(req.UserAgent)))
	}
	return name + ":claimed"
}

// An Identifier finds the senders of one site's requests. It is safe for concurrent use.
// With nothing but its Policy, it believes every User-Agent header.
type Identifier struct {
	Policy *policy.Policy

	// These are for "verify".
	Verifier   *verify.Verifier
	Signatures *signature.Checker
	Direct     bool // no proxy stands in front, whatever a request's headers say
	Log        *logging.Loggers
}

// Of says who sent a request. A good signature outranks the User-Agent header.
func (i *Identifier) Of(ctx context.Context, req *request.Facts) Identity {
	if req.Client != nil {
		return Identity{Client: *req.Client}
	}
	if i.Signatures != nil {
		if signer, ok := i.Signatures.Check(ctx, req); ok {
			return Identity{Client: signer.Client(), Verification: verify.Verified.String()}
		}
	}
	client := i.Policy.Identify(req.UserAgent, req.Method)
	if e := client.Entry; i.Verifier == nil || e == nil || len(e.DNS)+len(e.Ranges) == 0 {
		return Identity{Client: client}
	}
	// This comes first, so that the operator hears of a missing setting at once.
	proxied := i.mayBeProxy(req)
	switch result := i.Verifier.Check(ctx, client.Entry, req.Addr); {
	case result.Outcome != verify.Impostor:
		return Identity{Client: client, Verification: result.Outcome.String()}
	case proxied:
		return Identity{Client: client, Verification: verify.Unverified.String()}
	default:
		return Identity{Client: client, Verification: verify.Impostor.String(), Evidence: result.Reason}
	}
}

// forwardingHeaders are what proxies and CDNs add, in canonical form.
var forwardingHeaders = []string{
	"X-Forwarded-For", "Forwarded", "X-Real-Ip", "Via", "X-Forwarded-Proto", "X-Forwarded-Host",
	"Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip", "X-Client-Ip", "Cdn-Loop",
}

// mayBeProxy reports whether the request's address may be a proxy's and not the
// client's. Convicting such an address would refuse the real crawler behind it.
func (i *Identifier) mayBeProxy(req *request.Facts) bool {
	peer := req.Route.Peer()
	if peer.Trusted {
		if !peer.Strict {
			i.Log.Once.Warn(`clients can forge their address and pass "verify"; set trusted_proxies_strict in the servers options`)
		}
		return peer.Addr == req.Addr // if so, the proxy did not say for whom it asks
	}
	// Caddy does not tell whether trusted_proxies is set, but strict mode shows that it is.
	if i.Direct || peer.Strict {
		return false
	}
	for _, name := range forwardingHeaders {
		if req.Header[name] != nil {
			i.Log.Once.Warn(`"verify" cannot convict requests that come through an untrusted proxy; `+
				`set trusted_proxies and trusted_proxies_strict in the servers options, or "direct" if there is no proxy`,
				zap.String("header", name))
			return true
		}
	}
	return false
}
