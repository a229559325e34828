package matcher

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// keyInValue matches a key with the start of its value, so that a path
	// such as /wiki/Sitemap:Index is no match.
	keyInValue = regexp.MustCompile(`(?i)user-agent:\s*\S|(dis)?allow:\s*([/*]|$)|sitemap:\s*(https?:)?/|crawl-delay:\s*\d|` +
		`(host|clean-param|content-signal): `)

	// keyInComment matches a key that is joined to a comment's last word. One
	// that stands apart was commented out on purpose.
	keyInComment = regexp.MustCompile(`(?:[\pL\d]{4}|[\pL\d][./)])((?:User-[Aa]gent|Disallow|Allow|Sitemap|Crawl-delay): ?\S+\s*)$`)
)

// diagnoseGlued finds a line that holds the next one too, because a line end was lost.
func diagnoseGlued(l Line) string {
	_, comment, _ := strings.Cut(l.Text, "#")
	if m := keyInComment.FindStringSubmatch(comment); m != nil {
		return fmt.Sprintf(`a line end is missing, so "%s" is part of a comment; give it a line of its own`, printable(trim(m[1])))
	}
	if !strings.Contains(l.Value, ":") {
		return ""
	}
	at := keyInValue.FindStringIndex(l.Value)
	if at == nil {
		return ""
	}
	return fmt.Sprintf(`a line end is missing, so "%s" is read as part of the %s value, and neither line works; give it a line of its own`,
		printable(l.Value[at[0]:]), printable(l.field))
}
