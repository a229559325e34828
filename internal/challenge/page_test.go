package challenge

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func ask(p Page, uri, pattern string, headers ...string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	w.Header().Set("CDN-Cache-Control", "max-age=600")
	w.Header().Set("Content-Security-Policy", "form-action 'none'")
	rule := matcher.Parse([]byte("User-agent: *\nDisallow: " + pattern)).For(matcher.Agent{}).Match(pattern).Rule
	d := policy.Decision{Cause: policy.Challenged, Verdict: matcher.Verdict{Rule: rule}}
	NewGuard(policy.Default(), Settings{Page: p, Secret: "secret"}).Ask(context.Background(), w, &request.Facts{URI: uri, Header: header(headers...), Arrived: start}, &d)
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
	w := ask(Page{}, "/diff", "/diff")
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
	for _, part := range []string{"closed to robots", "If the button does nothing, reload this page.", `value="Continue"`, `class="caddy-robots-button"`, `content="noindex"`, `<form method="post" class`, `name="caddy-robots-continue" value="1"`, ">Disallow: /diff</code>"} {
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
	plain, _ := parse(t, ask(Page{}, "/?a", "/a").Body.String())
	page := ask(Page{Message: markup, Button: markup}, "/"+markup+"?"+markup, "/"+markup).Body.String()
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

func TestThePageSpeaksTheVisitorsLanguage(t *testing.T) {
	for accepted, want := range map[string]string{
		"":                                       `<html lang="en" dir="ltr">`,
		"pl-PL,pl;q=0.9,en;q=0.8":                `value="Dalej"`,
		"fi, de;q=0.5":                           `<html lang="de"`,
		"en;q=0.1, he":                           `<html lang="he" dir="rtl">`,
		"zh-TW":                                  `<html lang="zh-Hant"`,
		"zh-CN":                                  `<html lang="zh-Hans"`,
		"pt-BR":                                  `<html lang="pt"`,
		"tlh":                                    `<html lang="en"`,
		"<b>;q=x":                                `<html lang="en"`,
		"fr," + strings.Repeat("en-GB,", 10_000): `<html lang="fr"`,
	} {
		if page := ask(Page{}, "/a", "/a", "Accept-Language", accepted).Body.String(); !strings.Contains(page, want) {
			t.Errorf("%.30q gives no %s, but %.60q", accepted, want, page)
		}
	}
}

func TestEveryLanguageIsWholeAndCanBeChosen(t *testing.T) {
	all, _ := languages()
	for i, w := range all {
		if slices.Contains([]string{w.Title, w.Closed, w.Busy, w.Button, w.Reload, w.Cookie, w.Rule, w.Full, w.Wait, w.Retry, w.Unsaved}, "") || wordsFor(w.Language) != &all[i] {
			t.Errorf("%+v", w)
		}
	}
}

func TestTheOwnersWordsAreNotMarkedAsTheVisitorsLanguage(t *testing.T) {
	page := ask(Page{Message: "Witaj", Button: "Dalej"}, "/a", "/a", "Accept-Language", "ar").Body.String()
	for _, want := range []string{`<html lang="ar" dir="rtl">`, `<p lang="" dir="auto">Witaj<`, `value="Dalej" lang="" dir="auto"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestTheOwnersPage(t *testing.T) {
	const own = "<h1>Żółw costs $5</h1>{form}<p>$token"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(own)
	expect.NoError(t, err)
	for saved, problem := range map[string]string{
		own: "", "\ufeff" + own: "", utf16: "", "<h1>\xaf\xf3\xb3w</h1>{form}": "not in UTF-8", "<h1>No way on</h1>": "lacks {form}",
		own + strings.Repeat(" ", maxOwnPage): "at most",
	} {
		path := filepath.Join(t.TempDir(), "page.html")
		expect.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		text, err := ReadPage(path)
		if problem == "" && text != own || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%.30q gives %.30q and %v", saved, text, err)
		}
	}
	w := ask(Page{HTML: own}, "/a", "/a", "Accept-Language", "pl")
	page := w.Body.String()
	if !strings.HasPrefix(page, "<h1>Żółw costs $5</h1><meta") || !strings.HasSuffix(page, "</form><p>$token") || !strings.Contains(page, ` lang="pl" dir="ltr">`) ||
		w.Header()["Content-Security-Policy"] != nil {
		t.Errorf("got %v and\n%s", w.Header(), page)
	}
}
