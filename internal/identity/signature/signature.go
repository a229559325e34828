// Package signature recognises clients that sign their requests, by the draft
// Web Bot Auth profile of HTTP Message Signatures (RFC 9421).
//
// Only a good signature by a signer in the catalogue has any effect. Every other
// request is as good as unsigned, and no URL in a request is ever fetched.
package signature

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// Options configure a Checker. Only Storage may be nil.
type Options struct {
	Catalog     *crawler.Catalog
	Directories *Directories
	Storage     remote.Storage // keeps key directories across restarts
	Logger      *zap.Logger

	// Overloaded is called for each request that passes as unsigned because too
	// many bad signatures are arriving.
	Overloaded func()
}

// A Checker checks signatures. It is safe for concurrent use, and needs no closing.
type Checker struct {
	opts    Options
	signers func() []signer // found on first use, since most sites never see a signature
}

// A signer is a client in the catalogue that signs its requests.
type signer struct {
	entry     *crawler.Entry
	directory *directory
	builtIn   bool
}

var (
	errUnknownSigner = errors.New("the signer is not in the catalogue or in a client block")
	errUnknownKey    = errors.New("the key is not in the signer's directory, is not valid now, or has not been downloaded")
)

// New returns a Checker. It uses no network and starts no goroutine.
func New(opts Options) *Checker {
	c := &Checker{opts: opts}
	c.signers = sync.OnceValue(c.findSigners)
	return c
}

func (c *Checker) findSigners() []signer {
	var signers []signer
	for e := range c.opts.Catalog.Entries() {
		if e.Signs.Agent != "" {
			original, ok := crawler.Default().Lookup(e.Name)
			signers = append(signers, signer{e, c.opts.Directories.of(e.Signs), ok && original.Signs == e.Signs})
		}
	}
	return signers
}

// Check returns the client whose good signature the request bears. It may wait a
// second for a directory's stored copy, but never for a download. For a request
// with no signature it makes one map look-up, and allocates nothing.
func (c *Checker) Check(ctx context.Context, req *request.Facts) (*crawler.Entry, bool) {
	if req.Header[inputHeader] == nil {
		return nil, false
	}
	entry, err := c.check(ctx, req)
	if err == nil {
		return entry, true
	}
	if errors.Is(err, errOverloaded) {
		c.opts.Overloaded()
	}
	c.opts.Logger.Debug("ignored a signature", zap.NamedError("cause", err))
	return nil, false
}

func (c *Checker) check(ctx context.Context, req *request.Facts) (*crawler.Entry, error) {
	m, err := parseMessage(req)
	if err != nil {
		return nil, err
	}
	var causes []error
	for _, label := range m.labels {
		entry, err := c.checkOne(ctx, m, label)
		if err == nil {
			return entry, nil
		}
		causes = append(causes, err)
	}
	return nil, errors.Join(causes...)
}

// checkOne checks the signature with the given label. The cheap tests come first.
func (c *Checker) checkOne(ctx context.Context, m *message, label string) (*crawler.Entry, error) {
	now := c.opts.Directories.set.Now()
	sig, err := m.signature(label, now)
	if err != nil {
		return nil, err
	}
	candidates := c.candidates(m, sig)
	if len(candidates) == 0 {
		return nil, errUnknownSigner
	}
	keeper := remote.Keeper{Storage: c.opts.Storage, Logger: c.opts.Logger}
	var lacking []*directory
	for _, s := range candidates {
		held := s.directory.Await(ctx, keeper)
		if held == nil {
			continue
		}
		key, ok := held.Value.find(sig.keyID, now)
		if !ok {
			lacking = append(lacking, s.directory)
			continue
		}
		err := c.verify(m, sig, key, now)
		// Unlike a thumbprint, a kid can pass from one key to the next.
		if errors.Is(err, errMismatch) && sig.keyID != key.thumbprint {
			s.directory.recheck(keeper, now)
		}
		return s.entry, err
	}
	for _, d := range lacking {
		d.recheck(keeper, now)
	}
	return nil, errUnknownKey
}

// candidates returns the signers who may have made a signature.
func (c *Checker) candidates(m *message, sig signature) []signer {
	agents := m.agentsOf(sig)
	return slices.DeleteFunc(slices.Clone(c.signers()), func(s signer) bool {
		if m.Header[agentHeader] == nil {
			// The built-in signers name themselves, so a request that names
			// nobody is no reason to fetch all their directories.
			return s.builtIn
		}
		return !slices.ContainsFunc(agents, s.is)
	})
}

func (c *Checker) verify(m *message, sig signature, k key, now time.Time) error {
	schemes := []string{m.Host.Scheme()}
	if m.Host.Scheme() == "http" && sig.covers("@scheme", "@target-uri") {
		// A proxy in front may have taken off the TLS that the client used.
		schemes = append(schemes, "https")
	}
	bases := make([][]byte, len(schemes))
	for i, scheme := range schemes {
		var err error
		if bases[i], err = m.base(sig, scheme); err != nil {
			return err
		}
	}
	return c.opts.Directories.verifier.verify(k.public, bases, sig.value, m.Addr, now)
}

// is reports whether a URL from Signature-Agent names s.
func (s signer) is(agent string) bool {
	return strings.EqualFold(strings.TrimSuffix(s.entry.Signs.Agent, "/"), strings.TrimSuffix(agent, "/"))
}
