package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	gptbot = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"
)

// A site is a made-up robots.txt, and URLs that a crawler might ask of it.
type site struct {
	robots []byte
	urls   []string
}

var words = strings.Fields(`about account admin archive article author blog book brand cart catalog
	category city comment content deal docs event export feed filter forum gallery guide help hotel
	image item job list login media member news offer order page photo print product profile
	report review search section service share shop sort store story tag topic travel user video wiki`)

// newSite returns the same site for the same number of rules. They are in no
// order, and every tenth has a wildcard. Half of those start with it, as in
// real files, so that no index of prefixes can rule them out.
func newSite(rules int) site {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return words[random.IntN(len(words))] }
	path := func() string { return fmt.Sprintf("/%s/%s/%s-%d", word(), word(), word(), random.IntN(100_000)) }

	file := bytes.NewBufferString("User-agent: *\n")
	var patterns []string
	for i := range rules {
		key, pattern := "Disallow", path()
		switch {
		case i%40 == 9:
			pattern = fmt.Sprintf("/*?*%s_%s=", word(), word())
		case i%40 == 29:
			pattern = fmt.Sprintf("/*/%s-%s.html$", word(), word())
		case i%20 == 19:
			pattern = fmt.Sprintf("/%s/*/%s-%s/", word(), word(), word())
		case i%10 == 4:
			key = "Allow"
		}
		patterns = append(patterns, pattern)
		fmt.Fprintf(file, "%s: %s\n", key, pattern)
	}

	// A quarter of the URLs are made to match a rule, and a quarter have a query.
	urls := make([]string, 500)
	for i := range urls {
		switch i % 4 {
		case 0:
			urls[i] = strings.NewReplacer("*", word(), "$", "").Replace(patterns[random.IntN(rules)])
		case 1:
			urls[i] = fmt.Sprintf("%s?%s=%s&page=%d", path(), word(), word(), random.IntN(50))
		default:
			urls[i] = fmt.Sprintf("%s/%s-%s-%s.html", path(), word(), word(), word())
		}
	}
	return site{file.Bytes(), urls}
}

const (
	regionStart = "<!--GooruNoindexStart-->"
	regionStop  = "<!--GooruNoindexStop-->"
)

// fixedText is the same for every story, so a page of it compresses unusually well.
func fixedText() string {
	return `Trains run again from Monday, after <em>six weeks</em> of work on the bridge. Tickets bought for
  the replacement buses stay valid until the end of the month, and season tickets are extended.`
}

// variedText returns a source of made-up prose. A page of it shrinks about
// fourfold under gzip, as real pages do.
func variedText() func() string {
	random := rand.New(rand.NewPCG(3, 4))
	vocabulary := make([]string, 3000)
	for i := range vocabulary {
		start, end := words[random.IntN(len(words))], words[random.IntN(len(words))]
		vocabulary[i] = start[:1+random.IntN(len(start))] + end[len(end)-2:]
	}
	rank := rand.NewZipf(random, 1.1, 3, uint64(len(vocabulary)-1)) // a few words are common, as in any language
	return func() string {
		text := make([]string, 45)
		for i := range text {
			text[i] = vocabulary[rank.Uint64()]
		}
		return strings.Join(text, " ") + "."
	}
}

// newPage returns a page of at least the given size, with a region in every
// 20 KB or so, and the same page without its regions.
func newPage(size int, text func() string) (page, stripped []byte) {
	const (
		head = `<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Timetables</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="/static/site.css">
<script>for (var i = 0; i < 3; i++) { window.slots.push("<div>" + i + "</div>"); }</script>
</head><body>
`
		story = `<article class="story story--plain" id="story-%[1]d">
  <h2 class="story__title"><a href="/news/2026/story-%[1]d.html?from=list">The %[2]s line reopens</a></h2>
  <img src="/media/%[2]s-%[1]d.jpg" alt="A train at the platform" width="640" height="360" loading="lazy">
  <p>%[3]s</p>
</article>
`
		foot = "</body></html>\n"
	)
	region := regionStart + "<nav><ul>" + strings.Repeat(`<li><a href="/news/">News</a></li>`, 30) + "</ul></nav>" + regionStop
	page = []byte(head)
	for i := 0; len(page) < size; i++ {
		if i%40 == 0 {
			page = append(page, region...)
		}
		page = fmt.Appendf(page, story, i, words[i%len(words)], text())
	}
	page = append(page, foot...)
	return page, bytes.ReplaceAll(page, []byte(region), nil)
}
