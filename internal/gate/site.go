package gate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/rules/grace"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

const defaultRefresh = time.Minute

// Options are what a Site is made of. Policy and Log are required.
type Options struct {
	Policy *policy.Policy
	Local  Local

	Refresh   time.Duration // how old a copy may get; by default a minute
	Loaded    time.Time     // when the configuration was loaded
	CacheSize uint64        // the bytes that the site wants the Engine to hold; 0 asks for nothing

	Mistakes []Mistake // of the whole configuration, for the status

	Resolver string // the DNS server for verify
	Direct   bool   // no proxy stands in front, whatever a request's headers say
	Secret   string // signs the challenge's passes; by default a key in Storage does

	Store   store.Store // by default the Engine's memory
	Storage remote.Storage
	Log     *zap.Logger
}

// Local is a site's own robots.txt, which then serves every host.
// The zero Local leaves each host its origin's.
type Local struct {
	File, Text string
}

// Name returns the file's path, "rules" for text, or "" for neither.
func (l Local) Name() string {
	if l.Text != "" {
		return "rules"
	}
	return l.File
}

// Read returns the rules, or an error that says where the file was looked for.
func (l Local) Read() ([]byte, error) {
	answer := l.answer()
	if answer.Result != source.Failed {
		return answer.Body, nil
	}
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(l.File) {
		answer.Problem += " (a relative path starts at the working directory, " + dir + ")"
	}
	return nil, fmt.Errorf("file: %s", answer.Problem)
}

func (l Local) answer() source.Answer {
	if l.File != "" {
		return source.ReadFile(l.File)
	}
	return source.Answer{Result: source.Found, Body: []byte(strings.TrimSuffix(l.Text, "\n") + "\n")}
}

// A Site judges requests by one handler's settings. It is safe for concurrent use.
type Site struct {
	policy   *policy.Policy
	id       siteID
	engine   *Engine
	opts     Options
	schedule source.Schedule

	local      *rules             // nil when the rules are the origin's
	editor     *publish.Editor    // nil when it adds no lines
	grace      *grace.Tracker     // nil when off
	verifier   *verify.Verifier   // nil when off
	signatures *signature.Checker // nil when verify is off
	key        *challenge.Key     // nil unless the challenge has a secret

	checkedPublishing, warnedOfProxy, warnedOfForgery sync.Once
}

// NewSite returns a Site that shares the Engine's hosts. It uses no network. Close it after use.
func (e *Engine) NewSite(opts Options) (*Site, error) {
	if opts.Store == nil {
		opts.Store = e.memory
	}
	p := opts.Policy
	s := &Site{
		policy: p, id: e.lastID.Add(1), engine: e, opts: opts,
		schedule: source.Schedule{Now: e.now, MaxAge: cmp.Or(opts.Refresh, defaultRefresh), Loaded: opts.Loaded},
	}
	s.editor = publish.NewEditor(p, e.lists, s.keeper(), s.schedule)
	if p.Grace > 0 {
		s.grace = &grace.Tracker{Period: p.Grace, Files: e.files, Store: opts.Store, Now: e.now, Lost: e.reporter(limitGrace)}
	}
	if p.Verify {
		s.verifier = verify.New(verify.Options{
			Resolver: opts.Resolver, Store: opts.Store, Lists: e.ranges, Storage: opts.Storage, Logger: opts.Log,
			Overloaded: e.reporter(limitLookups),
		})
		s.signatures = signature.New(signature.Options{
			Catalog: p.Catalog, Directories: e.signers, Storage: opts.Storage, Logger: opts.Log, Now: e.now,
			Overloaded: e.reporter(limitSignatures),
		})
	}
	if opts.Secret != "" {
		s.key = challenge.NewKey([]byte(opts.Secret))
	}
	if opts.Local != (Local{}) {
		body, err := opts.Local.Read()
		if err != nil {
			return nil, err
		}
		s.local = new(rules)
		s.local.Start(source.Answer{Result: source.Found, Body: body}, s.localFetcher())
	}
	e.add(s)
	return s, nil
}

// Close takes the Site out of its Engine. Requests that are under way may go on using it.
func (s *Site) Close() { s.engine.remove(s) }

// Policy returns the Site's settings.
func (s *Site) Policy() *policy.Policy { return s.policy }

// Store returns the store that the Site uses.
func (s *Site) Store() store.Store { return s.opts.Store }

func (s *Site) keeper() remote.Keeper {
	return remote.Keeper{Storage: s.opts.Storage, Logger: s.opts.Log}
}

const originSource = "origin"

// sourceName returns where the rules come from, for logs and the status.
func (s *Site) sourceName() string { return cmp.Or(s.opts.Local.Name(), originSource) }

func (s *Site) logFor(host string) *zap.Logger {
	if host == "" {
		return s.opts.Log.WithLazy(zap.String("source", s.sourceName()))
	}
	return s.opts.Log.WithLazy(zap.String("host", host), zap.String("source", s.sourceName()))
}
