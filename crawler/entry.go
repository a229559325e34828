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

	// FetchesAssets says that it may fetch a page's style sheets and scripts
	// even where they are disallowed, by its vendor's word.
	FetchesAssets bool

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

	// NoForwardDNS says that its addresses' names often do not resolve. Such a
	// name leaves a request unverified, and does not make it an impostor's.
	NoForwardDNS bool

	Signs Signer // how it signs its requests; the zero value says that it does not

	trust    trust
	distinct bool // its name is listed, but known to be no everyday word
}

// A Signer is a client's identity in Web Bot Auth, where a client proves who it
// is by signing its requests (RFC 9421).
type Signer struct {
	// Agent is the URL that the client sends in the Signature-Agent header.
	Agent string
	// Directory is the URL of its public keys. If it is empty, they are at Agent
	// if that has a path, and else at /.well-known/http-message-signatures-directory
	// on Agent's host.
	Directory string
}

// A trust says how far an entry's Match is believed, by where it came from.
type trust uint8

const (
	listed  trust = iota // from a list of names, where it may be an everyday word
	curated              // from catalog.txt
	owner                // from Catalog.With
)

// Client returns the client that the entry's name stands for.
func (e *Entry) Client() Client {
	c := Client{Category: e.Category, Entry: e, rule: givenByName}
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
	if value, err := e.check(); err != nil {
		return nil, &EntryError{Name: e.Name, Value: value, Err: err}
	}
	for i, suffix := range e.DNS {
		e.DNS[i] = cleanSuffix(suffix)
	}
	return &e, nil
}

// check returns the entry's first fault, and the listed value that has it, if any.
func (e *Entry) check() (value string, err error) {
	if int(e.Category) >= len(categoryNames) {
		return "", fmt.Errorf("there is no category number %d", e.Category)
	}
	if isSelector(e.Name) {
		return "", errors.New("the name already stands for a set of clients; choose another")
	}
	if err := checkName(e.Name); err != nil {
		return "", err
	}
	for _, field := range []struct {
		values []string
		check  func(string) error
	}{
		{e.Match, checkMatch},
		{e.Obeys, checkName},
		{e.DNS, checkSuffix},
		{e.Ranges, checkRange},
		{e.Signs.urls(), checkSigner},
	} {
		for _, value := range field.values {
			if err := field.check(value); err != nil {
				return value, err
			}
		}
	}
	return "", nil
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

func cleanSuffix(suffix string) string { return strings.ToLower(strings.Trim(suffix, ".")) }

func checkSuffix(suffix string) error {
	suffix = cleanSuffix(suffix)
	first, rest, _ := strings.Cut(suffix, ".")
	host := strings.Replace(first, "*", "x", 1) + "." + rest
	if slices.Contains(strings.Split(host, "."), "") || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return fmt.Errorf("dns %q is not a domain such as crawl.example.com", suffix)
	}
	return nil
}

func checkRange(source string) error {
	if _, ok := network.Parse(source); ok || isHTTPURL(source) {
		return nil
	}
	return fmt.Errorf("range %q is neither a CIDR nor an http(s) URL", source)
}

// urls returns those of the signer's fields that must hold a URL.
func (s Signer) urls() []string {
	switch {
	case s.Directory != "":
		return []string{s.Agent, s.Directory}
	case s.Agent != "":
		return []string{s.Agent}
	}
	return nil
}

func checkSigner(text string) error {
	if !isHTTPURL(text) {
		return fmt.Errorf("signs %q is not an http(s) URL such as https://agent.example.com", text)
	}
	return nil
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}
