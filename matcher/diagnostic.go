package matcher

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

const (
	maxDiagnostics = 100
	ungrouped      = ` before any User-agent line is ignored; put "User-agent: *" above it`
)

// A Diagnostic describes a line that does not do what its writer meant.
type Diagnostic struct {
	Line    int    `json:"line"`
	Message string `json:"message"`          // the cause, then the fix; printable
	Advice  bool   `json:"advice,omitempty"` // nothing is wrong, but it is worth knowing
}

// keyNames holds each key's proper spelling.
var keyNames = [...]string{
	UserAgent: "User-agent", Allow: "Allow", Disallow: "Disallow", CrawlDelay: "Crawl-delay", Sitemap: "Sitemap",
}

// signalKeys say how a group's crawlers may use what they fetch.
var signalKeys = []string{"Content-Signal", "Content-Usage"}

var (
	wellFormedKey = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

	// longDash matches the dashes that word processors and web pages put for a hyphen.
	longDash = regexp.MustCompile(`[^\P{Pd}-]|−`)

	// htmlEntity matches what may be one before a comment, or across its start, since the # of "&#38;" starts one.
	htmlEntity = regexp.MustCompile(`^[^#]*?(&#?\w+;)`)
)

// Diagnostics reads the file again and returns its bad lines, in order.
// After 100 of them, one more says that the list is cut.
func (r *Rules) Diagnostics() []Diagnostic {
	if strings.Count(r.text, "\x00") > len(r.text)/4 {
		return []Diagnostic{{Line: 1, Message: "the file is UTF-16 without a byte order mark, or is not text, so no line counts; save it as UTF-8"}}
	}
	if r.IsHTML() {
		return []Diagnostic{{Line: 1, Message: "the file is an HTML page with no rules, so everything is allowed; serve plain text at /robots.txt"}}
	}
	var found []Diagnostic
	grouped, last := false, 0
	for l := range r.Lines() {
		last = l.Number
		grouped = grouped || l.Key == UserAgent
		message, advice := diagnose(l, grouped)
		if message == "" || advice && slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Message == message }) {
			continue
		}
		if len(found) == maxDiagnostics {
			message = "more bad lines follow; mend those above, then check again"
		}
		if len(found) <= maxDiagnostics {
			found = append(found, Diagnostic{Line: l.Number, Message: message, Advice: advice})
		}
	}
	if r.truncated {
		found = append(found, Diagnostic{Line: last + 1, Message: "the file is over 500 KiB, so this line and the rest are ignored; shorten it with wildcards"})
	}
	return found
}

func diagnose(l Line, grouped bool) (message string, advice bool) {
	if message := diagnoseGlued(l); message != "" {
		return message, false
	}
	if l.Key == Blank || l.Key == Comment {
		return "", false
	}
	text, _, _ := strings.Cut(l.Text, "#")
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) {
			return fmt.Sprintf("crawlers read the invisible character %U as text; retype the line", r), false
		}
	}
	if m := coinedRule.FindStringSubmatch(l.field); m != nil {
		return fmt.Sprintf("%s is not a standard key, and a parser that goes by a key's start, as Google's does, reads it as %s", printable(l.field), m[1]), true
	}
	if l.Key == Unknown {
		return diagnoseUnknown(l, grouped)
	}
	name := keyNames[l.Key]
	if !grouped && l.Key != Sitemap {
		return name + ungrouped, false
	}
	if message := diagnoseValue(l); message != "" {
		return message, false
	}
	if !strings.EqualFold(l.field, name) {
		return fmt.Sprintf(`"%s" is read as %s here, but not by every crawler; write "%[2]s"`, printable(l.field), name), false
	}
	if !l.hasColon {
		return fmt.Sprintf(`the colon is missing, which not every crawler forgives; write "%s: %s"`, name, printable(l.Value)), false
	}
	return "", false
}

func diagnoseUnknown(l Line, grouped bool) (message string, advice bool) {
	field := strings.ToLower(l.field)
	near, isNear := suggest.Slip(field, signalKeys)
	if !isNear {
		near, isNear = suggest.Nearest(field, keyNames[UserAgent:])
	}
	switch isSignal := l.hasColon && isNear && strings.EqualFold(field, near); {
	case isSignal && grouped:
		return "", false
	case isSignal:
		return near + ungrouped, false
	case field == "noindex" || field == "nofollow" || field == "noarchive":
		return l.field + " does nothing in robots.txt; use a meta robots tag", false
	case isNear && !strings.EqualFold(field, near) && !strings.HasSuffix(field, "-"+strings.ToLower(near)): // "AI-Sitemap" is no slip
		return fmt.Sprintf(`the unknown key "%s" is ignored; did you mean "%s"?`, printable(l.field), near), false
	case l.hasColon && wellFormedKey.MatchString(field) && !strings.HasPrefix(l.Value, "//"): // a bare URL has a colon too
		return printable(l.field) + " is not a standard key, so most crawlers skip it, and it is not enforced", true
	}
	return fmt.Sprintf(`"%s" is ignored; write it as "Key: value" with a known key, or start it with #`, printable(trim(l.Text))), false
}

func diagnoseValue(l Line) string {
	switch l.Key {
	case UserAgent:
		return diagnoseName(l.Value)
	case Allow, Disallow:
		if m := htmlEntity.FindStringSubmatch(l.Text); m != nil && !strings.HasSuffix(html.UnescapeString(m[1]), ";") {
			return fmt.Sprintf(`robots.txt is not HTML, so "%s" does not stand for %+.8q; write the character itself`, printable(m[1]), html.UnescapeString(m[1]))
		}
		return diagnosePattern(l.Value)
	case CrawlDelay:
		if _, ok := parseDelay(l.Value); !ok {
			return fmt.Sprintf(`the delay "%s" is ignored; write a number of seconds, such as 2 or 0.5`, printable(l.Value))
		}
	case Sitemap:
		if !strings.Contains(l.Value, "://") {
			return "a sitemap needs a full URL; add the scheme and the host"
		}
	}
	return ""
}

func diagnoseName(value string) string {
	word := namesIn(value).word
	unmarked := strings.TrimFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	switch {
	case strings.Contains(strings.ToLower(value), "allow:"):
		return "the rule on this User-agent line is ignored; give it a line of its own"
	case longDash.MatchString(value):
		return fmt.Sprintf(`%+.64q has a dash that is no hyphen, so it does not name that crawler; write "%s"`, value, printable(longDash.ReplaceAllString(value, "-")))
	case word == "" && namesIn(unmarked).word != "":
		return fmt.Sprintf(`the marks around the name in %+.64q are read as part of it, so it names no crawler; write "%s"`, value, printable(unmarked))
	case word == "":
		return fmt.Sprintf(`"%s" names no crawler; write one name, or * alone`, printable(value))
	case strings.Contains(value, ",") && !strings.Contains(value, "("):
		return fmt.Sprintf(`only "%s" counts; give each name its own User-agent line`, printable(word))
	}
	return ""
}

func diagnosePattern(value string) string {
	if message := diagnoseRegexp(value); message != "" {
		return message
	}
	shown := printable(value)
	if _, ok := NewPattern(value, false); !ok && value != "" {
		fix := "/" + strings.TrimPrefix(strings.Trim(strings.ReplaceAll(value, `\`, "/"), `"'`), "./")
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			fix = u.RequestURI()
		}
		return fmt.Sprintf(`the pattern "%s" matches nothing, since it starts with neither / nor *; write "/%s"`,
			shown, printable(strings.TrimLeft(fix, "/")))
	}
	if strings.Contains(value, " /") || strings.Contains(value, "\t/") || strings.Contains(value, ",/") {
		return fmt.Sprintf(`"%s" is read as one path; give each path its own line`, shown)
	}
	if strings.Contains(value, "$*") || strings.HasSuffix(value, "$/") {
		return fmt.Sprintf(`the $ in "%s" is a plain character; to match the end of a URL, put it last`, shown)
	}
	return ""
}
