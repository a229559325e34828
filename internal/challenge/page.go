package challenge

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/response"
)

const (
	formMark   = "{form}"
	maxOwnPage = 256 << 10
)

var (
	//go:embed page.html
	pageText string
	//go:embed form.html
	formText string
)

// A Page holds what the owner has given. The zero Page is the default one.
type Page struct {
	Message, Button string
	HTML            string // as ReadPage returns it
}

// ReadPage reads the owner's own HTML.
func ReadPage(path string) (string, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxOwnPage) {
		return "", fmt.Errorf("%s is not a file of at most %d KiB", path, maxOwnPage>>10)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	switch {
	case err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return "", fmt.Errorf("%s is not in UTF-8; save it in that encoding", path)
	case !strings.Contains(text, formMark):
		return "", fmt.Errorf("%s lacks %s, which stands for the button, so nobody could get past it", path, formMark)
	}
	return text, nil
}

// Ask answers with the page that has the button. A disallowed URL is closed to robots for good. A busy site
// only says "later", since some search engines crawl under a browser's header and would drop its pages.
func (g *Guard) Ask(ctx context.Context, w http.ResponseWriter, req *request.Facts, d *policy.Decision) {
	p, v := g.settings.Page, visitOf(req)
	arrival, words := v.arrival(), wordsFor(v.Header.Get("Accept-Language"))
	token := g.key(ctx, firstWait).seal(v, arrival)
	// The press has a Referer only if the visit had one from the site.
	referrers := "no-referrer"
	if arrival.isClick() {
		referrers = "same-origin"
	}
	status, message, head, notes := http.StatusTooManyRequests, words.Busy, "", small(escape(words.Cookie))
	if rule := d.Verdict.Rule; d.Cause == policy.Challenged {
		status, message, head = http.StatusForbidden, words.Closed, `<meta name="robots" content="noindex">`
		notes += small(fmt.Sprintf(`%s %d: <code lang="" dir="ltr">%s</code>`, escape(words.Rule), rule.Line, escape(rule.String())))
		w.Header()[response.RobotsTag] = []string{"noindex"}
	} else {
		response.RetryAfter(w.Header(), d.RetryAfter)
	}
	values := map[string]string{
		"language": words.attributes(), "head": head, "title": escape(words.Title), "reload": escape(words.Reload), "notes": notes,
		"message": escape(cmp.Or(p.Message, message)), "messageLanguage": attributesOfOwn(p.Message),
		"button": escape(cmp.Or(p.Button, words.Button)), "buttonLanguage": attributesOfOwn(p.Button),
		"action": action(v.URI), "pressField": pressField, "arrivalField": arrivalField, "token": token, "referrers": referrers,
	}
	for _, cookie := range append(v.oldProbes(), v.lasting(probeLife, v.cookie(v.forURL(probeCookie), token))) {
		http.SetCookie(w, cookie)
	}
	serve(w, status, p.HTML, formText, values)
}

func small(markup string) string { return `<p class="small">` + markup + "</p>\n" }

// serve writes the owner's page, or else ours, with the given content in place of {form}.
// The caller has escaped each value. html/template would also respell the query, which must stay exact.
func serve(w http.ResponseWriter, status int, ownPage, content string, values map[string]string) {
	fill := func(text string) string { return os.Expand(text, func(name string) string { return values[name] }) }
	body := strings.ReplaceAll(cmp.Or(ownPage, fill(pageText)), formMark, fill(content))

	h := w.Header()
	response.NoStore(h)
	h["Content-Type"] = []string{"text/html; charset=utf-8"}
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	// The content says this too, since a deferred header directive may replace it.
	h["Referrer-Policy"] = []string{values["referrers"]}
	// A policy that the site sets for its own pages could forbid the form. The owner's page may load what it likes.
	delete(h, "Content-Security-Policy")
	if ownPage == "" {
		h["Content-Security-Policy"] = []string{"default-src 'none'; style-src 'unsafe-inline'"}
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // a client that has gone needs no answer
}

// attributesOfOwn marks the owner's text, if there is any, as in an unknown language whose letters give its direction.
func attributesOfOwn(text string) string {
	if text == "" {
		return ""
	}
	return ` lang="" dir="auto"`
}

// escape also hides braces, or a templates directive that stands before us would run what a client put in its URL.
func escape(text string) string { return strings.ReplaceAll(html.EscapeString(text), "{", "&#123;") }

// action returns the form's action attribute. Without one a form goes to the page's own URL, but w3m then drops the query.
// The button's empty formaction undoes it in newer browsers, which so keep the URL's fragment.
func action(uri string) string {
	_, query, ok := strings.Cut(uri, "?")
	if !ok {
		return ""
	}
	return ` action="?` + escape(escapeRaw(query)) + `"`
}
