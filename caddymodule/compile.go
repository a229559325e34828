package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/preset"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	modeEnforce = "enforce"
	modeObserve = "observe"

	defaultRemember = 30 * 24 * time.Hour
	minCacheSize    = 16 << 20
	defaultMaxDelay = 30 * time.Second
)

// An optionError says which option and which of its arguments is wrong,
// so that the Caddyfile can give its line.
type optionError struct {
	option   string
	argument string // empty if the option is wrong as a whole
	err      error

	// Of an option that has several entries, one of these says which is meant.
	name    string // a client's
	fromEnd int    // 1 for the last, since a later "strip off" drops the entries before it
}

func (e *optionError) Error() string { return e.option + ": " + e.err.Error() }
func (e *optionError) Unwrap() error { return e.err }

func inOption(option string, err error) error { return optionError{option: option}.with(err) }

// with returns the error for a cause, or nil if there is none.
func (e optionError) with(err error) error {
	if err == nil {
		return nil
	}
	e.err = err
	if about, ok := errors.AsType[*policy.WordError](err); ok {
		e.argument = about.Word
	}
	return &e
}

// inWord ties an error to the argument that caused it.
func inWord(word string, err error) error {
	if err == nil {
		return nil
	}
	return &policy.WordError{Word: word, Err: err}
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
	if h.Capacity != nil {
		p.Capacity = *h.Capacity
	}
	var err error
	if p.Catalog, err = catalogWith(h.Clients); err != nil {
		return nil, err
	}
	if p.TreatAsCrawler, err = parseTreated(p.Catalog, h.TreatAsCrawler); err != nil {
		return nil, inOption("treat_as_crawler", err)
	}
	if p.Exempt, err = policy.ParseExemptions(p.Catalog, h.IgnoreCase, withPrivateRanges(h.Exempt)...); err != nil {
		return nil, inOption("exempt", err)
	}
	if p.GraceExcept, err = policy.ParseSpared(p.Catalog, h.GraceExcept...); err != nil {
		return nil, inOption("grace", err)
	}
	if p.Block, err = h.compileBlock(p.Catalog); err != nil {
		return nil, inOption("block", err)
	}
	if p.Disallow, err = h.compileDisallow(); err != nil {
		return nil, err
	}
	if p.Challenge, err = h.Challenge.compile(h.IgnoreCase); err != nil {
		return nil, inOption("challenge", err)
	}
	if len(h.Strip) > 0 {
		p.Strips = make([]policy.Strip, len(h.Strip))
	}
	for i, s := range h.Strip {
		if p.Strips[i], err = s.compile(p.Catalog, len(h.Strip) == 1); err != nil {
			return nil, optionError{option: "strip", fromEnd: len(h.Strip) - i}.with(err)
		}
	}
	p.Metas = make([]policy.Meta, len(h.Meta))
	for i, m := range h.Meta {
		if p.Metas[i], err = m.compile(p.Catalog, h.IgnoreCase); err != nil {
			return nil, optionError{option: "meta", fromEnd: len(h.Meta) - i}.with(err)
		}
	}
	return p, nil
}

// checkValues checks the options that need no catalogue.
func (h *Handler) checkValues() error {
	negative := errors.New("a duration cannot be negative")
	switch {
	case h.Mode != "" && h.Mode != modeEnforce && h.Mode != modeObserve:
		return inOption("mode", suggest.Unknown("mode", h.Mode, []string{modeEnforce, modeObserve}))
	case h.File != "" && h.Rules != "":
		return inOption("rules", errors.New(`"file" is given too; a site has one robots.txt, so keep one of them`))
	case h.Refresh < 0:
		return inOption("refresh", negative)
	case h.Grace < 0:
		return inOption("grace", negative)
	case h.Grace == 0 && len(h.GraceExcept) > 0:
		return inOption("grace", errors.New(`"except" needs a grace period to be left out of`))
	case h.CacheSize != 0 && h.CacheSize < minCacheSize:
		return inOption("cache_size", errors.New("it must be 16MiB or more; a size needs its unit, as in 512MiB"))
	case h.Capacity != nil && *h.Capacity < 1:
		return inOption("capacity", notPlaces(strconv.Itoa(*h.Capacity)))
	case h.Capacity == nil && h.CapacityName != "":
		return inOption("capacity", errors.New(`"capacity_name" needs a number of places in "capacity"`))
	case h.CrawlDelay != nil && h.CrawlDelay.Max < 0:
		return inOption("crawl_delay", negative)
	case h.Store != nil && h.Store.Redis == "":
		return inOption("store", errors.New("redis needs a URL, such as redis://localhost:6379"))
	case h.Verify != nil && h.Verify.Resolver != "":
		return inOption("verify", inWord(h.Verify.Resolver, checkResolver(h.Verify.Resolver)))
	}
	return nil
}

func notPlaces(word string) error {
	return inWord(word, fmt.Errorf("%q is not a whole number above zero; give how many pages the origin can work on at once, such as 4", word))
}

func checkResolver(address string) error {
	host, port, _ := net.SplitHostPort(address)
	if n, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || n == 0 {
		return fmt.Errorf("the resolver %q is not a host and port, such as 192.0.2.53:53", address)
	}
	return nil
}

// withPrivateRanges spells out the word that Caddy has for the private networks.
func withPrivateRanges(words []string) (spelled []string) {
	for _, word := range words {
		if word == "private_ranges" {
			spelled = append(spelled, caddyhttp.PrivateRangesCIDR()...)
		} else {
			spelled = append(spelled, word)
		}
	}
	return spelled
}

func parseTreated(catalog *crawler.Catalog, words []string) (policy.Who, error) {
	who, err := policy.ParseWho(catalog, words...)
	if who.Has(crawler.Client{}) {
		return who, inWord("person", errors.New("a person is never refused, so cannot be treated as a crawler"))
	}
	return who, err
}

func (h *Handler) compileBlock(catalog *crawler.Catalog) (policy.Blocklist, error) {
	b, err := policy.ParseBlocklist(catalog, h.Block...)
	if err != nil {
		return b, err
	}
	for _, written := range h.BlockLists {
		location := withPlaceholders(written)
		if u, err := url.Parse(location); strings.Contains(location, "://") && (err != nil || u.Host == "" || !publish.IsURL(location)) {
			return b, inWord(written, errors.New("a list is a file's path, or a URL that starts with http:// or https://"))
		}
		b.Lists = append(b.Lists, location)
	}
	if b.Empty() && len(h.BlockExcept) > 0 {
		return b, errors.New(`"except" needs something to be left out of; name clients or categories, or give a "list"`)
	}
	b.Except, err = policy.ParseSpared(catalog, h.BlockExcept...)
	return b, err
}

// compileDisallow returns the owner's own patterns, followed by those of the presets.
func (h *Handler) compileDisallow() ([]string, error) {
	var all []string
	for _, pattern := range h.Disallow {
		if err := checkDisallow(pattern); err != nil {
			return nil, inOption("disallow", inWord(pattern, err))
		}
		all = append(all, pattern)
	}
	for _, name := range h.Preset {
		patterns, err := preset.Patterns(name)
		if err != nil {
			return nil, inOption("preset", inWord(name, err))
		}
		all = append(all, patterns...)
	}
	return all, nil
}

func (c *Challenge) compile(ignoreCase bool) (*policy.Challenge, error) {
	if c == nil {
		return nil, nil
	}
	compiled := &policy.Challenge{Strict: c.Strict, Remember: cmp.Or(time.Duration(c.Remember), defaultRemember)}
	if compiled.Remember < time.Second {
		return nil, errors.New(`"remember" must be a second or more, or the pass would be gone before the page is asked for`)
	}
	if c.Domain != "" {
		// A browser drops a cookie for a public suffix, such as co.uk or github.io.
		domain, err := idna.Lookup.ToASCII(strings.Trim(withPlaceholders(c.Domain), "."))
		if _, tooShort := publicsuffix.EffectiveTLDPlusOne(domain); err != nil || tooShort != nil || net.ParseIP(domain) != nil {
			return nil, inWord(c.Domain, fmt.Errorf("%q is not a domain that can have a cookie; write only its name, such as example.com", c.Domain))
		}
		compiled.Domain = domain
	}
	for _, text := range c.Patterns {
		pattern, err := parsePattern(text, ignoreCase)
		if err != nil {
			return nil, err
		}
		compiled.Patterns = append(compiled.Patterns, pattern)
	}
	return compiled, nil
}

func parsePattern(text string, ignoreCase bool) (matcher.Pattern, error) {
	pattern, ok := matcher.NewPattern(text, ignoreCase)
	if !ok {
		return pattern, inWord(text, fmt.Errorf(`the pattern %q starts with neither / nor *; did you mean %q?`, text, "/"+text))
	}
	return pattern, nil
}

// checkDisallow accepts a pattern that means the same on a line of robots.txt.
func checkDisallow(pattern string) error {
	if strings.ContainsFunc(pattern, func(r rune) bool { return r == '#' || r == ' ' || !unicode.IsPrint(r) }) {
		return fmt.Errorf("robots.txt cannot hold the pattern %q; percent-encode spaces, # and control characters", pattern)
	}
	_, err := parsePattern(pattern, false)
	return err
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
			return strip, inWord(m.Start, err)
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
		return meta, inWord(m.Name, fmt.Errorf("the name %q is not one word, such as googlebot", m.Name))
	}
	var err error
	if meta.Pattern, err = parsePattern(meta.Written, ignoreCase); err != nil {
		return meta, err
	}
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
