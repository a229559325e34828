package caddymodule

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/maypok86/otter/v2"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/source"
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
		return nil, first, fmt.Errorf("file: %s", first.Problem)
	}
	return &l, first, nil
}

func (s *site) loadLocalRules() error {
	local, first, err := s.config.localRules()
	if local != nil {
		s.local = local
		local.hosts = otter.Must(&otter.Options[source.Key, struct{}]{MaximumSize: maxListedHosts})
		local.Source = source.New(first, s.reviewer(""))
	}
	return err
}

// hostKey says whose robots.txt binds a request.
func hostKey(r *http.Request) source.Key {
	key := source.Key{Host: strings.ToLower(r.Host), HTTPS: r.TLS != nil}
	if len(key.Host) > source.MaxHost {
		key.Host = "" // no site has such a name, so it gets the catch-all's rules, or none
	}
	if listen := serverOf(r).Listen; len(listen) > 0 {
		key.Server = listen[0] // unlike the server's name, it is the same after a reload
	}
	if proto := r.Header["X-Forwarded-Proto"]; len(proto) > 0 && isFromTrustedProxy(r) {
		key.HTTPS = strings.HasPrefix(strings.ToLower(proto[len(proto)-1]), "https")
	}
	return key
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
	return held, s.files.Published(held, s.policy)
}

// patience returns how long a client waits for a copy that is due. An unknown
// client is most likely a person's app, so it waits only if a file may bind it.
func (s *site) patience(client crawler.Client, held *source.Copy) time.Duration {
	if client.Kind() == crawler.Unknown && s.local == nil && !held.Checked.IsZero() {
		agent := s.policy.Agent(client)
		if agent.IgnoresStar && s.files.Published(held, s.policy).Rules.For(agent).Name() == "" {
			return 0
		}
	}
	return source.MaxWait
}

func (s *site) fetcher(r *http.Request, key source.Key) source.Fetcher {
	if s.local != nil {
		return source.Fetcher{Fetch: func(context.Context) source.Answer { return s.local.read() }, Review: s.reviewer("")}
	}
	return source.Fetcher{Fetch: fetchFrom(originOf(r, key)), Review: s.reviewer(key.Host)}
}

// expire makes the host's copy due, if there is one.
func (s *site) expire(r *http.Request) {
	if s.local != nil {
		s.local.Expire()
	}
	if src, ok := s.hosts.Lookup(hostKey(r)); ok {
		src.Expire()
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
