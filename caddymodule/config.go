// Package caddymodule connects the robots.txt enforcer to Caddy: the robots
// handler and directive, the robot matcher, metrics, the /robots/status admin
// route and the "caddy robots" commands.
package caddymodule

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// Handler makes a site's robots.txt binding. It answers 403 to crawlers that
// disobey the file, strips the regions of a page that are marked as not for
// indexing, and adds robots meta tags. It never refuses a person.
//
// With no options, it enforces the file that the site itself serves at
// /robots.txt, and strips Gooru regions for crawlers.
//
// Where an option takes "who", each value is a category, a catalogue name,
// "crawlers", "fetchers" or "ai". Patterns have robots.txt syntax.
//
// It sets these placeholders:
//
// Placeholder | Description
// ------------|-------------
// `{http.robots.client}` | The client's name; empty for a person
// `{http.robots.category}` | Its category
// `{http.robots.action}` | allow, refuse, throttle, challenge or decline; in observe mode, what would have happened
// `{http.robots.rule}` | The deciding line's text
// `{http.robots.line}` | Its number
// `{http.robots.cause}` | What settled the action
// `{http.robots.verification}` | verified, impostor or unverified; empty if not checked
// `{http.robots.disallowed}` | Whether the * group disallows the URL, whoever asks; empty with no copy of robots.txt
type Handler struct {
	// "enforce" (the default), or "observe" to decide, log and count but change no response.
	Mode string `json:"mode,omitempty"`

	// A robots.txt on disk, to enforce and to serve in place of the site's own.
	File string `json:"file,omitempty"`

	// The text of a robots.txt, to enforce and to serve in place of the site's own.
	Rules string `json:"rules,omitempty"`

	// How old the copy of robots.txt may get. Default: 1m.
	Refresh caddy.Duration `json:"refresh,omitempty"`

	// The memory, in bytes, that all hosts' files may take. The sites of a server
	// share it, and the largest value counts. Default: 128 MiB.
	CacheSize uint64 `json:"cache_size,omitempty"`

	// Match paths in any ASCII case, for origins such as IIS.
	IgnoreCase bool `json:"ignore_case,omitempty"`

	// How long a new restriction spares a crawler that has not fetched the new file. Default: off.
	Grace caddy.Duration `json:"grace,omitempty"`

	// Who gets no grace, and so is bound by a new restriction at once.
	GraceExcept []string `json:"grace_except,omitempty"`

	// Who, among fetchers and unknown clients, counts as a crawler, and so is bound by the * group.
	TreatAsCrawler []string `json:"treat_as_crawler,omitempty"`

	// Who, which networks (CIDRs) and which paths (patterns) are judged and counted,
	// but never refused or throttled.
	Exempt []string `json:"exempt,omitempty"`

	// Who is shut out, by a group that is added to the published robots.txt.
	Block []string `json:"block,omitempty"`

	// Files and URLs of lists in robots.txt format. Each name that one disallows
	// wholly is blocked too, but for *, browsers and major search engines.
	BlockLists []string `json:"block_lists,omitempty"`

	// Who is left out of Block and BlockLists.
	BlockExcept []string `json:"block_except,omitempty"`

	// Patterns that are added to every group of the published robots.txt, as Disallow lines.
	Disallow []string `json:"disallow,omitempty"`

	// Applications, such as "mediawiki", whose endless views are added to Disallow.
	// "caddy robots presets" lists them.
	Preset []string `json:"preset,omitempty"`

	// Clients to add to the catalogue, or to change in it.
	Clients []Client `json:"clients,omitempty"`

	// Pass refusals to the server's error routes instead of writing them.
	UseErrorHandler bool `json:"use_error_handler,omitempty"`

	// Which regions are stripped, and for whom. Default: Gooru regions, for crawlers.
	Strip []Strip `json:"strip,omitempty"`

	// Robots directives to add to responses. All that match apply.
	Meta []Meta `json:"meta,omitempty"`

	// Add "Vary: User-Agent" to people's HTML too.
	Vary bool `json:"vary,omitempty"`

	// Ask clients that pass as people to press a button before they get a URL that the * group disallows.
	Challenge *Challenge `json:"challenge,omitempty"`

	// How many pages the origin can work on at once. A flood gets only part of them, and known visitors go first. Default: no limit.
	Capacity *int `json:"capacity,omitempty"`

	// Handlers that give one name share their places, on any host or port. Default: each counts alone.
	CapacityName string `json:"capacity_name,omitempty"`

	// Check that clients are who they claim to be, and refuse impostors.
	Verify *Verify `json:"verify,omitempty"`

	// Enforce the file's Crawl-delay, with 429.
	CrawlDelay *CrawlDelay `json:"crawl_delay,omitempty"`

	// Where delay budgets, grace periods and verification results live. Default: memory.
	Store *Store `json:"store,omitempty"`

	loaded *loadedHandler
}

// Client adds a client to the catalogue. For one that is already there,
// it replaces the fields that are set.
type Client struct {
	// Its name in logs, metrics and other options.
	Name string `json:"name"`

	// The tokens or phrases that its User-Agent header may hold. Default: the name.
	Match []string `json:"match,omitempty"`

	// Default: "other", a crawler.
	Category string `json:"category,omitempty"`

	// Its robots.txt names, in fallback order. Default: the name.
	Obeys []string `json:"obeys,omitempty"`

	// How it reads robots.txt: "rfc9309" (the default), "google", "yandex", "seznam", "mojeek", "baidu", "slurp" or "classic".
	Dialect string `json:"dialect,omitempty"`

	// For verify: the suffixes of its addresses' reverse DNS names.
	DNS []string `json:"dns,omitempty"`

	// For verify: its networks, as CIDRs or as URLs of range files.
	Ranges []string `json:"ranges,omitempty"`

	// For verify: how it signs its requests (Web Bot Auth).
	Signs *Signer `json:"signs,omitempty"`
}

// Signer is a client's identity in Web Bot Auth.
type Signer struct {
	// The URL that it sends in the Signature-Agent header.
	Agent string `json:"agent"`

	// The URL of its public keys. Default:
	// /.well-known/http-message-signatures-directory on the agent's host.
	Directory string `json:"directory,omitempty"`
}

// Challenge holds scrapers that pose as browsers to robots.txt. They get a page
// with one button in place of a disallowed URL. A person presses it once, and is remembered.
type Challenge struct {
	// Ask only on those disallowed URLs that match one of these. Default: on all of them.
	Patterns []string `json:"patterns,omitempty"`

	// Also ask after a click inside the site.
	Strict bool `json:"strict,omitempty"`

	// How long a press is remembered. Default: 30d.
	Remember caddy.Duration `json:"remember,omitempty"`

	// One press counts for this domain and its subdomains. Default: for its own host only.
	Domain string `json:"domain,omitempty"`

	// The text that signs the cookie. It may hold {env.*} and {file.*} placeholders.
	// Default: a random key, kept in Caddy's storage.
	Secret string `json:"secret,omitempty"`

	// The sentence above the button.
	Message string `json:"message,omitempty"`

	// The button's label. Default: "Continue", in the visitor's language.
	Button string `json:"button,omitempty"`

	// A file of HTML, in UTF-8, to show in place of the default page. {form} in it stands for the message and the button.
	Page string `json:"page,omitempty"`
}

// Strip removes marked regions from HTML.
type Strip struct {
	// Strip nothing. It must then be the only entry, with no other field.
	Off bool `json:"off,omitempty"`

	// Marker families: gooru (the default), yandex, googleoff, htdig,
	// mnogosearch, sphider, zoom, freefind, or all.
	Families []string `json:"families,omitempty"`

	// More markers: the texts of comments that start and stop a region.
	Between []Markers `json:"between,omitempty"`

	// Who gets stripped pages, or "everyone". Default: crawlers.
	For []string `json:"for,omitempty"`

	// Who, among them, does not.
	Except []string `json:"except,omitempty"`
}

// Markers are the texts of the two comments around a region.
type Markers struct {
	Start string `json:"start"`
	Stop  string `json:"stop"`
}

// Meta adds robots directives, as a meta tag and as X-Robots-Tag.
type Meta struct {
	// The URLs to which it applies. Default: "/", which is all of them.
	Pattern string `json:"pattern,omitempty"`

	// Such as "noindex" or "max-snippet:50".
	Directives []string `json:"directives"`

	// The meta name, such as "googlebot". Default: "robots".
	Name string `json:"name,omitempty"`

	// Who gets the tag and the header, or "everyone".
	// By default crawlers and fetchers get the tag, and everyone the header.
	For []string `json:"for,omitempty"`

	// Discard the origin's own directives, tag and header, instead of merging.
	Replace bool `json:"replace,omitempty"`
}

// Verify checks a client's address against its vendor's ranges or reverse DNS.
type Verify struct {
	// The DNS server, as host:port. Default: the system's.
	Resolver string `json:"resolver,omitempty"`

	// No proxy stands in front, whatever a request's headers say.
	Direct bool `json:"direct,omitempty"`
}

// CrawlDelay throttles crawlers that are faster than their Crawl-delay.
type CrawlDelay struct {
	// The longest delay that is enforced. Default: 30s.
	Max caddy.Duration `json:"max,omitempty"`
}

// Store shares state between servers.
type Store struct {
	// The redis:// or rediss:// URL of a Redis or Valkey server.
	// It may hold {env.*} and {file.*} placeholders.
	Redis string `json:"redis"`
}

// UnmarshalJSON is Caddy's strict decoding, with the nearest valid name for an unknown field.
func (h *Handler) UnmarshalJSON(data []byte) error {
	type fields Handler // without this method
	err := caddy.StrictUnmarshalJSON(data, &struct {
		*fields
		Module string `json:"handler"` // Caddy takes this out before it loads a handler, and the commands do not
	}{fields: (*fields)(h)})
	if err == nil {
		return nil
	}
	// encoding/json has no type for this error.
	if _, quoted, ok := strings.Cut(err.Error(), "unknown field "); ok {
		if name, unquoteErr := strconv.Unquote(quoted); unquoteErr == nil {
			return suggest.Unknown("field", name, fieldNames(reflect.TypeFor[Handler](), name))
		}
	}
	return err
}

// fieldNames returns the JSON names in t and in the types below it. The unknown
// name is left out: it may be valid elsewhere, but is no help as a suggestion.
func fieldNames(t reflect.Type, unknown string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var names, below []string
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != unknown {
			names, below = append(names, name), append(below, fieldNames(field.Type, unknown)...)
		}
	}
	return append(names, below...)
}
