// Package replay judges the requests in access logs by a robots.txt, with the
// handler's own policy, and sums up what enforcing it would have done.
// Its memory is bounded whatever the logs hold.
package replay

import (
	"cmp"
	"io"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// ErrEmpty is wrapped by Read's error for a sound log with no requests, such
// as one that was just rotated. A caller with other logs may carry on.
var ErrEmpty = accesslog.ErrEmpty

// Options are the settings of a Replay.
type Options struct {
	Host      string // judge only this host's lines, where the log names hosts
	RulesName string // what the reports call the robots.txt
}

// A Replay accumulates the outcome of one or more logs.
// It is not safe for concurrent use.
type Replay struct {
	policy    *policy.Policy
	rules     *matcher.Rules
	rulesName string

	senders  identifier
	hosts    hostFilter
	clients  clientTable
	lines    lineTable
	timeline timeline

	logs      []logRead
	total     Counts
	robots    int64
	withAgent int64 // requests that have a User-Agent
	unsized   int64 // refused requests whose size was not logged
}

type logRead struct {
	name string
	accesslog.Stats
}

// New returns a Replay of the published rules: see [policy.Blocklist.Publish].
func New(p *policy.Policy, rules *matcher.Rules, opts Options) *Replay {
	return &Replay{
		policy:    p,
		rules:     rules,
		rulesName: cmp.Or(opts.RulesName, "robots.txt"),
		senders:   newIdentifier(p),
		hosts:     newHostFilter(opts.Host),
		clients:   newClientTable(),
		lines:     newLineTable(),
		timeline:  newTimeline(),
	}
}

// Read judges every request in one log, plain or gzipped, of any format that
// package accesslog knows. Its errors are plain sentences that name the log.
func (r *Replay) Read(name string, log io.Reader) error {
	name = printable(name)
	stats, err := accesslog.Read(name, log, r.judge)
	r.logs = append(r.logs, logRead{name, stats})
	return err
}

func (r *Replay) judge(req *accesslog.Request) {
	if !r.hosts.admit(req.Host) {
		return
	}
	if req.UserAgent != "" {
		r.withAgent++
	}
	d := policy.Decision{Client: r.senders.identify(req.UserAgent, req.Method)}
	if r.policy.CanBind(d.Client) {
		d = r.policy.Decide(policy.Request{Client: d.Client, URI: req.URI, Addr: req.Addr()}, r.rules)
	}
	kind := d.Client.Kind()

	one := count(&d, req)
	r.total.add(one)
	if kind != crawler.Person {
		client := r.clients.record(&d, req, one)
		if one.Violations > 0 {
			r.lines.record(&d, client, one)
		}
	}

	robot := kind == crawler.Crawler || kind == crawler.Fetcher
	if robot {
		r.robots++
	}
	switch period := r.timeline.at(req.Time); {
	case one.Refused > 0:
		period.Refused++
		if req.Size == accesslog.NoSize {
			r.unsized++
		}
	case robot:
		period.Allowed++
	default:
		period.People++
	}
}

// count returns the Counts of a single request.
func count(d *policy.Decision, req *accesslog.Request) Counts {
	one := Counts{Requests: 1, Bytes: max(req.Size, 0)}
	if d.Action() == policy.Refuse {
		one.Violations, one.Refused, one.BytesSaved = 1, 1, one.Bytes
	} else if d.Cause == policy.Exempt {
		one.Violations = 1
	}
	return one
}

func (c *Counts) add(other Counts) {
	c.Requests += other.Requests
	c.Violations += other.Violations
	c.Refused += other.Refused
	c.Bytes += other.Bytes
	c.BytesSaved += other.BytesSaved
}

// Summary returns the outcome of the logs read so far.
func (r *Replay) Summary() Summary {
	s := Summary{
		Rules:      printable(r.rulesName),
		Host:       printable(r.hosts.only),
		Logs:       []Log{},
		From:       r.timeline.first.UTC(),
		To:         r.timeline.last.UTC(),
		Counts:     r.total,
		Robots:     r.robots,
		OtherHosts: r.hosts.leftOut,
		Lines:      r.lines.summary(),
		Timeline:   r.timeline.summary(),
		Caveats:    caveats(),
	}
	s.Clients, s.Doubtful = r.clients.summary()
	for _, l := range r.logs {
		s.Unreadable += l.Unreadable
		s.Logs = append(s.Logs, Log{
			Name: l.name, Lines: l.Lines, Requests: l.Requests, Pathless: l.Pathless,
			Unreadable: l.Unreadable, FirstUnreadable: l.FirstUnreadable, Damaged: l.Damaged,
		})
	}
	s.Warnings = r.warnings(&s)
	return s
}
