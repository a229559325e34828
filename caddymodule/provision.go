package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/edge"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

func init() { caddy.RegisterModule(Handler{}) }

// A site is a provisioned Handler.
type site struct {
	*edge.Site
	policy *policy.Policy
	config *loadedConfig
	pooled []func() error // releases what was taken from the pool
}

// CaddyModule returns the Caddy module information.
func (Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.robots", New: func() caddy.Module { return new(Handler) }}
}

// Provision checks the options and sets the handler up. It uses no network.
func (h *Handler) Provision(ctx caddy.Context) error {
	// This comes first, since the admin endpoint serves this registry even if the load fails.
	if err := metrics.register(ctx.GetMetricsRegistry()); err != nil {
		return err
	}
	p, err := h.compile()
	if err != nil {
		return err
	}
	s := &site{policy: p, config: configOf(ctx)}
	h.site = s
	s.config.startLogging(ctx)
	engine, err := acquire[pooledEngine](s, engineKey{}, newEngine)
	if err != nil {
		return err
	}
	opts := edge.Options{UseErrorHandler: h.UseErrorHandler, PageLog: s.config.pageLog}
	opts.Options = gate.Options{
		Policy: p, Local: h.local(), Refresh: time.Duration(h.Refresh), Loaded: s.config.at, CacheSize: h.CacheSize, Log: s.config.log,
		Mistakes: s.config.mistakes,
	}
	if h.Verify != nil {
		opts.Resolver, opts.Direct = h.Verify.Resolver, h.Verify.Direct
	}
	if c := h.Challenge; c != nil {
		opts.Page = challenge.Page{Message: c.Message, Button: c.Button}
		if c.Page != "" {
			if opts.Page.HTML, err = challenge.ReadPage(withPlaceholders(c.Page)); err != nil {
				return fmt.Errorf("challenge: page: %w", err)
			}
		}
		if opts.Secret = caddy.NewReplacer().ReplaceKnown(c.Secret, ""); opts.Secret == "" && c.Secret != "" {
			return fmt.Errorf("challenge: the secret %s is empty; set it where Caddy runs", c.Secret)
		}
	}
	if p.Verify || len(p.Block.Lists) > 0 || h.Challenge != nil && opts.Secret == "" {
		opts.Storage = ctx.Storage()
	}
	if h.Store != nil {
		if opts.Store, err = s.openRedis(ctx, h.Store.Redis, engine.Memory()); err != nil {
			return fmt.Errorf("store: %w", err)
		}
	}
	server, _ := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	if p.Capacity > 0 {
		opts.Name = s.config.nameHandler(server)
	}
	if s.Site, err = engine.NewSite(opts); err != nil {
		return err
	}
	noteArrivals(server)
	h.warnOfIdleOptions()
	return nil
}

func (h *Handler) local() gate.Local {
	return gate.Local{File: withPlaceholders(h.File), Text: h.Rules}
}

// withPlaceholders fills in the placeholders that need no request, such as {env.NAME}.
// It leaves text as it is if nothing else would remain, so that an error can show it.
func withPlaceholders(text string) string {
	return cmp.Or(caddy.NewReplacer().ReplaceKnown(text, ""), text)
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

func (s *site) openRedis(ctx caddy.Context, written string, fallback *store.Memory) (*store.Redis, error) {
	url := caddy.NewReplacer().ReplaceKnown(written, "")
	if url == "" {
		return nil, fmt.Errorf("the Redis URL %s is empty; set it where Caddy runs", written)
	}
	redis, err := acquire[pooledRedis](s, redisKey{s.config, url}, func() (caddy.Destructor, error) {
		r, err := store.NewRedis(url, fallback, ctx.Logger())
		return pooledRedis{r}, err
	})
	return redis.Redis, err
}

func (h *Handler) warnOfIdleOptions() {
	p, log := h.site.policy, h.site.config.log
	for _, c := range h.Clients {
		if (len(c.DNS)+len(c.Ranges) > 0 || c.Signs != nil) && !p.Verify {
			log.Warn(`"dns", "ranges" and "signs" do nothing without "verify"`, zap.String("client", c.Name))
		}
	}
	for _, word := range h.Block {
		if missed := p.Block.Missed(p.Catalog, word); len(missed) > 0 {
			log.Warn(`a word in "block" names one client, and not all of that vendor's; add the others if you mean them`,
				zap.String("word", word), zap.Strings("others", missed))
		}
	}
	if p.Capacity > 0 && p.Challenge == nil && !p.Observe {
		log.Warn(`without "challenge", "capacity" does not hold scrapers that pose as browsers`)
	}
	if h.Store != nil && !p.Verify && p.Grace == 0 && p.MaxDelay == 0 {
		log.Warn(`"store" does nothing without "verify", "crawl_delay" or "grace"`)
	}
}

// Cleanup releases what Provision acquired, even if it then failed.
func (h *Handler) Cleanup() error {
	s := h.site
	if s == nil {
		return nil
	}
	if s.Site != nil {
		s.Close()
	}
	var errs []error
	for _, release := range slices.Backward(s.pooled) {
		errs = append(errs, release())
	}
	s.pooled = nil
	return errors.Join(errs...)
}

// Interface guards
var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddy.CleanerUpper          = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
