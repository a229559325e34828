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
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/site"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// FetchHeader is the User-Agent with which to ask a running server for its robots.txt. A replay leaves those requests out.
const FetchHeader = "caddy-robots-replay"

// Options are the settings of a Replay.
type Options struct {
	Host      string    // judge only this host's lines, where the log names hosts
	Since     time.Time // leave out the requests before this
	RulesName string    // what the reports call the robots.txt

	// SiteOf, if set, gives each host its own site, which may be nil. It is called once for a host,
	// with a scheme that it was asked by. The host is empty where a log names none.
	SiteOf func(scheme, host string) *site.Fixed
}

// A Replay accumulates the outcome of one or more logs.
// It is not safe for concurrent use.
type Replay struct {
	sites     siteTable
	rulesName string
	since     time.Time

	identities map[identityKey]*identity
	current    site.Exchange // is used again for each request

	hosts      hostFilter
	clients    clientTable
	lines      lineTable
	unbound    unboundTable
	addresses  addressTable
	urls       urlTable
	timeline   timeline
	families   familyTable
	sample     sample
	challenges Challenges
	floods     floodTable

	logs       []*Log
	categories []Counts // by crawler.Category

	// These count requests.
	earlier   int64 // left out by since
	undated   int64 // judged, although since cannot be applied to them
	withAgent int64 // that have a User-Agent
	timed     int64 // that have a server time
	proxied   int64 // from a private address
	unsized   int64 // refused, and with no logged size
}

// New returns a Replay that asks a site which [site.NewFixed] made.
func New(site *site.Fixed, opts Options) *Replay {
	return &Replay{
		sites:      siteTable{common: newSite(site), find: opts.SiteOf, byHost: map[string]*hostSite{}},
		floods:     floodTable{passes: map[passKey]bool{}, random: newRandom()},
		rulesName:  cmp.Or(opts.RulesName, "robots.txt"),
		since:      opts.Since,
		identities: map[identityKey]*identity{},
		hosts:      hostFilter{only: hostName(opts.Host), seen: map[string]int64{}},
		clients:    newClientTable(),
		lines:      lineTable{tallies: map[matcher.Rule]*lineTally{}},
		unbound:    newUnboundTable(),
		addresses:  newAddressTable(),
		urls:       urlTable{newTopTable[uint64, *knownURL](topSize)},
		families:   familyTable{newTopTable[uint64, familyDetail](maxFamilies)},
		sample:     newSample(),
		timeline:   timeline{width: minute, buckets: map[int64]*Period{}},
		categories: make([]Counts, len(crawler.Categories())),
	}
}

// Read judges every request in one log of any format that package accesslog
// knows. Its errors are plain sentences that name the log. The log's own Read
// method may call Summary, which then covers the lines so far.
func (r *Replay) Read(name string, log io.Reader) error {
	read := &Log{Name: printable.Text(name)}
	r.logs = append(r.logs, read)
	return accesslog.Read(read.Name, log, &read.Stats, func(req *accesslog.Request) {
		if r.admit(req) {
			r.judge(req)
		}
	})
}

// admit applies the options that choose among a log's requests.
func (r *Replay) admit(req *accesslog.Request) bool {
	if req.UserAgent == FetchHeader && req.URI == "/robots.txt" {
		return false
	}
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
	site := r.sites.of(req)
	site.learn(req.Handled)
	who, client := r.identify(site.Policy(), req.UserAgent, req.Method)
	r.current.Request = request.Facts{Method: req.Method, URI: req.URI, UserAgent: req.UserAgent, Addr: req.Addr, Client: client}
	site.Decide(context.Background(), &r.current)
	d := &r.current.Decision
	one := count(d, req)

	url, isFresh := r.recordURL(site, req.URI, one.Cost)
	h := hit{
		Cost: one.Cost, knownURL: url, client: who, unix: max(req.Time.Unix(), 0), referer: req.Referer,
		isRobot: isRobot(client.Kind()), isRefused: one.Refused > 0, isFresh: isFresh,
		gotThrough: isUnasked(req.Handled) && !site.givesLeave(d, req),
		wasStopped: !reachedOrigin(req), wasTurnedAway: one.TurnedAway > 0,
	}
	r.categories[client.Category].add(one)
	r.addresses.record(req.Addr, &h)
	r.families.record(req.Addr, &h)
	r.challenges.record(req, &h)
	r.floods.record(req, h)
	r.sample.record(req, h)
	r.noteGaps(req, one)
	*r.timeline.at(req.Time).countOf(&h)++

	bound := site.binds(d)
	if url.disallower != nil && !bound && !h.wasStopped {
		r.unbound.record(req.Addr, &h)
	}
	if client.Kind() != crawler.Person {
		r.recordClient(site, d, req, one, bound)
	}
}

// recordURL also reports whether the URL is new, or at least neither recent nor popular.
func (r *Replay) recordURL(site *hostSite, uri string, cost Cost) (*knownURL, bool) {
	hash := xxhash.Sum64String(uri)
	url, isNew := r.urls.add(hash, cost)
	if isNew || (*url).site != site {
		*url = &knownURL{site: site, hash: hash, family: familyOf(uri), uri: snippet(uri)}
		if status := site.Policy().URLStatus(policy.Request{URI: uri}, site.Rules()); status.Disallowed() {
			(*url).disallower = new(status.Verdict.Rule)
		}
	}
	return *url, isNew
}

func isRobot(k crawler.Kind) bool { return k == crawler.Crawler || k == crawler.Fetcher }

func (r *Replay) recordClient(site *hostSite, d *policy.Decision, req *accesslog.Request, one Counts, bound bool) {
	client := r.clients.find(d, one.Refused > 0)
	client.add(one)
	client.Judged = client.Judged || bound
	if site.Policy().IsRobotsTxt(req.URI) {
		client.RobotsTxtReads++
	}
	if one.Violations > 0 {
		r.lines.record(d, client, one)
	}
	if one.Refused > 0 {
		if client.doubt == nil {
			client.doubt = newDoubt(d, req.UserAgent)
		}
		client.doubt.record(d, req.URI, site.Rules())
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
	waited := req.Handled.Waited
	one := Counts{
		Cost:   Cost{Requests: 1, Bytes: max(req.Size, 0), ServerTime: ServerTime(max(req.Duration-waited, 0).Microseconds())},
		Waited: min(int64(waited), 1), WaitTime: ServerTime(waited.Microseconds()),
	}
	if wasTurnedAway(req.Handled) {
		one.TurnedAway = 1
	}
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
		Unbound:    r.unbound.summary(r.sites.hasChallenge()),
		Challenges: r.challenges.summary(r.sites.hasChallenge()),
		Floods:     r.floods.summary(),
		Swarms:     []Swarm{},
		Families:   r.families.summary(),
		Lines:      r.lines.summary(),
		Addresses:  r.addresses.summary(),
		URLs:       r.urls.summary(),
		Timeline:   r.timeline.summary(),
		Skipped:    r.skipped(),
	}
	r.sumCategories(&s)
	r.sample.findSwarms(&s)
	s.Clients, s.Doubtful = r.clients.summary()
	for _, l := range r.logs {
		s.Unreadable += l.Unreadable
		s.Logs = append(s.Logs, *l)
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
