package caddymodule

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/capacity"
	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

// activeWindow is how lately a host must have been used to count in rules_age.
// Copies are renewed on demand, so an idle host's is old but does no harm.
const activeWindow = 15 * time.Minute

// metrics lives as long as the process, so that it counts across reloads and sites.
var metrics = newCollector()

// A collector is all of the module's metrics. No label holds a client's text.
type collector struct {
	requests, observed, spared, verifications, fetches, limits, unfiltered *prometheus.CounterVec
	people, presses, regions, unclosed                                     prometheus.Counter

	age, shutOut, storeUp                *prometheus.Desc
	places, inUse, waiting, waited, busy *prometheus.Desc
	crowded, turnedAway                  *prometheus.Desc
}

func newCollector() *collector {
	const prefix = "caddy_robots_"
	vec := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	counter := func(name, help string) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
	}
	ofSite := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prefix+name, help, append([]string{"site"}, labels...), nil)
	}
	c := &collector{
		requests:      vec("requests_total", "Requests judged. In observe mode, the action is what would have happened.", "client", "category", "action"),
		observed:      vec("observed_total", "Those of requests_total that were served all the same, because of observe mode.", "client", "category", "action"),
		spared:        vec("spared_total", "Refusals and challenges that exempt or grace prevented.", "client", "cause"),
		verifications: vec("verifications_total", "Claims that verify checked.", "client", "outcome"),
		fetches:       vec("fetches_total", "Attempts to get a robots.txt.", "result"),
		limits:        vec("limits_reached_total", "Times that a bound cost some protection.", "limit"),
		unfiltered:    vec("unfiltered_bodies_total", "HTML bodies that could not be filtered, and passed whole.", "reason"),
		presses:       counter("presses_total", "Presses of the challenge's button."),
		regions:       counter("regions_stripped_total", "Regions removed from pages."),
		unclosed:      counter("regions_unclosed_total", "Regions with no stop marker, which hid the rest of a page."),

		age:     prometheus.NewDesc(prefix+"rules_age_seconds", "Age of the oldest copy of robots.txt that was in use in the last 15 minutes.", nil, nil),
		shutOut: prometheus.NewDesc(prefix+"shut_out_hosts", "Hosts whose robots.txt keeps a major search engine from the home page.", []string{"client"}, nil),
		storeUp: prometheus.NewDesc(prefix+"store_up", "Whether Redis answers. Absent without a Redis store.", nil, nil),

		places:  ofSite("places", "The number that capacity gives."),
		inUse:   ofSite("places_in_use", "Requests that are at the origin."),
		waiting: ofSite("waiting_requests", "Requests that wait for a place."),
		waited:  ofSite("wait_seconds", "Time that requests have waited for a place."),
		busy:    ofSite("busy", "Whether a busy spell is under way, on allowed or on disallowed URLs.", "urls"),

		crowded:    ofSite("crowded", "Whether a class of requests comes faster than it is served.", "visitor", "kind"),
		turnedAway: ofSite("turned_away_total", "Requests of a class that found no place.", "visitor", "kind"),
	}
	c.people = c.requests.WithLabelValues("", crawler.CategoryPerson.String(), policy.Allow.String())
	// Series that start at zero let an alert see the first increase.
	for result := range source.Results {
		c.fetches.WithLabelValues(result.String())
	}
	for limit := range logging.Limits {
		c.limits.WithLabelValues(limit.String())
	}
	for _, reason := range response.Reasons {
		c.unfiltered.WithLabelValues(reason)
	}
	return c
}

func (c *collector) count(d *policy.Decision, observing bool) {
	if d.Cause == policy.Unbound && d.Client.Kind() == crawler.Person {
		c.people.Inc()
		return
	}
	client := "uncatalogued"
	switch {
	case d.Client.Kind() == crawler.Person:
		client = ""
	case d.Client.Entry != nil:
		client = d.Client.Entry.Name
	}
	category, action := d.Client.Category.String(), d.Action()
	c.requests.WithLabelValues(client, category, action.String()).Inc()
	// A label on requests_total would have changed the series that existing queries read.
	if observing && action != policy.Allow {
		c.observed.WithLabelValues(client, category, action.String()).Inc()
	}
	if d.Cause == policy.Exempt || d.Cause == policy.Grace {
		c.spared.WithLabelValues(client, d.Cause.String()).Inc()
	}
	if d.Cause == policy.Pressed {
		c.presses.Inc()
	}
	if d.Verification != "" {
		c.verifications.WithLabelValues(client, d.Verification).Inc()
	}
}

// hooks count the events that no decision shows.
func (c *collector) hooks() site.Hooks {
	return site.Hooks{
		Fetched: func(result source.Result) { c.fetches.WithLabelValues(result.String()).Inc() },
		Limited: func(limit logging.Limit) { c.limits.WithLabelValues(limit.String()).Inc() },
		Stripped: func(r htmlfilter.Region) {
			c.regions.Inc()
			if r.Unclosed {
				c.unclosed.Inc()
			}
		},
		Unfiltered: func(reason string) { c.unfiltered.WithLabelValues(reason).Inc() },
	}
}

func (c *collector) counters() []prometheus.Collector {
	return []prometheus.Collector{c.requests, c.observed, c.spared, c.verifications, c.fetches, c.limits, c.unfiltered, c.presses, c.regions, c.unclosed}
}

// Describe implements prometheus.Collector.
func (c *collector) Describe(descs chan<- *prometheus.Desc) {
	for _, counter := range c.counters() {
		counter.Describe(descs)
	}
	for _, desc := range []*prometheus.Desc{c.age, c.shutOut, c.storeUp, c.places, c.inUse, c.waiting, c.waited, c.busy, c.crowded, c.turnedAway} {
		descs <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *collector) Collect(out chan<- prometheus.Metric) {
	for _, counter := range c.counters() {
		counter.Collect(out)
	}
	var oldest time.Duration
	var shutOut map[string]int
	if engine := running.Load(); engine != nil {
		oldest, shutOut = engine.Rules.Health(activeWindow)
		if up, used := engine.RedisUp(); used {
			out <- prometheus.MustNewConstMetric(c.storeUp, prometheus.GaugeValue, oneIf(up))
		}
		for _, origin := range engine.Origins.Status() {
			c.collectPlaces(out, origin)
		}
	}
	out <- prometheus.MustNewConstMetric(c.age, prometheus.GaugeValue, oldest.Seconds())
	for e := range crawler.Default().Entries() {
		if e.Major {
			out <- prometheus.MustNewConstMetric(c.shutOut, prometheus.GaugeValue, float64(shutOut[e.Name]), e.Name)
		}
	}
}

func (c *collector) collectPlaces(out chan<- prometheus.Metric, s capacity.OriginStatus) {
	out <- prometheus.MustNewConstMetric(c.places, prometheus.GaugeValue, float64(s.Places), s.Site)
	out <- prometheus.MustNewConstMetric(c.inUse, prometheus.GaugeValue, float64(s.InUse), s.Site)
	out <- prometheus.MustNewConstMetric(c.waiting, prometheus.GaugeValue, float64(s.Waiting), s.Site)
	out <- prometheus.MustNewConstSummary(c.waited, uint64(s.Waited), s.WaitSeconds, nil, s.Site)
	for _, class := range s.Classes {
		out <- prometheus.MustNewConstMetric(c.crowded, prometheus.GaugeValue, oneIf(class.Crowded), s.Site, class.Visitor, class.Kind)
		out <- prometheus.MustNewConstMetric(c.turnedAway, prometheus.CounterValue, float64(class.TurnedAway), s.Site, class.Visitor, class.Kind)
	}
	busy := map[string]float64{"allowed": 0, "disallowed": 0}
	for _, spell := range s.Busy {
		busy[spell.URLs] = 1
	}
	for urls, value := range busy {
		out <- prometheus.MustNewConstMetric(c.busy, prometheus.GaugeValue, value, s.Site, urls)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
