package publish

import (
	"slices"
	"strings"
)

var (
	decodeBrackets = strings.NewReplacer("%5B", "[", "%5b", "[", "%5D", "]", "%5d", "]")
	encodeBrackets = strings.NewReplacer("[", "%5B", "]", "%5D")
	decodeColons   = strings.NewReplacer("%3A", ":", "%3a", ":")
	encodeColons   = strings.NewReplacer(":", "%3A")
)

// Spellings returns a pattern as it is written, followed by its other spellings.
// Applications write [, ] and : in links both plainly and percent-encoded, and
// for crawlers those are different URLs (RFC 9309, section 2.2.2). Some encode
// the brackets and not the colon, or the reverse, so there are up to four.
func Spellings(pattern string) []string {
	all := []string{pattern}
	for _, brackets := range []string{decodeBrackets.Replace(pattern), encodeBrackets.Replace(pattern)} {
		for _, spelled := range []string{decodeColons.Replace(brackets), encodeColons.Replace(brackets)} {
			if !slices.Contains(all, spelled) {
				all = append(all, spelled)
			}
		}
	}
	return all
}
