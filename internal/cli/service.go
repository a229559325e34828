package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

// A Service is what a running server says of its own configuration.
type Service struct {
	Logs []string // the files that it writes access logs to
	Site func(host string) (Site, error)
}

// logsSince returns the service's logs, with the rotated ones that may hold requests since a time.
func (s Service) logsSince(since time.Time) (logs []string) {
	for _, current := range s.Logs {
		// Caddy renames access.log to access-TIME.log, and then compresses it.
		ext := filepath.Ext(current)
		rotated, _ := filepath.Glob(strings.TrimSuffix(current, ext) + "-[0-9][0-9][0-9][0-9]-*" + ext + "*") // a name that is no pattern matches nothing
		for _, log := range append(rotated, current) {
			info, err := os.Stat(log)
			isBeingPacked := slices.Contains(rotated, strings.TrimSuffix(log, filepath.Ext(log)))
			if log == current || err == nil && !info.ModTime().Before(since) && !isBeingPacked {
				logs = append(logs, log)
			}
		}
	}
	return logs
}

// serviceRules gets each host's robots.txt from a running server, as a crawler does.
type serviceRules struct {
	service *Service
	cmd     *cobra.Command
	host    string // for the requests whose log names none
	notes   []string
	waited  time.Duration
}

// of returns nil if it cannot get a host's rules, since the rest of a report needs none.
func (s *serviceRules) of(scheme, host string) *site.Fixed {
	host = cmp.Or(host, s.host, "localhost")
	site, err := s.service.Site(host)
	// An origin that hangs must not cost its time again for every host.
	if err != nil || s.waited >= fetchTimeout {
		return nil
	}
	began := time.Now()
	file, err := s.read(site, scheme+"://"+host+"/robots.txt")
	s.waited += time.Since(began)
	if err != nil {
		s.notes = append(s.notes, fmt.Sprintf("For %s: %v.", host, err))
		return nil
	}
	file.noteBadLines()
	s.notes = append(s.notes, file.notes...)
	return file.site
}

func (s *serviceRules) read(site Site, url string) (robotsFile, error) {
	if site.hasRules() {
		return readRules(s.cmd, site, "")
	}
	in, err := fetch(s.cmd, throughServer(site.Listen), url)
	if err != nil {
		return robotsFile{}, err
	}
	return rulesFrom(s.cmd, site, in)
}

// throughServer sends a request for any URL to this address, as a front server does.
type throughServer string

func (address throughServer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", replay.FetchHeader)
	r.Header.Set("X-Forwarded-Proto", r.URL.Scheme)
	r.Host = r.URL.Host
	r.URL.Scheme, r.URL.Host = "http", string(address)
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}
