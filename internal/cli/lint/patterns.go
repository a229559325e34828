package lint

import (
	"fmt"
	"path"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// This file finds the patterns that close more, or less, than their writer meant.

// assetsBelow completes the places where sites keep styles and scripts to the URL of one.
// A key without a slash is one application's name, and counts under any prefix.
var assetsBelow = map[string]string{
	"_next": "/static/chunks/main.js", "/_next/static": "/chunks/main.js", "_nuxt": "/entry.js", "_astro": "/index.css",
	"load.php": "?modules=startup&only=scripts", "/w": "/load.php?modules=startup&only=scripts",
	"wp-includes": "/js/jquery/jquery.min.js", "wp-content": "/themes/a/style.css", "/wp-content/themes": "/a/style.css",
	"/assets": "/main.css", "/static": "/main.css", "/css": "/main.css", "/js": "/main.js", "/*.css": "", "/*.js": "",
	"/_next/static/chunks": "/main.js", "/_next/static/css": "/main.css", "/wp-includes/js": "/jquery/jquery.min.js", "/wp-content/plugins": "/a/style.css",
	"/assets/css": "/main.css", "/assets/js": "/main.js", "/static/css": "/main.css", "/static/js": "/main.js",
}

// checkAssets notes the first rule that keeps a search engine from the styles or scripts of pages that it may read.
func (f file) checkAssets() []matcher.Diagnostic {
	var found []matcher.Diagnostic
	for _, rule := range f.probes(func(_ *record, l matcher.Line) bool { return l.Key == matcher.Disallow && assetOf(l) != "" }) {
		for _, engine := range []string{"Googlebot", "bingbot"} { // these two draw pages
			if group := f.rules.For(matcher.Agent{Name: engine}); group.Match("/").Allowed && group.Match(assetOf(rule)).Rule.Line == rule.Number {
				found = append(found, advice(rule.Number, fmt.Sprintf(
					"%s closes styles or scripts that %s needs to draw your pages; remove it, or allow those files", quote(rule), engine)))
				break
			}
		}
	}
	return firstOf(found)
}

// assetOf returns the URL of a style sheet or a script in the place that a rule names, or "".
func assetOf(rule matcher.Line) string {
	place := "/" + strings.TrimPrefix(strings.TrimRight(rule.Value, "/*?$"), "/")
	for _, key := range []string{place, strings.TrimLeft(path.Base(place), "*")} {
		if rest, ok := assetsBelow[key]; ok {
			return policy.SampleURI(place) + rest
		}
	}
	return ""
}

var escapeBrackets = strings.NewReplacer("[", "%5B", "]", "%5D")

// checkBrackets notes the first rule that misses its URLs as links spell them.
func (f file) checkBrackets() []matcher.Diagnostic {
	var found []matcher.Diagnostic
	for _, rule := range f.probes(func(_ *record, l matcher.Line) bool { return strings.ContainsAny(l.Value, "[]") }) {
		group, path := f.rules.For(matcher.Agent{Name: nameOn(f.recordAt(rule.Number).names[0])}), policy.SampleURI(rule.Value)
		if v := group.Match(path); v.Rule.Line == rule.Number && v.Allowed != group.Match(escapeBrackets.Replace(path)).Allowed {
			escaped := rule
			escaped.Value = escapeBrackets.Replace(rule.Value)
			found = append(found, advice(rule.Number, fmt.Sprintf(
				"links usually write brackets as %%5B and %%5D, which %s does not match; add %s", quote(rule), quote(escaped))))
		}
	}
	return firstOf(found)
}
