package caddymodule

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/maypok86/otter/v2"
	"go.uber.org/zap"
	"golang.org/x/net/http/httpguts"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/gate/source"
)

// localRules are those of "file" or "rules", which serve every host.
type localRules struct {
	*source.Source
	name string // the file's path, or "rules"
	read func() source.Answer

	hosts *otter.Cache[source.Key, struct{}] // those that used them, for the status route
}

const maxListedHosts = 100

// localRules returns nil if the rules are the origin's, and else reads them.
func (h *Handler) localRules() (*localRules, source.Answer, error) {
	var l localRules
	switch {
	case h.File != "":
		l.name = caddy.NewReplacer().ReplaceKnown(h.File, "")
		l.read = func() source.Answer { return source.ReadFile(l.name) }
	case h.Rules != "":
		l.name = "rules"
		l.read = func() source.Answer {
			return source.Answer{Result: source.Found, Body: []byte(strings.TrimSuffix(h.Rules, "\n") + "\n")}
		}
	default:
		return nil, source.Answer{}, nil
	}
	first := l.read()
	if first.Result == source.Failed {
		problem := first.Problem
		if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(l.name) {
			problem += " (a relative path starts at the working directory, " + dir + ")"
		}
		return nil, first, fmt.Errorf("file: %s", problem)
	}
	return &l, first, nil
}

func (s *site) loadLocalRules() error {
	local, first, err := s.config.localRules()
	if local != nil {
		s.local = local
		local.hosts = otter.Must(&otter.Options[source.Key, struct{}]{MaximumSize: maxListedHosts})
		local.Source = source.New(first, s.localFetcher())
	}
	return err
}

// hostKey says whose robots.txt binds a request.
func hostKey(r *http.Request) source.Key {
	key := source.Key{Host: foldHost(r.Host), HTTPS: r.TLS != nil}
	if listen := serverOf(r).Listen; len(listen) > 0 {
		key.Server = listen[0] // unlike the server's name, it is the same after a reload
	}
	if !isFromTrustedProxy(r) {
		return key
	}
	// Of several, reverse_proxy passes on the last.
	if proto := r.Header["X-Forwarded-Proto"]; len(proto) > 0 {
		key.HTTPS = strings.HasPrefix(strings.ToLower(proto[len(proto)-1]), "https")
	}
	if hosts := r.Header["X-Forwarded-Host"]; len(hosts) > 0 {
		if host := foldHost(hosts[len(hosts)-1]); host != key.Host && httpguts.ValidHostHeader(host) {
			key.Forwarded = host
		}
	}
	return key
}

// foldHost returns a host in lower case, or "" for one that no site can have.
func foldHost(host string) string {
	if len(host) > source.MaxHost {
		return ""
	}
	return strings.ToLower(host)
}

func (s *site) sourceFor(key source.Key) *source.Source {
	if s.local == nil {
		return s.hosts.Source(key)
	}
	if _, listed := s.local.hosts.GetIfPresent(key); !listed {
		s.local.hosts.Set(key.Clone(), struct{}{})
	}
	return s.local.Source
}

// rulesFor returns the host's copy and the file that binds the client.
func (s *site) rulesFor(r *http.Request, key source.Key, client crawler.Client) (*source.Copy, *source.File) {
	src := s.sourceFor(key)
	held, due := src.Current(s.fresh)
	if due {
		held = src.Refresh(r.Context(), held, s.fetcher(r, key), s.patience(client, held))
	}
	return held, s.files.Published(held, s.policy.Block)
}

// patience returns how long a client waits for a copy that is due. An unknown
// client is most likely a person's app, so it waits only if a file may bind it.
func (s *site) patience(client crawler.Client, held *source.Copy) time.Duration {
	if client.Kind() == crawler.Unknown && s.local == nil && !held.Checked.IsZero() {
		agent := s.policy.Agent(client)
		if agent.IgnoresStar && s.files.Published(held, s.policy.Block).Rules.For(agent).Name() == "" {
			return 0
		}
	}
	return source.MaxWait
}

func (s *site) fetcher(r *http.Request, key source.Key) source.Fetcher {
	if s.local != nil {
		return s.localFetcher()
	}
	return source.Fetcher{Loaded: s.fresh.Loaded, Fetch: fetchFrom(originOf(r, key)), Review: s.reviewer(key.Site())}
}

func (s *site) localFetcher() source.Fetcher {
	read := func(context.Context) source.Answer { return s.local.read() }
	return source.Fetcher{Loaded: s.fresh.Loaded, Fetch: read, Review: s.reviewer("")}
}

// expire makes the host's copy due, if there is one.
func (s *site) expire(r *http.Request) {
	key := hostKey(r)
	src, held := s.hosts.Lookup(key)
	if held {
		src.Expire()
	}
	switch {
	case s.local != nil:
		s.local.Expire()
	case held && !s.publishes():
		// Beside the client's own fetch, or a slow origin's file would reach it well before us.
		if stale, due := src.Current(s.fresh); due {
			src.Refresh(r.Context(), stale, s.fetcher(r, key), 0)
		}
	}
}

// sourceName returns where the rules come from, for logs and the status route.
func (s *site) sourceName() string {
	if s.local != nil {
		return s.local.name
	}
	return originSource
}

const originSource = "origin"

func (s *site) logFor(host string) *zap.Logger {
	if host == "" {
		return s.log.WithLazy(zap.String("source", s.sourceName()))
	}
	return s.log.WithLazy(zap.String("host", host), zap.String("source", s.sourceName()))
}
