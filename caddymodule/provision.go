package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/site"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

func init() { caddy.RegisterModule(Handler{}) }

// A loadedHandler is a provisioned Handler.
type loadedHandler struct {
	site   *site.Site
	policy *policy.Policy
	config *loadedConfig
	pooled []poolKey // of what was taken from the pool
}

// CaddyModule returns the Caddy module information.
func (Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.robots", New: func() caddy.Module { return new(Handler) }}
}

// Provision checks the options and sets the handler up. It uses no network.
func (h *Handler) Provision(ctx caddy.Context) error {
	// This comes first, since the admin endpoint serves this registry even if the load fails.
	if err := ctx.GetMetricsRegistry().Register(metrics); err != nil && !errors.As(err, new(prometheus.AlreadyRegisteredError)) {
		return err
	}
	p, err := h.compile()
	if err != nil {
		return err
	}
	s := &loadedHandler{policy: p, config: configOf(ctx)}
	h.loaded = s
	s.config.startLogging(ctx)
	engine, err := acquire[pooledEngine](s, poolKey{}, newEngine)
	if err != nil {
		return err
	}
	opts, err := h.siteOptions(ctx)
	if err != nil {
		return err
	}
	if h.Store != nil {
		if opts.Store, err = s.openRedis(ctx, h.Store.Redis, engine.Memory); err != nil {
			return fmt.Errorf("store: %w", err)
		}
	}
	server, _ := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	if p.Capacity > 0 {
		if opts.Name, err = s.config.nameOrigin(h, server); err != nil {
			return fmt.Errorf("capacity: %w", err)
		}
	}
	if s.site, err = engine.NewSite(opts); err != nil {
		return err
	}
	if server != nil {
		noteArrivals(server)
	}
	if server != nil && p.Capacity > 0 {
		server.RegisterOnShutdown(func() {
			if caddy.Exiting() { // a reload shuts the old server down too
				engine.Origins.Stop()
			}
		})
	}
	h.warnOfIdleOptions()
	return nil
}

// siteOptions reads the files and placeholders that the options name.
func (h *Handler) siteOptions(ctx caddy.Context) (opts site.Options, err error) {
	p, config := h.loaded.policy, h.loaded.config
	opts = site.Options{
		Policy: p, Loaded: config.at, Local: h.local(), Refresh: time.Duration(h.Refresh), CacheSize: h.CacheSize,
		UseErrorHandler: h.UseErrorHandler, Mistakes: config.mistakes, Log: config.log,
	}
	if h.Verify != nil {
		opts.Resolver, opts.Direct = h.Verify.Resolver, h.Verify.Direct
	}
	if c := h.Challenge; c != nil {
		opts.Page = challenge.Page{Message: c.Message, Button: c.Button}
		if c.Page != "" {
			if opts.Page.HTML, err = challenge.ReadPage(withPlaceholders(c.Page)); err != nil {
				return opts, fmt.Errorf("challenge: page: %w", err)
			}
		}
		opts.Secret = caddy.NewReplacer().ReplaceKnown(c.Secret, "")
		if opts.Secret == "" && c.Secret != "" {
			return opts, fmt.Errorf("challenge: the secret %s is empty; set it where Caddy runs", c.Secret)
		}
	}
	if p.Verify || len(p.Block.Lists) > 0 || p.Guards() && opts.Secret == "" {
		opts.Storage = ctx.Storage()
	}
	return opts, nil
}

func (h *Handler) local() rules.Local {
	return rules.Local{File: withPlaceholders(h.File), Text: h.Rules}
}

// withPlaceholders fills in the placeholders that need no request, such as {env.NAME}.
// It leaves text as it is if nothing else would remain, so that an error can show it.
func withPlaceholders(text string) string {
	return cmp.Or(caddy.NewReplacer().ReplaceKnown(text, ""), text)
}

// acquire takes a value from the pool, and has Cleanup release it.
func acquire[Value caddy.Destructor](s *loadedHandler, key poolKey, construct caddy.Constructor) (Value, error) {
	value, _, err := pool.LoadOrNew(key, construct)
	if err != nil {
		return *new(Value), err
	}
	s.pooled = append(s.pooled, key)
	return value.(Value), nil
}

func (s *loadedHandler) openRedis(ctx caddy.Context, written string, fallback *store.Memory) (*store.Redis, error) {
	url := caddy.NewReplacer().ReplaceKnown(written, "")
	if url == "" {
		return nil, fmt.Errorf("the Redis URL %s is empty; set it where Caddy runs", written)
	}
	redis, err := acquire[pooledRedis](s, poolKey{s.config, url}, func() (caddy.Destructor, error) {
		r, err := store.NewRedis(url, fallback, ctx.Logger())
		return pooledRedis{r}, err
	})
	return redis.Redis, err
}

func (h *Handler) warnOfIdleOptions() {
	p, log := h.loaded.policy, h.loaded.config.log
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
	if names := p.Exempt.Strangers(); slices.ContainsFunc(names, isMatcherWord) {
		log.Warn(`"exempt" has taken these words for the names of clients, as a User-Agent header gives them; `+
			`it cannot go by a cookie, a header or a query, so for those give "robots" a matcher`, zap.Strings("words", names))
	}
	if h.Store != nil && !p.Verify && p.Grace == 0 && p.MaxDelay == 0 {
		log.Warn(`"store" does nothing without "verify", "crawl_delay" or "grace"`)
	}
}

// isMatcherWord reports whether a word names a part of a request, as Caddy's matchers do, and so is unlikely to be a client's name.
func isMatcherWord(word string) bool {
	word = strings.TrimSuffix(strings.ToLower(word), "s")
	return slices.Contains(strings.Fields(`cookie header header_regexp query path path_regexp method host ip remote_ip client_ip
		user session token secret referer authorization`), word)
}

// Cleanup releases what Provision acquired, even if it then failed.
func (h *Handler) Cleanup() error {
	s := h.loaded
	if s == nil {
		return nil
	}
	if s.site != nil {
		s.site.Close()
	}
	var errs []error
	for _, key := range slices.Backward(s.pooled) {
		_, err := pool.Delete(key)
		errs = append(errs, err)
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
