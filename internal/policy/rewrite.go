package policy

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Strip says whose pages lose which regions.
type Strip struct {
	Families    []htmlfilter.Family
	For, Except Who
}

// A Meta says who gets which directives on which URLs.
type Meta struct {
	htmlfilter.Meta // its Name is in lower case, and never empty

	Pattern   matcher.Pattern
	Written   string // Pattern, as the operator wrote it
	TagFor    Who
	HeaderFor Who
}

// DefaultMetaName is the meta name that addresses every crawler.
const DefaultMetaName = "robots"

var unlisted, _ = htmlfilter.ParseDirectives("noindex", "nofollow") // the words are valid

// A Rewrite is how one client's response differs from the origin's.
type Rewrite struct {
	Families []htmlfilter.Family // regions to remove
	Tags     []htmlfilter.Meta   // one for each name
	Headers  []htmlfilter.Meta   // X-Robots-Tag, one for each name

	OwnBody    bool // people get other HTML
	OwnHeaders bool // people get another X-Robots-Tag
	Vary       bool // HTML names User-Agent in Vary, whoever gets it
}

// Filters reports whether HTML must go through the filter.
func (r *Rewrite) Filters() bool { return len(r.Families) > 0 || len(r.Tags) > 0 }

// Changes reports whether there is anything to do.
func (r *Rewrite) Changes() bool {
	return r.Filters() || len(r.Headers) > 0 || r.OwnBody || r.OwnHeaders || r.Vary
}

// ID names what is done to the body. It is the same on every server.
func (r *Rewrite) ID() string {
	var text []byte
	for _, f := range r.Families {
		text = append(append(text, f.Name()...), 0)
	}
	for _, m := range r.Tags {
		text = fmt.Append(text, m.Name, "\x00", m.Directives.String(), m.Replace)
	}
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))
}

// Rewrite returns what happens to the response to an allowed request.
// It does not allocate when nothing does.
func (p *Policy) Rewrite(d *Decision, uri string) Rewrite {
	r := p.rewriteFor(d.Client, uri)
	if d.Verdict.Unlisted {
		m := htmlfilter.Meta{Name: DefaultMetaName, Directives: unlisted}
		r.Tags, r.Headers = merge(r.Tags, m), merge(r.Headers, m)
	}
	if d.Client != (crawler.Client{}) {
		people := p.rewriteFor(crawler.Client{}, uri)
		sameFamily := func(a, b htmlfilter.Family) bool { return a.Name() == b.Name() }
		r.OwnBody = !slices.EqualFunc(r.Families, people.Families, sameFamily) || !slices.Equal(r.Tags, people.Tags)
		r.OwnHeaders = !slices.Equal(r.Headers, people.Headers)
	}
	return r
}

func (p *Policy) rewriteFor(c crawler.Client, uri string) Rewrite {
	r := Rewrite{Vary: p.Vary}
	for i := range p.Strips {
		if s := &p.Strips[i]; p.selects(s.For, c) && !p.selects(s.Except, c) {
			r.Families = union(r.Families, s.Families)
		}
	}
	if len(p.Metas) == 0 {
		return r
	}
	cleaned := clean(uri)
	for i := range p.Metas {
		m := &p.Metas[i]
		if !m.Pattern.Match(uri) && (cleaned == uri || !m.Pattern.Match(cleaned)) {
			continue
		}
		if p.selects(m.TagFor, c) {
			r.Tags = merge(r.Tags, m.Meta)
		}
		if p.selects(m.HeaderFor, c) {
			r.Headers = merge(r.Headers, m.Meta)
		}
	}
	return r
}

func union(have, more []htmlfilter.Family) []htmlfilter.Family {
	for _, f := range more {
		if !slices.ContainsFunc(have, func(g htmlfilter.Family) bool { return g.Name() == f.Name() }) {
			have = append(have, f)
		}
	}
	return have
}

func merge(metas []htmlfilter.Meta, m htmlfilter.Meta) []htmlfilter.Meta {
	i := slices.IndexFunc(metas, func(o htmlfilter.Meta) bool { return o.Name == m.Name })
	if i < 0 {
		return append(metas, m)
	}
	metas[i].Directives = metas[i].Directives.Merge(m.Directives)
	metas[i].Replace = metas[i].Replace || m.Replace
	return metas
}
