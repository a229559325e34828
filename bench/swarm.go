package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	googlebot   = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	uptimeRobot = "Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)"
)

// A disguise is how a swarm sends one request.
type disguise struct {
	name, folder string
	send         func(ctx context.Context, s *floodedSite, path string) error
}

func posing(headers ...string) func(context.Context, *floodedSite, string) error {
	return func(ctx context.Context, s *floodedSite, path string) error {
		_, err := s.ask(ctx, nil, path, nil, headers...)
		return err
	}
}

var (
	asTyped = []string{"Accept", "text/html", "Accept-Language", "en", "Sec-Fetch-Site", "none", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document"}
	asClick = append(asTyped[:len(asTyped):len(asTyped)], "Sec-Fetch-Site", "same-origin", "Referer", "http://127.0.0.1/")
	asImage = []string{"Accept", "image/*", "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "no-cors", "Sec-Fetch-Dest", "image"}
)

var disguises = []disguise{
	{"Chrome's header alone", floodURL, posing()},
	{"A forged click inside the site", floodURL, posing(asClick...)},
	{"A forged request for an image", floodURL, posing(asImage...)},
	{"A library's own name", floodURL, posing("User-Agent", "python-requests/2.32.3")},
	{"A new made-up name each time", floodURL, func(ctx context.Context, s *floodedSite, path string) error {
		return s.fetch(ctx, "Z"+rand.Text()[:8]+"/1.0", path)
	}},
	{"Hanging up after 0.1 s", floodURL, func(ctx context.Context, s *floodedSite, path string) error {
		ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		return posing(asClick...)(ctx, s, path)
	}},
	{"One pass for the whole swarm", floodURL, func(ctx context.Context, s *floodedSite, path string) error { return s.browse(ctx, s.shared, path) }},
	{"A press each time", floodURL, func(ctx context.Context, s *floodedSite, path string) error { return s.browse(ctx, newJar(), path) }},
	{"A browser's headers, on allowed pages", "/wiki/", posing(asTyped...)},
	{"A named crawler, on allowed pages", "/wiki/", posing("User-Agent", gptbot)},
	{"A forged request for an image, on allowed pages", "/wiki/", posing(asImage...)},
}

// A floodedSite is a Caddy with an origin of its own.
type floodedSite struct {
	endpoint
	ctx       context.Context
	close     func()
	transport *http.Transport

	regular, shared http.CookieJar // each has a pass that is over a minute old
}

func newJar() http.CookieJar {
	jar, _ := cookiejar.New(nil) // it never fails
	return jar
}

func (sv *servers) newFloodedSite(ctx context.Context, option string) (*floodedSite, error) {
	ctx, cancel := context.WithCancel(ctx)
	origin := slowOrigin(ctx)
	s := &floodedSite{ctx: ctx, transport: &http.Transport{MaxIdleConnsPerHost: swarmRate}, regular: newJar(), shared: newJar()}
	s.close = func() { cancel(); s.transport.CloseIdleConnections(); origin.Close() }

	// A pass shows only when it ends. So one from a site that remembers for less long looks old, and we need not wait a minute.
	site := func(remember string) string {
		return fmt.Sprintf("robots {\nchallenge {\nsecret bench\nremember %s\n}\n%s\n}\n%s", remember, option, proxyTo(origin.Listener.Addr().String()))
	}
	at, err := sv.serve(ctx, site("50m"), site("1h"))
	for _, s.endpoint = range at {
		if err == nil {
			err = s.fetch(ctx, gptbot, "/") // a person never waits for robots.txt, so a crawler has it fetched
		}
		for _, jar := range []http.CookieJar{s.regular, s.shared} {
			if err == nil {
				err = s.browse(ctx, jar, floodURL)
			}
		}
	}
	return s, err
}

// swarm sends requests at a steady rate, however slow the answers are, until the site is closed.
func (s *floodedSite) swarm(d disguise) {
	start := time.Now()
	for i := 0; s.ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(swarmRate))))
		go func() { _ = d.send(s.ctx, s, fmt.Sprint(d.folder, "page-", i)) }() // a scraper takes what it gets
	}
}

// ask sends a GET, or a POST if there is a form, from a new address. Headers come as name, value, name…
func (s *floodedSite) ask(ctx context.Context, jar http.CookieJar, path string, form url.Values, headers ...string) (string, error) {
	method := http.MethodGet
	if form != nil {
		method, headers = http.MethodPost, append([]string{"Content-Type", "application/x-www-form-urlencoded"}, headers...)
	}
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	address := rand.Text()
	req.Header.Set("X-Forwarded-For", fmt.Sprintf("2001:db8::%x:%x", address[:2], address[2:4]))
	req.Header.Set("User-Agent", chrome)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := (&http.Client{Transport: s.transport, Jar: jar}).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func wantPage(body string, err error) error {
	if err == nil && body != pageBody {
		return fmt.Errorf("got %.100q", body)
	}
	return err
}

// fetch gets a page as a program does.
func (s *floodedSite) fetch(ctx context.Context, agent, path string) error {
	return wantPage(s.ask(ctx, nil, path, nil, "User-Agent", agent))
}

var hiddenField = regexp.MustCompile(`type="hidden" name="([^"]+)" value="([^"]+)"`)

// browse opens a page, and presses the button if there is one.
func (s *floodedSite) browse(ctx context.Context, jar http.CookieJar, path string) error {
	body, err := s.ask(ctx, jar, path, nil, asTyped...)
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(body, -1) {
		form.Set(field[1], field[2])
	}
	if len(form) > 0 {
		body, err = s.ask(ctx, jar, path, form, asClick...)
	}
	return wantPage(body, err)
}
