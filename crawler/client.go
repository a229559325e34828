package crawler

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Client is the sender of a request. The zero Client is a person.
type Client struct {
	// Name is the catalogue name, or else what the client calls itself: a
	// slice of the header, 64 bytes at most. It is empty for a person, and
	// for a client that gives no name.
	Name     string
	Category Category
	Entry    *Entry // nil when uncatalogued

	alias string // another name for it in its header, if any
	kin   *Entry // the entry of which it is a variant, if any

	rule        rule   // the one that identified it
	quote       string // the part of the header that decided
	purposeWord string // the word that then gave it a fetcher's category
	callback    bool   // its method made a fetcher of it
}

// Kind returns the kind of the client's category.
func (c Client) Kind() Kind { return c.Category.Kind() }

// Using returns the client as it is when it sends the given HTTP method.
// Crawlers read, so one that is only presumed to be a crawler, by its own
// words or by a name from a public list, is a callback when it does anything else.
func (c Client) Using(method string) Client {
	presumed := c.Entry == nil || c.Entry.trust == listed
	if presumed && c.Kind() == Crawler && method != "GET" && method != "HEAD" && method != "" {
		c.Category, c.callback = Service, true
	}
	return c
}

// Agent returns the client as robots.txt sees it. No group binds a person's.
func (c Client) Agent() matcher.Agent {
	if c.Kind() == Person {
		return matcher.Agent{IgnoresStar: true}
	}
	isCrawler := c.Kind() == Crawler
	agent := matcher.Agent{Name: c.Name, Alias: c.alias, IgnoresStar: !isCrawler, WholeName: !isCrawler}
	switch {
	case c.Entry != nil && len(c.Entry.Obeys) > 0:
		agent.Name, agent.Fallbacks = c.Entry.Obeys[0], c.Entry.Obeys[1:]
	case c.kin != nil:
		agent.Fallbacks = c.kin.Obeys
	}
	if e := cmp.Or(c.Entry, c.kin); e != nil {
		agent.IgnoresStar = agent.IgnoresStar || e.IgnoresStar
		agent.Dialect = e.Dialect
	}
	return agent
}

// reasons has a phrase for each rule, in which %q stands for the client's quote.
var reasons = [...]string{
	noHeader:       "it sends no User-Agent header",
	ownersName:     "its header has the token %q",
	longHeader:     fmt.Sprintf("its header is longer than %d bytes, and those name no known crawler", MaxHeader),
	knownName:      "its header has the token %q",
	variantName:    "its name is a variant of %q",
	googleName:     "its header has the name %q, as Google's fetchers do",
	robotName:      "its header declares a robot with %q",
	robotWord:      "its header declares a robot with %q",
	knownTool:      "its header has the token %q",
	robotAddress:   "its header gives the address %q, which speaks of a robot",
	convention:     `its header has "compatible" and the contact address %q, as crawlers' headers do`,
	contactAddress: "its header gives the contact address %q, and no sign of a crawler",
	browserAtWork:  "its header is a browser's, with the name %q added",
	browserHeader:  "its header is a browser's",
	fetcherWord:    "its header says %q, as fetchers do",
	compatibleName: `its header has the name %q after "compatible", and no sign of a crawler`,
	silentHeader:   "its header is not a browser's, and declares no robot",
	givenByName:    "it was given by its catalogue name",
}

// Reason says in a plain phrase why the client was identified as it was.
func (c Client) Reason() string {
	reason := strings.Replace(reasons[c.rule], "%q", strconv.Quote(c.quote), 1)
	if c.purposeWord != "" {
		reason += fmt.Sprintf("; it says %q, as fetchers do", c.purposeWord)
	}
	if c.callback {
		reason += ", but its method is neither GET nor HEAD"
	}
	return reason
}
