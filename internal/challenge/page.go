package challenge

import (
	"cmp"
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

	"github.com/caddyrobots/caddy-robots/internal/response"
	"github.com/caddyrobots/caddy-robots/matcher"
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

// Serve asks a visitor to press. The rule is the one that disallows the URL, or the zero Rule if the site is only busy.
func (p Page) Serve(w http.ResponseWriter, k *Key, v Visit, rule matcher.Rule) {
	arrival, words := v.arrival(), wordsFor(v.Header.Get("Accept-Language"))
	token := k.seal(v, arrival)
	// The press has a Referer only if the visit had one from the site.
	referrers := "no-referrer"
	if arrival.isClick() {
		referrers = "same-origin"
	}
	message, why := words.Busy, ""
	if rule.Line != 0 {
		message, why = words.Closed, fmt.Sprintf(`%s %d: <code lang="" dir="ltr">%s</code>`, escape(words.Rule), rule.Line, escape(rule.String()))
	}
	// Each value is escaped here. html/template would also respell the query, which must stay exact.
	values := map[string]string{
		"language": words.attributes(), "title": escape(words.Title), "reload": escape(words.Reload), "cookie": escape(words.Cookie), "why": why,
		"message": escape(cmp.Or(p.Message, message)), "messageLanguage": attributesOfOwn(p.Message),
		"button": escape(cmp.Or(p.Button, words.Button)), "buttonLanguage": attributesOfOwn(p.Button),
		"action": action(v.URI), "pressField": pressField, "arrivalField": arrivalField, "token": token, "referrers": referrers,
	}
	fill := func(text string) string { return os.Expand(text, func(name string) string { return values[name] }) }
	body := strings.ReplaceAll(cmp.Or(p.HTML, fill(pageText)), formMark, fill(formText))

	h := w.Header()
	response.NoStore(h)
	h["Content-Type"] = []string{"text/html; charset=utf-8"}
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	h[response.RobotsTag] = []string{"noindex"}
	// The form says this too, since a deferred header directive may replace it.
	h["Referrer-Policy"] = []string{referrers}
	// A policy that the site sets for its own pages could forbid the form. The owner's page may load what it likes.
	if delete(h, "Content-Security-Policy"); p.HTML == "" {
		h["Content-Security-Policy"] = []string{"default-src 'none'; style-src 'unsafe-inline'"}
	}
	for _, cookie := range append(v.oldProbes(), v.cookie(v.forURL(probeCookie), token)) {
		http.SetCookie(w, cookie)
	}
	w.WriteHeader(http.StatusForbidden)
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
