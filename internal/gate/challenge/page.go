package challenge

import (
	"cmp"
	_ "embed"
	"html"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/response"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	defaultMessage = "This page is closed to robots. If you are a person, press the button to go on."
	defaultButton  = "Continue"
)

//go:embed page.html
var pageText string

// A Page holds the operator's words. The zero Page has the default ones.
type Page struct{ Message, Button string }

// Serve answers a request for a URL that the rule disallows.
func (p Page) Serve(w http.ResponseWriter, uri string, rule matcher.Rule, probe *http.Cookie) {
	// Each value is escaped here. html/template would also respell the query, which must stay exact.
	body := os.Expand(pageText, func(name string) string {
		switch name {
		case "message":
			return escape(cmp.Or(p.Message, defaultMessage))
		case "button":
			return escape(cmp.Or(p.Button, defaultButton))
		case "line":
			return strconv.Itoa(rule.Line)
		case "rule":
			return escape(rule.String())
		case "action":
			return action(uri)
		}
		return fieldName
	})
	h := w.Header()
	response.NoStore(h)
	h["Content-Type"] = []string{"text/html; charset=utf-8"}
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	h[response.RobotsTag] = []string{"noindex"}
	// Visit.Arrive relies on this. The page says it too, since a deferred header directive may replace it.
	h["Referrer-Policy"] = []string{"no-referrer"}
	// This replaces a policy that the site may set for its own pages, which could forbid the form.
	h["Content-Security-Policy"] = []string{"default-src 'none'; style-src 'unsafe-inline'"}
	http.SetCookie(w, probe)
	w.WriteHeader(http.StatusForbidden)
	_, _ = io.WriteString(w, body) // a client that has gone needs no answer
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
