package crawler

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// An Entry is what a catalogue knows about one client.
// Those that a [Catalog] hands out are shared, and must not be changed.
type Entry struct {
	Name     string // for logs, metrics and configuration
	Vendor   string
	Category Category

	// Match lists the tokens or phrases that its header may hold, in any
	// letter case. The default is Name. "^curl" matches only at the start of
	// the header, and "Yeti/" only before a version.
	Match []string

	// Obeys lists its robots.txt names in fallback order. The default is Name.
	Obeys       []string
	IgnoresStar bool // a crawler that skips the * group, by its vendor's word
	Dialect     matcher.Dialect
	AlsoActsAs  string // a catalogue name whose requests carry this client's header

	// Usage is set for a usage token, which sends no requests.
	// It says in one sentence what disallowing the token does.
	Usage string
	Major bool // the main crawler of a major search engine

	IgnoresDelay   bool          // its vendor says that it ignores Crawl-delay
	MaxDelay       time.Duration // its vendor's cap on Crawl-delay
	DelayPagesOnly bool          // its vendor applies Crawl-delay to HTML only

	// DNS lists the suffixes of its addresses' names, without a leading dot.
	// The first label may hold one *.
	DNS      []string
	Ranges   []string // CIDRs, or URLs of range files in JSON or plain text
	OnDevice bool     // may run on people's own devices, so is never an impostor

	trust trust
}

// A trust says how far an entry's Match is believed, by where it came from.
type trust uint8

const (
	imported trust = iota // from a public list, where it may be an everyday word
	curated               // from catalog.txt
	operator              // from Catalog.With
)

// Client returns the client that the entry's name stands for.
func (e *Entry) Client() Client {
	c := Client{Category: e.Category, Entry: e, ground: catalogName}
	if e.Category != CategoryPerson {
		c.Name = e.Name
	}
	return c
}

// complete returns a checked copy with the defaults filled in,
// which shares no memory with the caller's.
func (e Entry) complete() (*Entry, error) {
	e.Match, e.Obeys = slices.Clone(e.Match), slices.Clone(e.Obeys)
	e.DNS, e.Ranges = slices.Clone(e.DNS), slices.Clone(e.Ranges)
	if len(e.Match) == 0 && e.Usage == "" {
		e.Match = []string{e.Name}
	}
	if len(e.Obeys) == 0 {
		e.Obeys = []string{e.Name}
	}
	for i, suffix := range e.DNS {
		e.DNS[i] = strings.ToLower(strings.Trim(suffix, "."))
	}
	if err := e.check(); err != nil {
		return nil, fmt.Errorf("client %q: %w", e.Name, err)
	}
	return &e, nil
}

func (e *Entry) check() error {
	if int(e.Category) >= len(categoryNames) {
		return fmt.Errorf("there is no category number %d", e.Category)
	}
	if isSelector(e.Name) {
		return errors.New("the name already stands for a set of clients; choose another")
	}
	for _, field := range []struct {
		values []string
		check  func(string) error
	}{
		{[]string{e.Name}, checkName},
		{e.Match, checkMatch},
		{e.Obeys, checkName},
		{e.DNS, checkSuffix},
		{e.Ranges, checkRange},
	} {
		for _, value := range field.values {
			if err := field.check(value); err != nil {
				return err
			}
		}
	}
	return nil
}

// isSelector reports whether configuration would read name as many clients.
func isSelector(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(categoryNames, name) || name == "crawlers" || name == "fetchers" || name == "everyone"
}

// checkName accepts what can stand on a User-agent line of robots.txt.
func checkName(name string) error {
	switch {
	case name == "" || name != strings.TrimSpace(name):
		return errors.New("a name cannot be empty, or start or end with a space")
	case len(name) > maxName:
		return fmt.Errorf("the name %q is longer than %d bytes", name, maxName)
	case name == "*":
		return errors.New("* is not a name; a crawler falls back to the * group by itself")
	case strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '#' }):
		return fmt.Errorf("robots.txt cannot hold the name %q", name)
	}
	return nil
}

func checkMatch(match string) error {
	text := strings.TrimPrefix(match, "^")
	switch {
	case text == "" || classes[text[0]] != inName || text != strings.TrimSpace(text):
		return fmt.Errorf("match %q can never match: it must start with a word, and not end with a space", match)
	case len(text) >= MaxHeader:
		return fmt.Errorf("a match of %d bytes can never match: only %d bytes of a header are read", len(text), MaxHeader)
	case strings.ContainsAny(text, "*\\\r\n") || strings.HasSuffix(text, "$"):
		return fmt.Errorf("match %q can never match: it is a token or phrase, not a pattern", match)
	case onlyCommonWords(text):
		return fmt.Errorf("match %q would match people's browsers; use a token that only this client sends", match)
	}
	return nil
}

func checkSuffix(suffix string) error {
	first, rest, _ := strings.Cut(suffix, ".")
	host := strings.Replace(first, "*", "x", 1) + "." + rest
	if slices.Contains(strings.Split(host, "."), "") || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return fmt.Errorf("dns %q is not a domain such as crawl.example.com", suffix)
	}
	return nil
}

func checkRange(source string) error {
	if _, ok := network.Parse(source); ok {
		return nil
	}
	if u, err := url.Parse(source); err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http") {
		return nil
	}
	return fmt.Errorf("range %q is neither a CIDR nor an http(s) URL", source)
}
