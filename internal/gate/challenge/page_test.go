package challenge

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func serve(p Page, uri, pattern string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	w.Header().Set("CDN-Cache-Control", "max-age=600")
	w.Header().Set("Content-Security-Policy", "form-action 'none'")
	rule := matcher.Parse([]byte("User-agent: *\nDisallow: " + pattern)).For(matcher.Agent{}).Match(pattern).Rule
	p.Serve(w, uri, rule, Visit{}.Probe())
	return w
}

// parse returns a page's elements, and its texts and attributes as a browser reads them.
func parse(t *testing.T, page string) (elements, words []string) {
	t.Helper()
	doc, err := html.Parse(strings.NewReader(page))
	expect.NoError(t, err)
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode {
			words = append(words, n.Data)
			continue
		}
		elements = append(elements, n.Data)
		for _, a := range n.Attr {
			words = append(words, a.Key+"="+a.Val)
		}
	}
	return elements, words
}

func TestPage(t *testing.T) {
	w := serve(Page{}, "/diff", "/diff")
	for name, want := range map[string]string{
		"Cache-Control": "no-store", "CDN-Cache-Control": "", "X-Robots-Tag": "noindex", "X-Frame-Options": "",
		"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'", "Content-Length": strconv.Itoa(w.Body.Len()),
	} {
		if got := w.Header().Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if w.Code != http.StatusForbidden || !strings.HasPrefix(w.Header().Get("Set-Cookie"), probeCookie) {
		t.Errorf("got %d with %v", w.Code, w.Header())
	}
	for _, part := range []string{defaultMessage, `value="Continue"`, `<form method="post">`, `name="caddy-robots-continue" value="1"`, "line 2: <code>Disallow: /diff<"} {
		if !strings.Contains(w.Body.String(), part) {
			t.Errorf("the page lacks %s", part)
		}
	}
	for _, part := range []string{"<script", "src=", "href=", "url(", "http-equiv", "autofocus"} {
		if strings.Contains(w.Body.String(), part) {
			t.Errorf("the page has %s", part)
		}
	}
}

func TestWordsStayText(t *testing.T) {
	const markup = `"'></form><script>$message&amp;{{env`
	plain, _ := parse(t, serve(Page{}, "/?a", "/a").Body.String())
	page := serve(Page{Message: markup, Button: markup}, "/"+markup+"?"+markup, "/"+markup).Body.String()
	elements, words := parse(t, page)
	if !slices.Equal(elements, plain) || strings.Contains(page, "{{") {
		t.Errorf("the page is\n%s", page)
	}
	for _, want := range []string{markup, "value=" + markup, "action=?" + markup, "Disallow: /" + markup} {
		if !slices.Contains(words, want) {
			t.Errorf("%q lack %q", words, want)
		}
	}
}
