package caddymodule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"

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
//		grace <duration>
//		treat_as_crawler <who...>
//		exempt <who, cidr or pattern...>
//		block <who...>
//		client <name> {
//			match <token or phrase...>
//			category <category>
//			obeys <name...>
//			dialect rfc9309|google|slurp|classic
//			dns <suffix...>
//			ranges <cidr or url...>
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
//		verify {
//			resolver <host:port>
//			direct
//		}
//		crawl_delay {
//			max <duration>
//		}
//		store memory|redis <url>
//	}
func (h *Handler) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	directive := readStatement(d)
	if len(directive.args) > 0 {
		return directive.wrap(fmt.Errorf("unexpected %q; options go in a block, one to a line", directive.args[0]))
	}
	for _, s := range directive.block {
		if name := s.token.Text; name == modeObserve || name == modeEnforce {
			return s.wrap(fmt.Errorf(`unknown robots option %q; did you mean "mode %[1]s"?`, name))
		}
	}
	err := directive.readBlock(options{
		"mode":              once(h.readMode),
		"file":              once(word(&h.File)),
		"rules":             once(h.readRules),
		"refresh":           once(duration(&h.Refresh)),
		"ignore_case":       toggle(&h.IgnoreCase),
		"grace":             once(h.readGrace),
		"treat_as_crawler":  words(&h.TreatAsCrawler),
		"exempt":            words(&h.Exempt),
		"block":             words(&h.Block),
		"client":            h.readClient,
		"use_error_handler": toggle(&h.UseErrorHandler),
		"strip":             h.readStrip,
		"meta":              h.readMeta,
		"vary":              toggle(&h.Vary),
		"verify":            once(h.readVerify),
		"crawl_delay":       once(h.readCrawlDelay),
		"store":             once(h.readStore),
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

func (h *Handler) readMode(s *statement) error {
	if err := s.want(1, "one value, enforce or observe"); err != nil {
		return err
	}
	h.Mode = s.args[0]
	return nil
}

func (h *Handler) readRules(s *statement) error {
	// Caddy reads "<<TXT " as a word, and the rules below it as options.
	if len(s.args) > 0 && strings.HasPrefix(s.args[0], "<<") {
		return fmt.Errorf("nothing may follow %s on its line, not even a space", s.args[0])
	}
	return word(&h.Rules)(s)
}

func (h *Handler) readGrace(s *statement) error {
	if slices.Equal(s.args, []string{"off"}) {
		return s.want(1, "")
	}
	return duration(&h.Grace)(s)
}

func (h *Handler) readClient(s *statement) error {
	if len(s.args) != 1 {
		return errors.New("it takes one name; quote a name that has spaces")
	}
	c := Client{Name: s.args[0]}
	err := s.readBlock(options{
		"match":    words(&c.Match),
		"category": once(word(&c.Category)),
		"obeys":    words(&c.Obeys),
		"dialect":  once(word(&c.Dialect)),
		"dns":      words(&c.DNS),
		"ranges":   words(&c.Ranges),
	})
	h.Clients = append(h.Clients, c)
	return err
}

func (h *Handler) readStrip(s *statement) error {
	strip := Strip{Families: s.args}
	if i := slices.Index(s.args, "off"); i >= 0 {
		strip = Strip{Off: true, Families: slices.Delete(slices.Clone(s.args), i, i+1)}
	}
	err := s.readBlock(options{
		"between": func(s *statement) error {
			if err := s.want(2, "the texts of two comments; quote a text that has spaces"); err != nil {
				return err
			}
			strip.Between = append(strip.Between, Markers{Start: s.args[0], Stop: s.args[1]})
			return nil
		},
		"for":    words(&strip.For),
		"except": words(&strip.Except),
	})
	h.Strip = append(h.Strip, strip)
	return err
}

func (h *Handler) readMeta(s *statement) error {
	m := Meta{Directives: s.args}
	// No directive starts with a star or has a slash, so a pattern that lacks its first one is caught too.
	if len(s.args) > 0 && (strings.HasPrefix(s.args[0], "*") || strings.Contains(s.args[0], "/") && !strings.HasPrefix(s.args[0], "unavailable_after")) {
		m.Pattern, m.Directives = s.args[0], s.args[1:]
	}
	err := s.readBlock(options{
		"name":    once(word(&m.Name)),
		"for":     words(&m.For),
		"replace": toggle(&m.Replace),
	})
	h.Meta = append(h.Meta, m)
	return err
}

func (h *Handler) readVerify(s *statement) error {
	h.Verify = new(Verify)
	return s.readOnlyBlock(options{"resolver": once(word(&h.Verify.Resolver)), "direct": toggle(&h.Verify.Direct)})
}

func (h *Handler) readCrawlDelay(s *statement) error {
	h.CrawlDelay = new(CrawlDelay)
	return s.readOnlyBlock(options{"max": once(duration(&h.CrawlDelay.Max))})
}

// readStore quotes no argument that could be a URL, which may hold a password.
func (h *Handler) readStore(s *statement) error {
	switch {
	case len(s.args) == 0 || strings.ContainsAny(s.args[0], ":@"):
		return errors.New(`write "store redis <url>" or "store memory"`)
	case s.args[0] == "memory":
		return s.want(1, `nothing after "memory"`)
	case s.args[0] != "redis":
		return suggest.Unknown("store", s.args[0], []string{"redis", "memory"})
	}
	if err := s.want(2, `one URL after "redis"`); err != nil {
		return err
	}
	h.Store = &Store{Redis: s.args[1]}
	return nil
}

func duration(field *caddy.Duration) option {
	return func(s *statement) error {
		if err := s.want(1, "one duration, such as 30s"); err != nil {
			return err
		}
		d, err := caddy.ParseDuration(s.args[0])
		if err != nil || d <= 0 {
			return fmt.Errorf("%q is not a duration above zero, such as 30s, 5m or 1d", s.args[0])
		}
		*field = caddy.Duration(d)
		return nil
	}
}

var _ caddyfile.Unmarshaler = (*Handler)(nil)
