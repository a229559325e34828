package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/floodtest"
)

var visitors = []string{"Reader", "Editor", "Pass holder", "Monitor", "Googlebot", "Script", "Newcomer", "Others"}

// benchFlood runs the cases side by side in one Caddy, each with a site and an origin of its own.
func benchFlood(s *suite) error {
	cases := floodtest.Cases()
	if s.quick { // it cannot wait for a pass to grow old, so it leaves out the swarms that have passes too
		cases = slices.DeleteFunc(floodtest.Disguises(), floodtest.Case.SwarmPresses)
	}
	origins, sites := make([]*floodtest.Origin, len(cases)), make([]string, len(cases))
	for i := range cases {
		origins[i] = floodtest.NewOrigin()
		server := httptest.NewServer(origins[i])
		defer server.Close()
		sites[i] = "robots {\nchallenge\ncapacity 4\n}\n" + proxyTo(server.Listener.Addr().String())
	}
	at, err := s.serve(s.ctx, sites...)
	if err != nil {
		return err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 100}
	rows, errs := make([]string, len(cases)), make([]error, len(cases))
	var runs sync.WaitGroup
	for i, c := range cases {
		c.Notice += time.Duration(i) * 4 * time.Second // all the swarms at once would keep a small machine busy
		if s.quick {
			c.Notice, c.Length = 0, time.Second
		}
		runs.Go(func() {
			result, err := floodtest.Run(s.ctx, c, at[i].url, transport, origins[i])
			rows[i], errs[i] = floodRow(c, result), err
			if s.quick && strings.Contains(rows[i], noPage) {
				errs[i] = fmt.Errorf("%s: a visitor got no page", c.Name)
			}
			for _, line := range result.Shortfalls() {
				fmt.Fprintf(os.Stderr, "%s: %s\n", c.Name, line)
			}
		})
	}
	runs.Wait()
	head := "| The case | " + strings.Join(visitors, " | ") + " | Reached |\n" + strings.Repeat("|---", len(visitors)+2) + "|\n"
	s.notes = append(s.notes, head+strings.Join(rows, "\n"))
	return errors.Join(append(errs, s.ctx.Err())...)
}

const noPage = "no page"

// floodRow gives each visitor's slowest page, over the time of a page on an idle site.
func floodRow(c floodtest.Case, result floodtest.Result) string {
	cells := make([]string, len(visitors))
	for _, t := range result {
		switch i := slices.Index(visitors, t.Name); {
		case t.Lost > 0:
			cells[i] = noPage
		case t.Asked > 0:
			cells[i] = "asked"
		default:
			cells[i] = fmt.Sprintf("%.1fx", 1+t.Held.Seconds()/floodtest.PageTime.Seconds())
		}
	}
	return fmt.Sprintf("| %s | %s | %t |", c.Name, strings.Join(cells, " | "), result.Shortfalls() == nil)
}
