package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	modeEnforce = "enforce"
	modeObserve = "observe"

	defaultRefresh  = time.Minute
	defaultMaxDelay = 30 * time.Second
)

// An optionError says which option is wrong, so that the Caddyfile can give its line.
type optionError struct {
	option string
	index  int // among the options of that name
	err    error
}

func (e *optionError) Error() string { return e.option + ": " + e.err.Error() }
func (e *optionError) Unwrap() error { return e.err }

func inOption(option string, index int, err error) error {
	if err == nil {
		return nil
	}
	return &optionError{option, index, err}
}

// compile checks the options and returns their policy. It touches no file and no network.
func (h *Handler) compile() (*policy.Policy, error) {
	if err := h.checkValues(); err != nil {
		return nil, err
	}
	p := policy.Default()
	p.Observe, p.IgnoreCase, p.Vary = h.Mode == modeObserve, h.IgnoreCase, h.Vary
	p.Verify, p.Grace = h.Verify != nil, time.Duration(h.Grace)
	if h.CrawlDelay != nil {
		p.MaxDelay = cmp.Or(time.Duration(h.CrawlDelay.Max), defaultMaxDelay)
	}
	var err error
	if p.Catalog, err = catalogWith(h.Clients); err != nil {
		return nil, err
	}
	if p.TreatAsCrawler, err = parseTreated(p.Catalog, h.TreatAsCrawler); err != nil {
		return nil, inOption("treat_as_crawler", 0, err)
	}
	if p.Exempt, err = policy.ParseExemptions(p.Catalog, h.IgnoreCase, h.Exempt...); err != nil {
		return nil, inOption("exempt", 0, err)
	}
	if p.Block, err = policy.ParseBlocklist(p.Catalog, h.Block...); err != nil {
		return nil, inOption("block", 0, err)
	}
	if len(h.Strip) > 0 {
		p.Strips = make([]policy.Strip, len(h.Strip))
	}
	for i, s := range h.Strip {
		if p.Strips[i], err = s.compile(p.Catalog, len(h.Strip) == 1); err != nil {
			return nil, inOption("strip", i, err)
		}
	}
	p.Metas = make([]policy.Meta, len(h.Meta))
	for i, m := range h.Meta {
		if p.Metas[i], err = m.compile(p.Catalog, h.IgnoreCase); err != nil {
			return nil, inOption("meta", i, err)
		}
	}
	return p, nil
}

// checkValues checks the options that need no catalogue.
func (h *Handler) checkValues() error {
	negative := errors.New("a duration cannot be negative")
	switch {
	case h.Mode != "" && h.Mode != modeEnforce && h.Mode != modeObserve:
		return inOption("mode", 0, suggest.Unknown("mode", h.Mode, []string{modeEnforce, modeObserve}))
	case h.File != "" && h.Rules != "":
		return inOption("rules", 0, errors.New(`"file" is given too; a site has one robots.txt, so keep one of them`))
	case h.Refresh < 0:
		return inOption("refresh", 0, negative)
	case h.Grace < 0:
		return inOption("grace", 0, negative)
	case h.CrawlDelay != nil && h.CrawlDelay.Max < 0:
		return inOption("crawl_delay", 0, negative)
	case h.Store != nil && h.Store.Redis == "":
		return inOption("store", 0, errors.New("redis needs a URL, such as redis://localhost:6379"))
	case h.Verify != nil && h.Verify.Resolver != "":
		return inOption("verify", 0, checkResolver(h.Verify.Resolver))
	}
	return nil
}

func checkResolver(address string) error {
	host, port, _ := net.SplitHostPort(address)
	if n, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || n == 0 {
		return fmt.Errorf("the resolver %q is not a host and port, such as 192.0.2.53:53", address)
	}
	return nil
}

// catalogWith returns the built-in catalogue with the clients added or changed.
func catalogWith(clients []Client) (*crawler.Catalog, error) {
	catalog := crawler.Default()
	var entries []crawler.Entry
	for i, c := range clients {
		if slices.ContainsFunc(clients[:i], func(o Client) bool { return strings.EqualFold(o.Name, c.Name) }) {
			return nil, inOption("client", i, fmt.Errorf("%q is given twice; put its options in one block", c.Name))
		}
		entry, err := c.entry()
		if err != nil {
			return nil, inOption("client", i, err)
		}
		// One more at a time, so that an error is this client's.
		entries = append(entries, entry)
		if catalog, err = crawler.Default().With(entries...); err != nil {
			return nil, inOption("client", i, err)
		}
	}
	return catalog, nil
}

func (c Client) entry() (crawler.Entry, error) {
	e := crawler.Entry{Name: c.Name, Category: crawler.Other}
	if builtIn, ok := crawler.Default().Lookup(c.Name); ok {
		e = *builtIn
	}
	e.Match, e.Obeys = orElse(c.Match, e.Match), orElse(c.Obeys, e.Obeys)
	e.DNS, e.Ranges = orElse(c.DNS, e.DNS), orElse(c.Ranges, e.Ranges)
	var err error
	if c.Category != "" {
		e.Category, err = crawler.ParseCategory(c.Category)
	}
	if c.Dialect != "" && err == nil {
		e.Dialect, err = matcher.ParseDialect(c.Dialect)
	}
	return e, err
}

func orElse(given, builtIn []string) []string {
	if len(given) > 0 {
		return given
	}
	return builtIn
}

func parseTreated(catalog *crawler.Catalog, words []string) (policy.Who, error) {
	who, err := policy.ParseWho(catalog, words...)
	if who.Has(crawler.Client{}) {
		return who, errors.New("a person is never refused, so cannot be treated as a crawler")
	}
	return who, err
}

func (s Strip) compile(catalog *crawler.Catalog, alone bool) (policy.Strip, error) {
	if s.Off {
		if !alone || len(s.Families)+len(s.Between)+len(s.For)+len(s.Except) > 0 {
			return policy.Strip{}, errors.New(`"off" cannot be combined with other strip options`)
		}
		return policy.Strip{}, nil
	}
	for _, name := range s.Families {
		if _, err := htmlfilter.ParseFamilies(name); err == nil {
			continue
		}
		if _, err := policy.ParseAudience(catalog, name); err == nil {
			return policy.Strip{}, fmt.Errorf(`%q is not a marker family; clients go in a block, after "for" or "except"`, name)
		}
	}
	strip := policy.Default().Strips[0]
	var err error
	if len(s.Families) > 0 {
		if strip.Families, err = htmlfilter.ParseFamilies(s.Families...); err != nil {
			return strip, err
		}
	}
	for _, m := range s.Between {
		family, err := htmlfilter.Between(m.Start, m.Stop)
		if err != nil {
			return strip, err
		}
		strip.Families = append(strip.Families, family)
	}
	if len(s.For) > 0 {
		if strip.For, err = policy.ParseAudience(catalog, s.For...); err != nil {
			return strip, err
		}
	}
	strip.Except, err = policy.ParseWho(catalog, s.Except...)
	return strip, err
}

var metaName = regexp.MustCompile(`^[a-z][a-z0-9_.-]*$`)

func (m Meta) compile(catalog *crawler.Catalog, ignoreCase bool) (policy.Meta, error) {
	meta := policy.Meta{Written: cmp.Or(m.Pattern, "/"), TagFor: policy.Robots, HeaderFor: policy.Everyone}
	meta.Name, meta.Replace = cmp.Or(strings.ToLower(m.Name), policy.DefaultMetaName), m.Replace
	if !metaName.MatchString(meta.Name) {
		return meta, fmt.Errorf("the name %q is not one word, such as googlebot", m.Name)
	}
	var ok bool
	if meta.Pattern, ok = matcher.NewPattern(meta.Written, ignoreCase); !ok {
		return meta, fmt.Errorf(`the pattern %q starts with neither / nor *; did you mean "/%s"?`, m.Pattern, m.Pattern)
	}
	var err error
	if meta.Directives, err = htmlfilter.ParseDirectives(m.Directives...); err != nil {
		return meta, err
	}
	if meta.Directives == (htmlfilter.Directives{}) {
		return meta, errors.New("it needs a directive, such as noindex")
	}
	if len(m.For) > 0 {
		meta.TagFor, err = policy.ParseAudience(catalog, m.For...)
		meta.HeaderFor = meta.TagFor
	}
	return meta, err
}
