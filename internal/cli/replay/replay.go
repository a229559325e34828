// Package replay judges the requests in access logs by a robots.txt, with the
// handler's own engine, and sums up what they cost and what enforcing the file
// would have done. Its memory is bounded whatever the logs hold.
package replay

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/gate"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// ErrEmpty is wrapped by Read's error for a sound log with no requests, such
// as one that was just rotated. A caller with other logs may carry on.
var ErrEmpty = accesslog.ErrEmpty

// Options are the settings of a Replay.
type Options struct {
	Host      string    // judge only this host's lines, where the log names hosts
	Since     time.Time // leave out the requests before this
	RulesName string    // what the reports call the robots.txt
}

// A Replay accumulates the outcome of one or more logs.
// It is not safe for concurrent use.
type Replay struct {
	policy    *policy.Policy
	site      *gate.Snapshot
	rules     *matcher.Rules
	rulesName string
	since     time.Time

	identities map[uint64]*identity

	hosts      hostFilter
	clients    clientTable
	lines      lineTable
	unbound    unboundTable
	addresses  addressTable
	urls       urlTable
	timeline   timeline
	families   familyTable
	sample     sample
	challenges challengeTable

	logs       []*logRead
	categories []Counts // by crawler.Category

	// These count requests.
	earlier   int64 // left out by since
	undated   int64 // judged, although since cannot be applied to them
	withAgent int64 // that have a User-Agent
	timed     int64 // that have a server time
	proxied   int64 // from a private address
	unsized   int64 // refused, and with no logged size
}

type logRead struct {
	name string
	accesslog.Stats
}

// New returns a Replay that asks a site which [gate.Fixed] made.
func New(site *gate.Snapshot, opts Options) *Replay {
	return &Replay{
		policy:     site.Policy(),
		site:       site,
		rules:      site.Rules(),
		rulesName:  cmp.Or(opts.RulesName, "robots.txt"),
		since:      opts.Since,
		identities: map[uint64]*identity{},
		hosts:      newHostFilter(opts.Host),
		clients:    newClientTable(),
		lines:      newLineTable(),
		unbound:    newUnboundTable(),
		addresses:  newAddressTable(),
		urls:       urlTable{newTopTable[uint64, *knownURL](topSize)},
		families:   familyTable{newTopTable[uint64, familyDetail](maxFamilies)},
		sample:     newSample(),
		challenges: challengeTable{leaks: map[leakKey]*Leak{}},
		timeline:   newTimeline(),
		categories: make([]Counts, len(crawler.Categories())),
	}
}

// Read judges every request in one log of any format that package accesslog
// knows. Its errors are plain sentences that name the log. The log's own Read
// method may call Summary, which then covers the lines so far.
func (r *Replay) Read(name string, log io.Reader) error {
	read := &logRead{name: printable.Text(name)}
	r.logs = append(r.logs, read)
	return accesslog.Read(read.name, log, &read.Stats, func(req *accesslog.Request) {
		if r.admit(req) {
			r.judge(req)
		}
	})
}

// admit applies the options that choose among a log's requests.
func (r *Replay) admit(req *accesslog.Request) bool {
	undated := req.Time.IsZero()
	if !undated && req.Time.Before(r.since) {
		r.earlier++
		return false
	}
	if !r.hosts.admit(req) {
		return false
	}
	if undated && !r.since.IsZero() {
		r.undated++
	}
	return true
}

func (r *Replay) judge(req *accesslog.Request) {
	who, client := r.identify(req.UserAgent, req.Method)
	facts := gate.Facts{Method: req.Method, URI: req.URI, UserAgent: req.UserAgent, Addr: req.Addr, Client: client}
	decision := r.site.Judge(context.Background(), facts)
	d := &decision.Decision
	one := count(d, req)

	r.categories[client.Category].add(one)
	url, isFresh := r.recordURL(facts, one.Cost)
	r.addresses.record(req.Addr, sighting{who, url}, one.Cost)
	r.families.record(req.Addr, url, one.Cost)
	r.challenges.record(who, req, one.Cost, req.Handled.Disallowed && r.hasLeave(d, req))
	r.sample.record(req, hit{Cost: one.Cost, knownURL: url, client: who, isFresh: isFresh})
	r.noteGaps(req, one)

	bound := r.binds(d)
	if url.disallower != nil && !bound && reachedOrigin(req) {
		r.unbound.record(req.Addr, sighting{who, url}, one.Cost)
	}
	kind := client.Kind()
	if kind != crawler.Person {
		r.recordClient(d, req, one, bound)
	}
	switch period := r.timeline.at(req.Time); {
	case one.Refused > 0:
		period.Refused++
	case isRobot(kind):
		period.Allowed++
	default:
		period.People++
	}
}

// recordURL also reports whether the URL is new, or at least neither recent nor popular.
func (r *Replay) recordURL(facts gate.Facts, cost Cost) (*knownURL, bool) {
	hash := xxhash.Sum64String(facts.URI)
	url, isNew := r.urls.add(hash, cost)
	if isNew {
		family := familyOf(facts.URI)
		*url = &knownURL{hash: hash, uri: snippet(facts.URI), family: family, familyHash: xxhash.Sum64String(family)}
		if star, ok := r.site.StarVerdict(facts); ok && !star.Allowed {
			(*url).disallower = new(star.Rule)
		}
	}
	return *url, isNew
}

// hasLeave reports whether the owner lets a client have a URL that the * group disallows,
// by a group of its own or by exempt. Caddy's log does not say so.
func (r *Replay) hasLeave(d *policy.Decision, req *accesslog.Request) bool {
	return d.HasOwnLeave() || r.policy.Standing(policy.Request{Client: d.Client, URI: req.URI, Addr: req.Addr}, r.rules).Exempt
}

func isRobot(k crawler.Kind) bool { return k == crawler.Crawler || k == crawler.Fetcher }

// binds reports whether some group of robots.txt binds the client.
func (r *Replay) binds(d *policy.Decision) bool {
	if d.Cause == policy.Open { // the engine had no need to look for the group
		return r.rules.For(r.policy.Agent(d.Client)).Name() != ""
	}
	return d.Group.Name() != ""
}

func (r *Replay) recordClient(d *policy.Decision, req *accesslog.Request, one Counts, bound bool) {
	client := r.clients.find(d, one.Refused > 0)
	client.add(one)
	client.Judged = client.Judged || bound
	if r.policy.IsRobotsTxt(req.URI) {
		client.RobotsTxtReads++
	}
	if one.Violations > 0 {
		r.lines.record(d, client, one)
	}
	if one.Refused > 0 {
		if client.doubt == nil {
			client.doubt = newDoubt(d, req.UserAgent)
		}
		client.doubt.record(d, req.URI, r.rules)
	}
}

// noteGaps counts what the warnings about a log's missing fields rest on.
func (r *Replay) noteGaps(req *accesslog.Request, one Counts) {
	if req.UserAgent != "" {
		r.withAgent++
	}
	if req.Duration != accesslog.NoDuration {
		r.timed++
	}
	if req.Addr.IsPrivate() || req.Addr.IsLoopback() {
		r.proxied++
	}
	if one.Refused > 0 && req.Size == accesslog.NoSize {
		r.unsized++
	}
}

// count returns the Counts of a single request.
func count(d *policy.Decision, req *accesslog.Request) Counts {
	one := Counts{Cost: Cost{Requests: 1, Bytes: max(req.Size, 0), ServerTime: ServerTime(max(req.Duration, 0).Microseconds())}}
	if d.Action() == policy.Refuse {
		one.Violations, one.Refused, one.BytesSaved = 1, 1, one.Bytes
	} else if d.Cause == policy.Exempt {
		one.Violations = 1
	}
	return one
}

// Summary returns the outcome of the logs read so far.
func (r *Replay) Summary() Summary {
	s := Summary{
		Rules:      printable.Text(r.rulesName),
		Host:       printable.Text(r.hosts.only),
		Since:      r.since.UTC(),
		Logs:       []Log{},
		From:       r.timeline.first.UTC(),
		To:         r.timeline.last.UTC(),
		Timed:      r.timed,
		OtherHosts: r.hosts.leftOut,
		Earlier:    r.earlier,
		Unbound:    r.unbound.summary(r.challenges.isOn()),
		Challenges: r.challenges.summary(),
		Families:   r.families.summary(),
		Lines:      r.lines.summary(),
		Addresses:  r.addresses.summary(),
		URLs:       r.urls.summary(),
		Timeline:   r.timeline.summary(),
		Skipped:    r.skipped(),
	}
	r.sumCategories(&s)
	s.Swarms, s.Suggestion = r.sample.findSwarms(s.Cost)
	s.Clients, s.Doubtful = r.clients.summary()
	for _, l := range r.logs {
		s.Unreadable += l.Unreadable
		s.Logs = append(s.Logs, Log{
			Name: l.name, Lines: l.Lines, Requests: l.Requests, Pathless: l.Pathless,
			Unreadable: l.Unreadable, FirstUnreadable: l.FirstUnreadable(), Damaged: l.Damaged,
		})
	}
	s.Warnings, s.Caveats = r.warnings(&s), r.caveats(&s)
	return s
}

// sumCategories fills in the categories, and the totals that are sums of them.
func (r *Replay) sumCategories(s *Summary) {
	s.Categories = []Category{}
	for _, c := range crawler.Categories() {
		counts := r.categories[c]
		if counts.Requests == 0 {
			continue
		}
		s.Categories = append(s.Categories, Category{Name: c.String(), Counts: counts})
		s.add(counts)
		if isRobot(c.Kind()) {
			s.Robots += counts.Requests
		}
		if policy.AI.Has(crawler.Client{Category: c}) {
			s.AI.add(counts)
		}
	}
	slices.SortStableFunc(s.Categories, func(a, b Category) int { return cmp.Compare(b.Requests, a.Requests) })
}
