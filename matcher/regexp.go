package matcher

import (
	"fmt"
	"regexp"
	"strings"
)

// These are the parts of a regular expression, or of a shell's pattern, that
// real paths do not have. "(planet)", "f[0]" and "/.*", for dot files, are real.
const (
	regexpClass  = `\[\^[^\]]+\]|\[[\w./-]*(?:a-z|A-Z|[01]-9|a-f)[\w./-]*\]|\[[?&/._-]{2,}\]|\\[dwS]\b`
	regexpChoice = `\((?:\?:)?([^()|]*)\|[^()]*\)\??|\{([\w.-]+),[\w.,-]+\}|\[(?:([a-z])[A-Z]|[A-Z]([a-z]))\]\b`
)

var (
	regexpSign = regexp.MustCompile(regexpClass + `|` + regexpChoice +
		`|^/?\^|\\[.?/]|\(\.[*+]\)|[/=]\.\+|\.\+(?:$|[/$])|[\w-]/\.\*|[=?]\.\*|^/\.\*[\w.?]|\w\|/`)

	choiceInPattern  = regexp.MustCompile(regexpChoice)
	anyTextInPattern = regexp.MustCompile(`\(?(?:(?:` + regexpClass + `)(?:[*+?]|\{[\d,]+\})?|\.[*+])\)?`)
	severalStars     = regexp.MustCompile(`\*{2,}`)
)

// diagnoseRegexp finds a pattern that is written as a regular expression.
func diagnoseRegexp(pattern string) string {
	if !strings.ContainsAny(pattern, `^\|[{*+`) || !regexpSign.MatchString(pattern) {
		return ""
	}
	fix := choiceInPattern.ReplaceAllString(pattern, "$1$2$3$4")
	fix, _, _ = strings.Cut(fix, "|")
	more := ""
	if strings.Contains(pattern, "|") || choiceInPattern.MatchString(pattern) {
		more = ", and a line for each other choice"
	}
	fix = severalStars.ReplaceAllString(anyTextInPattern.ReplaceAllString(fix, star), star)
	fix = "/" + strings.TrimLeft(strings.ReplaceAll(fix, `\`, ""), "^/")
	return fmt.Sprintf(`robots.txt has no regular expressions, only * and a final $, so "%s" is read letter by letter; write "%s"%s`,
		printable(pattern), printable(fix), more)
}
