package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

func init() {
	httpcaddyfile.RegisterDirective("robots", parseDirective)
	// After encode, so that the filter sees plain HTML and its output is compressed.
	httpcaddyfile.RegisterDirectiveOrder("robots", httpcaddyfile.After, "encode")
}

func parseDirective(h httpcaddyfile.Helper) ([]httpcaddyfile.ConfigValue, error) {
	h.Next()
	if h.NextArg() {
		if arg := h.Val(); arg != "/robots.txt" && strings.HasSuffix(arg, ".txt") && !strings.Contains(arg, "*") {
			return nil, h.Errf("%s would be read as a path matcher; to enforce that file, write \"file %[1]s\" in a robots block", arg)
		}
		h.Prev()
	}
	matchers, err := h.ExtractMatcherSet()
	if err != nil {
		return nil, err
	}
	handler := new(Handler)
	if err := handler.UnmarshalCaddyfile(h.Dispenser); err != nil {
		return nil, err
	}
	return h.NewRoute(matchers, handler), nil
}

// UnmarshalCaddyfile reads the robots directive:
//
//	robots [<matcher>] {
//		mode enforce|observe
//		file <path>
//		rules <text>
//		refresh <duration>
//		ignore_case
//		cache_size <size>
//		grace <duration> {
//			except <who...>
//		}
//		treat_as_crawler <who...>
//		exempt <who, cidr or pattern...>
//		block [<who...>] {
//			list <file or url>
//			except <who...>
//		}
//		disallow <pattern...>
//		preset <application...>
//		client <name> {
//			match <token or phrase...>
//			category <category>
//			obeys <name...>
//			dialect rfc9309|google|yandex|seznam|mojeek|baidu|slurp|classic
//			dns <suffix...>
//			ranges <cidr or url...>
//			signs <Signature-Agent URL> [<key directory URL>]
//		}
//		use_error_handler
//		strip off
//		strip [<family...>] {
//			between <start comment text> <stop comment text>
//			for <who...>
//			except <who...>
//		}
//		meta [<pattern>] <directive...> {
//			name <meta name>
//			for <who...>
//			replace
//		}
//		vary
//		challenge [<pattern...>] {
//			strict
//			remember <duration>
//			domain <domain>
//			secret <text>
//			message <text>
//			button <text>
//			page <file>
//		}
//		challenge off
//		capacity <number> [<name>]
//		verify {
//			resolver <host:port>
//			direct
//		}
//		crawl_delay {
//			max <duration>
//		}
//		store memory|redis <url>
//	}
//
// When an option is given twice, lists add up, and otherwise the later value wins.
func (h *Handler) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	directive := readNode(d)
	if len(directive.args) > 0 {
		return directive.wrap(fmt.Errorf("unexpected %q; options go in a block, one to a line", directive.args[0]))
	}
	for _, n := range directive.block {
		if hint, ok := misplaced[n.token.Text]; ok {
			return n.wrap(fmt.Errorf("unknown robots option %q; %s", n.token.Text, hint))
		}
	}
	err := directive.readBlock(options{
		"mode":              h.readMode,
		"file":              word(&h.File),
		"rules":             h.readRules,
		"refresh":           duration(&h.Refresh),
		"ignore_case":       toggle(&h.IgnoreCase),
		"grace":             h.readGrace,
		"treat_as_crawler":  words(&h.TreatAsCrawler),
		"exempt":            words(&h.Exempt),
		"block":             h.readBlockOption,
		"disallow":          words(&h.Disallow),
		"preset":            words(&h.Preset),
		"cache_size":        h.readCacheSize,
		"client":            h.readClient,
		"use_error_handler": toggle(&h.UseErrorHandler),
		"strip":             h.readStrip,
		"meta":              h.readMeta,
		"vary":              toggle(&h.Vary),
		"challenge":         h.readChallenge,
		"capacity":          h.readCapacity,
		"verify":            h.readVerify,
		"crawl_delay":       h.readCrawlDelay,
		"store":             h.readStore,
	})
	if err != nil {
		return err
	}
	_, err = h.compile()
	if wrong, ok := errors.AsType[*optionError](err); ok {
		return directive.find(wrong).wrap(err)
	}
	return err
}

// misplaced has the words that people write as options, for which the nearest valid word would mislead.
var misplaced = map[string]string{
	modeObserve: `did you mean "mode observe"?`,
	modeEnforce: `did you mean "mode enforce"?`,
	"except":    `it goes inside the braces of "block", "grace" or "strip"`,
	"list":      `it goes inside the braces of "block"`,
	"allow":     `use "exempt" to stop refusing on a path, or "file" to publish an Allow line`,
}

func (h *Handler) readMode(n *caddyfileNode) error {
	if err := n.want(1, "one value, enforce or observe"); err != nil {
		return err
	}
	h.Mode = n.args[0]
	return nil
}

func (h *Handler) readRules(n *caddyfileNode) error {
	// Caddy reads "<<TXT " as a word, and the rules below it as options.
	if len(n.args) > 0 && strings.HasPrefix(n.args[0], "<<") {
		return fmt.Errorf("nothing may follow %s on its line, not even a space", n.args[0])
	}
	return word(&h.Rules)(n)
}

func (h *Handler) readCacheSize(n *caddyfileNode) (err error) {
	if err := n.want(1, "one size, such as 512MiB"); err != nil {
		return err
	}
	if h.CacheSize, err = humanize.ParseBytes(n.args[0]); err != nil || h.CacheSize == 0 {
		return fmt.Errorf("%q is not a size, such as 512MiB", n.args[0])
	}
	return nil
}

func (h *Handler) readGrace(n *caddyfileNode) error {
	if slices.Equal(n.args, []string{"off"}) {
		h.Grace, h.GraceExcept = 0, nil
		return n.want(1, "")
	}
	if err := duration(&h.Grace)(&caddyfileNode{args: n.args}); err != nil {
		return err
	}
	return n.readBlock(options{"except": words(&h.GraceExcept)})
}

func (h *Handler) readBlockOption(n *caddyfileNode) error {
	if len(n.args)+len(n.block) == 0 {
		return errors.New(`it takes one or more values, or a block with "list"`)
	}
	h.Block = append(h.Block, n.args...)
	return n.readBlock(options{"list": words(&h.BlockLists), "except": words(&h.BlockExcept)})
}

func (h *Handler) readClient(n *caddyfileNode) error {
	if len(n.args) != 1 {
		return errors.New("it takes one name; quote a name that has spaces")
	}
	i := slices.IndexFunc(h.Clients, func(c Client) bool { return strings.EqualFold(c.Name, n.args[0]) })
	if i < 0 {
		i, h.Clients = len(h.Clients), append(h.Clients, Client{Name: n.args[0]})
	}
	c := &h.Clients[i]
	return n.readBlock(options{
		"match":    words(&c.Match),
		"category": word(&c.Category),
		"obeys":    words(&c.Obeys),
		"dialect":  word(&c.Dialect),
		"dns":      words(&c.DNS),
		"ranges":   words(&c.Ranges),
		"signs":    c.readSigns,
	})
}

func (c *Client) readSigns(n *caddyfileNode) error {
	if err := n.want(min(max(len(n.args), 1), 2), "the Signature-Agent URL, and perhaps the key directory's URL"); err != nil {
		return err
	}
	c.Signs = &Signer{Agent: n.args[0]}
	if len(n.args) == 2 {
		c.Signs.Directory = n.args[1]
	}
	return nil
}

func (h *Handler) readChallenge(n *caddyfileNode) error {
	if slices.Equal(n.args, []string{"off"}) {
		h.Challenge = nil
		return n.want(1, "")
	}
	c := cmp.Or(h.Challenge, new(Challenge))
	h.Challenge, c.Patterns = c, append(c.Patterns, n.args...)
	if slices.Contains(n.args, "on") {
		return errors.New(`the word "challenge" by itself turns it on`)
	}
	if slices.Contains(n.args, "strict") {
		return errors.New(`"strict" goes in a block, on a line of its own`)
	}
	return n.readBlock(options{
		"strict": toggle(&c.Strict), "remember": duration(&c.Remember), "domain": word(&c.Domain),
		"secret": word(&c.Secret), "message": word(&c.Message), "button": word(&c.Button), "page": word(&c.Page),
	})
}

func (h *Handler) readCapacity(n *caddyfileNode) error {
	if err := n.want(min(max(len(n.args), 1), 2), "one number: how many pages the origin can work on at once; then a name, if sites share that origin"); err != nil {
		return err
	}
	places, err := strconv.Atoi(n.args[0])
	if err != nil {
		return notPlaces(n.args[0])
	}
	h.Capacity, h.CapacityName = &places, strings.Join(n.args[1:], "")
	return nil
}

func (h *Handler) readStrip(n *caddyfileNode) error {
	strip := Strip{Families: n.args}
	if i := slices.Index(n.args, "off"); i >= 0 {
		strip = Strip{Off: true, Families: slices.Delete(slices.Clone(n.args), i, i+1)}
	}
	err := n.readBlock(options{
		"between": func(n *caddyfileNode) error {
			if err := n.want(2, "the texts of two comments; quote a text that has spaces"); err != nil {
				return err
			}
			strip.Between = append(strip.Between, Markers{Start: n.args[0], Stop: n.args[1]})
			return nil
		},
		"for":    words(&strip.For),
		"except": words(&strip.Except),
	})
	if strip.Off || len(h.Strip) == 1 && h.Strip[0].Off {
		h.Strip = nil // the later word wins
	}
	h.Strip = append(h.Strip, strip)
	return err
}

func (h *Handler) readMeta(n *caddyfileNode) error {
	m := Meta{Directives: n.args}
	// No directive starts with a star or has a slash, so a pattern that lacks its first one is caught too.
	if len(n.args) > 0 && (strings.HasPrefix(n.args[0], "*") || strings.Contains(n.args[0], "/") && !strings.HasPrefix(n.args[0], "unavailable_after")) {
		m.Pattern, m.Directives = n.args[0], n.args[1:]
	}
	err := n.readBlock(options{
		"name":    word(&m.Name),
		"for":     words(&m.For),
		"replace": toggle(&m.Replace),
	})
	h.Meta = append(h.Meta, m)
	return err
}

func (h *Handler) readVerify(n *caddyfileNode) error {
	h.Verify = cmp.Or(h.Verify, new(Verify))
	return n.readOnlyBlock(options{"resolver": word(&h.Verify.Resolver), "direct": toggle(&h.Verify.Direct)})
}

func (h *Handler) readCrawlDelay(n *caddyfileNode) error {
	h.CrawlDelay = cmp.Or(h.CrawlDelay, new(CrawlDelay))
	return n.readOnlyBlock(options{"max": duration(&h.CrawlDelay.Max)})
}

// readStore quotes no argument that could be a URL, which may hold a password.
func (h *Handler) readStore(n *caddyfileNode) error {
	switch {
	case len(n.args) == 0 || strings.ContainsAny(n.args[0], ":@"):
		return errors.New(`write "store redis <url>" or "store memory"`)
	case n.args[0] == "memory":
		h.Store = nil
		return n.want(1, `nothing after "memory"`)
	case n.args[0] != "redis":
		return suggest.Unknown("store", n.args[0], []string{"redis", "memory"})
	}
	if err := n.want(2, `one URL after "redis"`); err != nil {
		return err
	}
	h.Store = &Store{Redis: n.args[1]}
	return nil
}

func duration(field *caddy.Duration) option {
	return func(n *caddyfileNode) error {
		if err := n.want(1, "one duration, such as 30s"); err != nil {
			return err
		}
		d, err := caddy.ParseDuration(n.args[0])
		if err != nil || d <= 0 {
			return fmt.Errorf("%q is not a duration above zero, such as 30s, 5m, 12h or 7d", n.args[0])
		}
		*field = caddy.Duration(d)
		return nil
	}
}

var _ caddyfile.Unmarshaler = (*Handler)(nil)
