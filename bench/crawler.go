package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

const usualPage = 100_000

var (
	largePage, strippedLargePage   = newPage(usualPage, fixedText)
	variedPage, strippedVariedPage = newPage(usualPage, variedText())
)

// pages are the files that nginx serves.
var pages = map[string][]byte{
	"small.html": smallPage, "large.html": largePage, "regions.html": variedPage, "site.css": smallStyleSheet,
}

func crawl(to endpoint, path string, body []byte) *load {
	return &load{to: to, path: path, header: http.Header{"User-Agent": {gptbot}}, status: http.StatusOK, body: body}
}

func crawlWithGzip(to endpoint, path string, body []byte) *load {
	l := crawl(to, path, body)
	l.coding = "gzip"
	l.header.Set("Accept-Encoding", "gzip")
	return l
}

func benchPage(s *suite) error {
	proxy := proxyTo(s.plain)
	at, err := s.serve(s.ctx, proxy, "robots\n"+proxy)
	if err != nil {
		return err
	}
	return s.race(withoutUs, crawl(at[0], "/large.html", largePage),
		rival{"A crawler's plain 100 KB page, with regions", crawl(at[1], "/large.html", strippedLargePage)})
}

func benchGzip(s *suite) error {
	proxy := proxyTo(s.gzip)
	// The third site insists on gzip from the origin, as we do from a distant one.
	at, err := s.serve(s.ctx, proxy, "robots\n"+proxy,
		"robots\nreverse_proxy "+s.gzip+" {\nheader_up Accept-Encoding gzip\n}")
	if err != nil {
		return err
	}
	const work = "A crawler's 100 KB page from a gzip origin"
	return s.race(withoutUs, crawlWithGzip(at[0], "/regions.html", variedPage),
		rival{work + ", with regions", crawlWithGzip(at[1], "/regions.html", strippedVariedPage)},
		rival{work + " that is distant, with regions", crawlWithGzip(at[2], "/regions.html", strippedVariedPage)})
}

const usualRules = 100

var usualSite = newSite(usualRules)

// disallowedURL returns one of the usual site's, and the rule that disallows it.
func disallowedURL() (string, matcher.Rule) {
	group := matcher.Parse(usualSite.robots).For(matcher.Agent{})
	url := usualSite.urls[slices.IndexFunc(usualSite.urls, func(url string) bool { return !group.Match(url).Allowed })]
	return url, group.Match(url).Rule
}

func benchRefusal(s *suite) error {
	path, rule := disallowedURL()
	explanation := fmt.Appendf(nil, "robots.txt line %d disallows this URL for GPTBot: %s\n", rule.Line, rule)
	refused := func(to endpoint, body []byte) *load {
		return &load{to: to, path: path, header: http.Header{"User-Agent": {gptbot}}, status: http.StatusForbidden, body: body}
	}

	// The baseline copies the header of a real refusal, so the two cannot drift apart.
	proxy := proxyTo(s.plain)
	at, err := s.serve(s.ctx, "robots\n"+proxy)
	if err != nil {
		return err
	}
	model, err := get(s.ctx, http.DefaultClient, at[0].url+path, refused(at[0], nil).header)
	if err != nil {
		return err
	}
	s.stopCaddies()
	if at, err = s.serve(s.ctx, respondAs(model), "robots\n"+proxy, refuseByRegexp()+proxy); err != nil {
		return err
	}
	return s.race("`respond` sending the same headers and body", refused(at[0], explanation),
		rival{"A refusal, 100 rules", refused(at[1], explanation)},
		rival{"A bare 403 from that `header_regexp` instead", refused(at[2], nil)})
}

// respondAs returns the directives that give this answer to every request.
func respondAs(model answer) string {
	var fields strings.Builder
	for name := range model.header {
		if name != "Date" && name != "Server" && name != "Content-Length" { // the server adds these
			fmt.Fprintf(&fields, "%s `%s`\n", name, model.header.Get(name))
		}
	}
	return fmt.Sprintf("header {\n%s}\nrespond `%s` %d", &fields, model.body, model.status)
}
