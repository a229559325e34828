package main

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	usualRules = 100
	smallPath  = "/small.html"
	largePath  = "/large.html"
)

var (
	usualSite               = newSite(usualRules)
	smallPage, _            = newPage(2_000) // a larger one would hide our share
	largePage, strippedPage = newPage(usualPage)
)

// A rival is a load, and the row that compares it with a baseline.
type rival struct {
	work   string
	target float64
	load   *load
}

func benchPerson(s *suite) error {
	via := func(to listener) *load {
		return &load{to: to, path: smallPath, header: chrome, status: http.StatusOK, body: smallPage}
	}
	return s.race("the same Caddy without it", via(plainProxy),
		rival{"A person through `robots` and `reverse_proxy` to nginx", 0.97, via(robotsProxy)},
		rival{"A person through a `header_regexp` of 166 names instead", 0, via(regexpProxy)})
}

func benchRefusal(s *suite) error {
	group := matcher.Parse(usualSite.robots).For(agent)
	path := usualSite.urls[slices.IndexFunc(usualSite.urls, func(url string) bool { return !group.Match(url).Allowed })]
	rule := group.Match(path).Rule
	explanation := fmt.Appendf(nil, "robots.txt line %d disallows this URL for GPTBot: %s\n", rule.Line, rule)
	via := func(to listener, body []byte) *load {
		return &load{to: to, path: path, header: gptbot, status: http.StatusForbidden, body: body}
	}
	return s.race("`respond 403`", via(bare403, nil),
		rival{"A refusal, 100 rules", 0.85, via(robotsProxy, explanation)},
		rival{"A refusal by that `header_regexp` instead", 0, via(regexpProxy, nil)})
}

func benchPage(s *suite) error {
	via := func(to listener, body []byte) *load {
		return &load{to: to, path: largePath, header: gptbot, status: http.StatusOK, body: body}
	}
	return s.race("the same page unfiltered", via(plainProxy, largePage),
		rival{"A crawler's 100 KB page, rewritten", 0.6, via(robotsProxy, strippedPage)})
}

// race adds a row for each rival, with its request rate over the baseline's.
func (s *suite) race(beside string, baseline *load, rivals ...rival) error {
	if err := s.startServers(); err != nil {
		return err
	}
	loads := []*load{baseline}
	for _, r := range rivals {
		loads = append(loads, r.load)
	}
	for _, l := range loads {
		if err := s.servers.check(s.ctx, l); err != nil {
			return err
		}
	}
	if err := s.interleave(len(loads), func(side int) error { return s.servers.measure(s.ctx, loads[side]) }); err != nil {
		return err
	}
	for _, r := range rivals {
		detail := fmt.Sprintf("%.0f vs %.0f requests/s; ", r.load.rate.median(), baseline.rate.median())
		if baseline.cpu.median() > 0 {
			detail += each(r.load.cpu, 1) + " vs " + each(baseline.cpu, 1) + " of CPU; "
		}
		detail += fmt.Sprintf("%.1f vs %.1f allocations", r.load.allocations, baseline.allocations)
		s.report.speeds = append(s.report.speeds, speedRow{
			work: r.work, beside: beside, target: r.target, ratio: r.load.rate.over(baseline.rate), detail: detail,
		})
	}
	return nil
}
