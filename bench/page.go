package main

import "net/http"

var (
	largePage, strippedLargePage   = newPage(usualPage, fixedText)
	variedPage, strippedVariedPage = newPage(usualPage, variedText())
)

// pages are the files that nginx serves.
var pages = map[string][]byte{
	"small.html": smallPage, "large.html": largePage, "regions.html": variedPage, "whole.html": strippedVariedPage,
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
	sv, err := s.startServers("wrk")
	if err != nil {
		return err
	}
	proxy := proxyTo(sv.origins.plain)
	at, err := sv.serve(s.ctx, proxy, "robots\n"+proxy)
	if err != nil {
		return err
	}
	return s.race(withoutUs, crawl(at[0], "/large.html", largePage),
		rival{"A crawler's plain 100 KB page, with regions", crawl(at[1], "/large.html", strippedLargePage)})
}

func benchGzip(s *suite) error {
	sv, err := s.startServers("wrk")
	if err != nil {
		return err
	}
	fast, best := proxyTo(sv.origins.gzipFast), proxyTo(sv.origins.gzipBest)
	// The third site insists on gzip from the origin, as we do from a distant one.
	at, err := sv.serve(s.ctx, fast, "robots\n"+fast,
		"robots\nreverse_proxy "+sv.origins.gzipFast+" {\nheader_up Accept-Encoding gzip\n}",
		best, "robots\n"+best)
	if err != nil {
		return err
	}
	const work = "A crawler's 100 KB page from a gzip origin"
	if err := s.race(withoutUs, crawlWithGzip(at[0], "/regions.html", variedPage),
		rival{work + ", with regions", crawlWithGzip(at[1], "/regions.html", strippedVariedPage)},
		rival{work + " that is distant, with regions", crawlWithGzip(at[2], "/regions.html", strippedVariedPage)},
	); err != nil {
		return err
	}
	whole := func(to endpoint) *load { return crawlWithGzip(to, "/whole.html", strippedVariedPage) }
	if err := s.race(withoutUs, whole(at[0]), rival{work + ", with no region", whole(at[1])}); err != nil {
		return err
	}
	return s.race(withoutUs, whole(at[3]), rival{work + " at level 6, with no region", whole(at[4])})
}
