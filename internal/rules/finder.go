package rules

import (
	"cmp"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/rules/grace"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

const defaultRefresh = time.Minute

// Settings are what a Finder is made of, besides its policy. Store and Log are required.
type Settings struct {
	Local     Local
	Refresh   time.Duration // how old a copy may get; by default a minute
	Loaded    time.Time     // when the configuration was loaded
	CacheSize uint64        // the bytes that the site wants the Cache to hold; 0 asks for nothing

	Store   store.Store
	Storage remote.Storage
	Log     *logging.Loggers
}

// A Finder finds the rules for one site's requests. It is safe for concurrent use.
type Finder struct {
	policy   *policy.Policy
	id       finderID
	cache    *Cache
	settings Settings
	schedule source.Schedule

	local  *heldFile       // nil when the rules are the origin's
	editor *publish.Editor // nil when it adds no lines
	grace  *grace.Tracker  // nil when off

	checkedPublishing sync.Once
}

// NewFinder returns a Finder that shares the Cache's hosts. It uses no network. Close it after use.
func (c *Cache) NewFinder(p *policy.Policy, s Settings) (*Finder, error) {
	f := &Finder{
		policy: p, id: c.lastID.Add(1), cache: c, settings: s,
		schedule: source.Schedule{MaxAge: cmp.Or(s.Refresh, defaultRefresh), Loaded: s.Loaded},
	}
	f.editor = publish.NewEditor(p, c.lists, remote.Keeper{Storage: s.Storage, Logger: s.Log.Logger}, f.schedule)
	if p.Grace > 0 {
		f.grace = &grace.Tracker{Period: p.Grace, Files: c.files, Store: s.Store, Lost: func() { c.reached(logging.LimitGrace) }}
	}
	if s.Local != (Local{}) {
		body, err := s.Local.Read()
		if err != nil {
			return nil, err
		}
		f.local = new(heldFile)
		f.local.Start(source.Answer{Result: source.Found, Body: body}, f.localFetcher())
	}
	c.add(f)
	return f, nil
}

// Close takes the Finder out of its Cache. Requests that are under way may go on using it.
func (f *Finder) Close() { f.cache.remove(f) }

const originSource = "origin"

// sourceName returns where the rules come from, for logs and the status.
func (f *Finder) sourceName() string { return cmp.Or(f.settings.Local.Name(), originSource) }

func (f *Finder) logFor(host string) *zap.Logger {
	if host == "" {
		return f.settings.Log.WithLazy(zap.String("source", f.sourceName()))
	}
	return f.settings.Log.WithLazy(zap.String("host", host), zap.String("source", f.sourceName()))
}
