package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	workers   = 4
	pageTime  = 200 * time.Millisecond
	swarmRate = 6 * workers * int(time.Second/pageTime) // requests a second

	warmUp   = 3500 * time.Millisecond // the swarm runs alone for so long
	watched  = 5 * time.Second
	floodURL = "/history/"
	pageBody = "<p>the page"
)

// slowOrigin has a few workers, and finishes each page even when its client has gone, as PHP does.
func slowOrigin(ctx context.Context) *httptest.Server {
	busy := make(chan struct{}, workers)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			_, _ = io.WriteString(w, "User-agent: *\nDisallow: "+floodURL+"\n")
			return
		}
		select {
		case busy <- struct{}{}:
			time.Sleep(pageTime)
			<-busy
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, pageBody)
		case <-ctx.Done():
		}
	}))
}

// A visitor is one of those who come during the flood. Each call of visit gets one page.
type visitor struct {
	name  string
	visit func(ctx context.Context, site *floodedSite) error
}

var visitors = []visitor{
	{"Newcomer", func(ctx context.Context, s *floodedSite) error { return s.browse(ctx, newJar(), "/article") }},
	{"Pass holder", func(ctx context.Context, s *floodedSite) error { return s.browse(ctx, s.regular, floodURL+"1") }},
	{"Monitor", func(ctx context.Context, s *floodedSite) error { return s.fetch(ctx, uptimeRobot, "/") }},
	{"Googlebot", func(ctx context.Context, s *floodedSite) error { return s.fetch(ctx, googlebot, "/article") }},
}

// A record is one visitor's times in one flood.
type record struct {
	quiet, slowest time.Duration
	failure        error
}

func (r record) String() string {
	if r.failure != nil {
		return "no page"
	}
	return fmt.Sprintf("%.1fx", r.slowest.Seconds()/r.quiet.Seconds())
}

func benchFlood(s *suite) error {
	sv, err := s.startServers()
	if err != nil {
		return err
	}
	sv.global = "servers {\ntrusted_proxies static 127.0.0.1\n}"
	defer func() { sv.global = "" }()
	// The two sides of a disguise run together, each with an origin of its own. A quick run has no side without capacity.
	sides, together := []string{"capacity 4", ""}, 1
	if s.quick {
		sides, together = sides[:1], len(disguises)
	}
	var table strings.Builder
	table.WriteString("| The swarm's disguise | Newcomer | Pass holder | Monitor | Googlebot |\n|---|---|---|---|---|\n")
	var quiet series
	for batch := range slices.Chunk(disguises, together) {
		records, errs := make([][]record, len(batch)*len(sides)), make([]error, len(batch)*len(sides))
		var runs sync.WaitGroup
		for i := range records {
			site, err := sv.newFloodedSite(s.ctx, sides[i%len(sides)])
			if err != nil {
				return err
			}
			runs.Go(func() { records[i], errs[i] = site.flood(batch[i/len(sides)]) })
		}
		runs.Wait()
		if sv.stopCaddies(); errors.Join(errs...) != nil {
			return errors.Join(errs...)
		}
		for i, d := range batch {
			table.WriteString("| " + d.name)
			for v, with := range records[i*len(sides)] {
				if with.failure != nil {
					return fmt.Errorf("%s: with capacity, %s got no page: %w", d.name, visitors[v].name, with.failure)
				}
				quiet = append(quiet, with.quiet.Seconds())
				if fmt.Fprint(&table, " | ", with); len(sides) > 1 {
					fmt.Fprintf(&table, " (%s)", records[i*len(sides)+1][v])
				}
			}
			table.WriteString(" |\n")
		}
	}
	s.report.notes = append(s.report.notes, fmt.Sprintf("%s\nEach figure is the slowest visit over that visitor's quiet time, about %s. In brackets is the same without `capacity`.",
		&table, each(quiet, 1)))
	return nil
}

// flood measures each visitor on the quiet site, and then beside a swarm.
func (s *floodedSite) flood(d disguise) ([]record, error) {
	defer s.close()
	records := make([]record, len(visitors))
	for i, v := range visitors {
		var err error
		if records[i].quiet, err = s.time(v); err != nil {
			return nil, fmt.Errorf("on the quiet site, %s: %w", v.name, err)
		}
	}
	go s.swarm(d)
	time.Sleep(warmUp)
	var all sync.WaitGroup
	for i, v := range visitors {
		all.Go(func() {
			r := &records[i]
			for end := time.Now().Add(watched); r.failure == nil && time.Now().Before(end); time.Sleep(pageTime * time.Duration(3+i) / 2) {
				var took time.Duration
				took, r.failure = s.time(v)
				r.slowest = max(r.slowest, took)
			}
		})
	}
	all.Wait()
	return records, nil
}

// time returns how long one visit takes. The visitor gives up as a person would.
func (s *floodedSite) time(v visitor) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(s.ctx, 10*time.Second)
	defer cancel()
	start := time.Now()
	err := v.visit(ctx, s)
	return time.Since(start), err
}
