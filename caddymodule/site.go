package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/internal/gate/grace"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/gate/store"
	"github.com/caddyrobots/caddy-robots/internal/gate/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func init() { caddy.RegisterModule(Handler{}) }

// Clients can cause most messages, so each is logged only so often a minute.
const (
	maxLogs     = 200
	maxPageLogs = 10
)

// A site is a provisioned Handler.
type site struct {
	*shared
	config   *Handler
	configID configID
	policy   *policy.Policy
	log      *zap.Logger
	pageLog  *zap.Logger
	pooled   []func() error // releases what was taken from the pool

	fresh source.Freshness
	local *localRules // nil when the rules are the origin's

	store    store.Store
	redis    *store.Redis     // nil without one
	grace    *grace.Tracker   // nil when off
	verifier *verify.Verifier // nil when off

	checkedPublishing, warnedOfProxy, warnedOfForgery, warnedOfCaching sync.Once
}

// CaddyModule returns the Caddy module information.
func (Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.robots", New: func() caddy.Module { return new(Handler) }}
}

// Provision checks the options and sets the handler up. It uses no network.
func (h *Handler) Provision(ctx caddy.Context) error {
	// First, since the admin endpoint serves this registry even if the load fails.
	if err := metrics.register(ctx.GetMetricsRegistry()); err != nil {
		return err
	}
	p, err := h.compile()
	if err != nil {
		return err
	}
	s := &site{
		config: h, configID: ctx.GetMetricsRegistry(), policy: p,
		log: sampled(ctx.Logger(), maxLogs), pageLog: sampled(ctx.Logger(), maxPageLogs),
		fresh: source.Freshness{MaxAge: cmp.Or(time.Duration(h.Refresh), defaultRefresh), Loaded: time.Now()},
	}
	h.site = s
	if s.shared, err = acquire[*shared](s, sharedKey{}, newShared); err != nil {
		return err
	}
	if err := s.openStore(ctx); err != nil {
		return fmt.Errorf("store: %w", err)
	}
	if p.Grace > 0 {
		s.grace = &grace.Tracker{Period: p.Grace, History: s.history, Files: s.files, Store: s.store}
	}
	if p.Verify {
		s.verifier = verify.New(verify.Options{
			Resolver: h.Verify.Resolver, Store: s.store, Lists: s.lists, Storage: ctx.Storage(), Logger: s.log,
		})
	}
	if err := s.loadLocalRules(); err != nil {
		return err
	}
	s.warnOfIdleOptions()
	live.add(s)
	return nil
}

// acquire takes a value from the pool, and has Cleanup release it.
func acquire[Value caddy.Destructor, Key comparable](s *site, key Key, construct caddy.Constructor) (Value, error) {
	value, _, err := pool.LoadOrNew(key, construct)
	if err != nil {
		return *new(Value), err
	}
	s.pooled = append(s.pooled, func() error {
		_, err := pool.Delete(key)
		return err
	})
	return value.(Value), nil
}

func (s *site) openStore(ctx caddy.Context) error {
	s.store = s.memory
	if s.config.Store == nil {
		return nil
	}
	url := caddy.NewReplacer().ReplaceKnown(s.config.Store.Redis, "")
	if url == "" {
		return fmt.Errorf("the Redis URL %s is empty; set it where Caddy runs", s.config.Store.Redis)
	}
	redis, err := acquire[pooledRedis](s, redisKey{s.configID, url}, func() (caddy.Destructor, error) {
		r, err := store.NewRedis(url, s.memory, ctx.Logger())
		return pooledRedis{r}, err
	})
	if err == nil {
		s.store, s.redis = redis.Redis, redis.Redis
	}
	return err
}

func (s *site) warnOfIdleOptions() {
	for _, c := range s.config.Clients {
		if len(c.DNS)+len(c.Ranges) > 0 && !s.policy.Verify {
			s.log.Warn(`"dns" and "ranges" do nothing without "verify"`, zap.String("client", c.Name))
		}
	}
	if s.redis != nil && !s.policy.Verify && s.policy.Grace == 0 && s.policy.MaxDelay == 0 {
		s.log.Warn(`"store" does nothing without "verify", "crawl_delay" or "grace"`)
	}
}

// Cleanup releases what Provision acquired, even if it then failed.
func (h *Handler) Cleanup() error {
	if h.site == nil {
		return nil
	}
	live.remove(h.site)
	var errs []error
	for _, release := range h.site.pooled {
		errs = append(errs, release())
	}
	h.site.pooled = nil
	return errors.Join(errs...)
}

func sampled(log *zap.Logger, perMinute int) *zap.Logger {
	return log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, time.Minute, perMinute, 0)
	}))
}

// Interface guards
var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddy.CleanerUpper          = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
