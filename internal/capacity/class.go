package capacity

import (
	"container/list"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// A visitor says how well the site knows a client.
type visitor uint8

const (
	newcomer  visitor = iota // it has never had a place
	returning                // it has had one, or holds a pass that is over a minute old
	regular                  // it had one on a quiet day, or "verify" has confirmed it
	visitors
)

func (v visitor) String() string { return [...]string{"new", "returning", "regular"}[v] }

// A kind says what a request is for.
type kind uint8

const (
	pass     kind = iota
	passPart      // kept apart, so that scrapers with passes do not hold up the styles of a page that has been served
	write
	page
	disallowedPage
	part
	search
	otherCrawler
	service
	program
	kinds
)

// kindWords has each kind's name in metrics, and its words for an owner.
var kindWords = [kinds]struct{ name, plain string }{
	pass:           {"pass", "browsers that have pressed the button"},
	passPart:       {"pass-part", "browsers' requests for parts of pages, with a pass"},
	write:          {"write", "clients that send forms and other writes"},
	page:           {"page", "browsers that open allowed pages"},
	disallowedPage: {"disallowed-page", "browsers that open disallowed pages"},
	part:           {"part", "clients that ask for parts of pages, or give no name"},
	search:         {"search", "clients with a search engine's name"},
	otherCrawler:   {"crawler", "crawlers"},
	service:        {"service", "monitors and other services"},
	program:        {"program", "scripts and apps"},
}

func (k kind) isPage() bool { return k == page || k == disallowedPage }
func (k kind) isPart() bool { return k == part || k == passPart }

// kindOf returns the first kind that fits a request.
func kindOf(req *request.Facts, d *policy.Decision, f *challenge.Finding) kind {
	opensPage := f.Row.Asks(true) && !f.Cookies.Retries && req.UserAgent != ""
	switch client := d.Client; {
	case f.Cookies.HasPass() && req.IsRead() && !f.Row.Asks(true):
		return passPart
	case f.Cookies.HasPass() || d.Cause == policy.Pressed:
		return pass
	case !req.IsRead():
		return write
	case opensPage && d.URL.Disallowed():
		return disallowedPage
	case opensPage:
		return page
	case d.PassesAsPerson():
		return part
	case client.Entry != nil && client.Entry.Major:
		return search
	case client.Kind() == crawler.Crawler:
		return otherCrawler
	case client.Kind() == crawler.Fetcher && client.Category != crawler.Tool:
		return service
	}
	return program
}

// A class is the requests of one kind from one sort of visitor. No client can make more classes.
type class struct {
	visitor visitor
	kind    kind

	lightest, longest lineHeap // the lines that wait, in two orders
	waiting           int
	waitingSince      time.Duration // when the queue was last empty
	gaveUpUntil       time.Duration // until then it counts as not empty, since a client has just hung up in it

	counted list.List // of the *Place that count, oldest first
	used    usage

	crowded        bool
	calmAt         time.Duration // when it stops being crowded, if nothing more happens
	spell          spell
	turnedAway     int64
	lastTurnedAway time.Time
}

func (c *class) String() string { return c.visitor.String() + " " + kindWords[c.kind].plain }

// isPeoples reports whether a class is more likely to hold people than a swarm.
func (c *class) isPeoples() bool {
	switch c.kind {
	case pass, passPart:
		return true
	case write, part:
		return c.visitor != newcomer
	}
	return c.kind.isPage() && c.visitor == regular
}

// mustNotBeHurt reports whether the owner hears of it when a class turns somebody away.
func (c *class) mustNotBeHurt() bool { return c.visitor == regular || c.kind == search }

// bounds returns how long a request waits in a class, and how many may wait there.
func (c *class) bounds(t *ticket) (maxWait time.Duration, maxWaiting int) {
	switch {
	case t.brief:
		return 2 * time.Second, 100
	case c.isPeoples():
		return 30 * time.Second, 500
	}
	return 10 * time.Second, 100
}

// probeAt returns from when on the class has sent nothing in the last half second that is still at the origin.
func (c *class) probeAt() time.Duration {
	if newest := c.counted.Back(); newest != nil {
		return newest.Value.(*Place).sent + 500*time.Millisecond
	}
	return 0
}

// oldest returns the place that has counted for longest, or nil.
func (c *class) oldest() *Place {
	if first := c.counted.Front(); first != nil {
		return first.Value.(*Place)
	}
	return nil
}
