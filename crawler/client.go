package crawler

import (
	"fmt"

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

	ground   ground
	callback bool   // its method made a fetcher of it
	quote    string // the part of the header that decided
}

// A ground is the rule that identified a client.
type ground uint8

const (
	noHeader ground = iota
	browserHeader
	longHeader
	silentHeader
	catalogName
	catalogToken
	variantToken
	declaringWord
	contactAddress
	fetcherWord
)

// Kind returns the kind of the client's category.
func (c Client) Kind() Kind { return c.Category.Kind() }

// Using returns the client as it is when it sends the given HTTP method.
// Crawlers read, so one that is only presumed to be a crawler, by its own
// words or by an imported name, is a callback when it does anything else.
func (c Client) Using(method string) Client {
	presumed := c.Entry == nil || c.Entry.trust == imported
	if presumed && c.Kind() == Crawler && method != "GET" && method != "HEAD" && method != "" {
		c.Category, c.callback = Service, true
	}
	return c
}

// Agent returns the client as robots.txt sees it. No group binds a person's.
func (c Client) Agent() matcher.Agent {
	agent := matcher.Agent{Name: c.Name, IgnoresStar: c.Kind() != Crawler}
	if e := c.Entry; e != nil && c.Kind() != Person {
		if len(e.Obeys) > 0 {
			agent.Name, agent.Fallbacks = e.Obeys[0], e.Obeys[1:]
		}
		agent.IgnoresStar = agent.IgnoresStar || e.IgnoresStar
		agent.Dialect = e.Dialect
	}
	return agent
}

// Reason says in a plain phrase why the client was identified as it was.
func (c Client) Reason() string {
	var reason string
	switch c.ground {
	case noHeader:
		reason = "it sends no User-Agent header"
	case browserHeader:
		reason = "its header is a browser's"
	case longHeader:
		reason = fmt.Sprintf("its header is longer than %d bytes, and those name no known crawler", MaxHeader)
	case silentHeader:
		reason = "its header is not a browser's, and declares no robot"
	case catalogName:
		reason = "it was given by its catalogue name"
	case catalogToken:
		reason = fmt.Sprintf("its header has the token %q", c.quote)
	case variantToken:
		reason = fmt.Sprintf("its name is a variant of %q", c.quote)
	case declaringWord:
		reason = fmt.Sprintf("its header declares a robot with %q", c.quote)
	case contactAddress:
		reason = fmt.Sprintf("its header gives the contact address %q, as robots do", c.quote)
	case fetcherWord:
		reason = fmt.Sprintf("its header says %q, as fetchers do", c.quote)
	}
	if c.callback {
		reason += ", but its method is neither GET nor HEAD"
	}
	return reason
}
