package replay

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	maxExamples = 3

	searchDoubt   = "A search engine: what it cannot fetch may drop out of its results."
	wildcardDoubt = "It broke only rules with a wildcard, and is not known to read wildcards, so it may have meant to obey. " +
		`To judge it without them, put "dialect classic" in its client block.`
)

var (
	// wildcardVendors say that their crawlers read * and $, or follow RFC 9309,
	// which requires that. The list is model-compiled, and has not been checked against their pages.
	wildcardVendors = []string{"Google", "Microsoft", "Yahoo", "Yandex", "Baidu", "Apple", "Amazon", "Seznam", "Naver", "Ahrefs", "Majestic", "Moz", "Common Crawl"}

	// frameworks are what people build their own crawlers on. Their parsers read wildcards.
	frameworks = []string{"scrapy", "nutch", "stormcrawler", "colly"}

	// crawlWords leave no doubt about what a client does. "bot" does, since chat
	// and monitoring services call themselves that too.
	crawlWords = []string{"crawl", "spider", "scrap", "harvest"}
)

// A doubt is what speaks for letting a refused client in.
type doubt struct {
	identity     string // why who it is speaks for it, if it does
	wildcardOnly bool   // a crawler that knows no wildcards could have made all its refused requests

	header   string // of its first refused request, which decides who it is
	examples []Example
}

func newDoubt(d *policy.Decision, header string) *doubt {
	c, lower := d.Client, strings.ToLower(header)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	out := &doubt{header: printable.Excerpt(header)}
	switch {
	case c.Entry != nil && c.Category == crawler.Search && !slices.ContainsFunc(frameworks, func(name string) bool { return strings.HasPrefix(strings.ToLower(c.Name), name) }):
		out.identity = searchDoubt
	case c.Entry != nil, d.Group.Name() != "*": // the catalogue knows it, or the owner has named it
	case says("search") || !says(frameworks...) && !says(crawlWords...):
		out.identity = "Not in the catalogue: " + printable.Excerpt(c.Reason()) + "."
	}
	out.wildcardOnly = !says(frameworks...) && (c.Entry == nil || !slices.Contains(wildcardVendors, c.Entry.Vendor))
	return out
}

// record takes one of the client's refused requests.
func (t *doubt) record(d *policy.Decision, uri string, rules *matcher.Rules) {
	if t.wildcardOnly {
		classic := d.Agent
		classic.Dialect = matcher.Classic
		t.wildcardOnly = strings.ContainsAny(d.Verdict.Rule.Pattern, "*$") && rules.For(classic).Match(uri).Allowed
	}
	if t.identity != "" || t.wildcardOnly {
		t.offerExample(d, uri)
	}
}

// why returns the reasons for the doubt, or "" if there is none.
func (t *doubt) why() string {
	if t.wildcardOnly {
		return strings.TrimSpace(t.identity + " " + wildcardDoubt)
	}
	return t.identity
}

// offerExample keeps the first few paths. The last gives way to one that another line refuses.
func (t *doubt) offerExample(d *policy.Decision, uri string) {
	if len(t.examples) == maxExamples && slices.ContainsFunc(t.examples, func(e Example) bool { return e.Line == d.Line() }) {
		return
	}
	path := pathExcerpt(uri)
	if !slices.ContainsFunc(t.examples, func(e Example) bool { return e.Path == path }) {
		t.examples = append(t.examples[:min(len(t.examples), maxExamples-1)], Example{Path: path, Line: d.Line(), Rule: printable.Excerpt(d.Rule())})
	}
}
