package main

import "net/http"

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
	proxy := proxyTo(s.origins.plain)
	at, err := s.serve(s.ctx, proxy, "robots\n"+proxy)
	if err != nil {
		return err
	}
	return s.race(withoutUs, crawl(at[0], "/large.html", largePage),
		rival{"A crawler's plain 100 KB page, with regions", crawl(at[1], "/large.html", strippedLargePage)})
}

func benchGzip(s *suite) error {
	proxy := proxyTo(s.origins.gzip)
	// The third site insists on gzip from the origin, as we do from a distant one.
	at, err := s.serve(s.ctx, proxy, "robots\n"+proxy,
		"robots\nreverse_proxy "+s.origins.gzip+" {\nheader_up Accept-Encoding gzip\n}")
	if err != nil {
		return err
	}
	const work = "A crawler's 100 KB page from a gzip origin"
	return s.race(withoutUs, crawlWithGzip(at[0], "/regions.html", variedPage),
		rival{work + ", with regions", crawlWithGzip(at[1], "/regions.html", strippedVariedPage)},
		rival{work + " that is distant, with regions", crawlWithGzip(at[2], "/regions.html", strippedVariedPage)})
}
