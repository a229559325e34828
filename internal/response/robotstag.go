package response

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// RobotsTag is the header that carries directives.
const RobotsTag = "X-Robots-Tag"

// labelled finds a word before a colon: a crawler's name, or a directive with a value.
var labelled = regexp.MustCompile(`(?:^|,)\s*([A-Za-z][\w.-]*)\s*:\s*`)

// MergeRobotsTags adds our directives to the origin's X-Robots-Tag lines.
func MergeRobotsTags(h http.Header, metas []htmlfilter.Meta) {
	for _, m := range metas {
		var lines []string
		merged := false
		for _, line := range h[RobotsTag] {
			switch name, list, single := SplitRobotsTag(line); {
			case name == m.Name && m.Replace:
			case name == m.Name && single:
				lines, merged = append(lines, JoinRobotsTag(m.Name, m.Directives.MergeInto(list))), true
			default:
				lines = append(lines, line)
			}
		}
		if !merged {
			lines = append(lines, JoinRobotsTag(m.Name, m.Directives.String()))
		}
		h[RobotsTag] = lines
	}
}

// JoinRobotsTag returns the line that gives directives to a meta name.
func JoinRobotsTag(name, list string) string {
	if name == policy.DefaultMetaName {
		return list
	}
	return name + ": " + list
}

// SplitRobotsTag returns whom a line addresses first, and its directives.
// If it goes on to address another crawler, words added to it would be that one's.
func SplitRobotsTag(line string) (name, list string, single bool) {
	name, list = policy.DefaultMetaName, line
	for _, at := range labelled.FindAllStringSubmatchIndex(line, -1) {
		word := strings.ToLower(line[at[2]:at[3]])
		switch {
		case strings.HasPrefix(word, "max-") || word == "unavailable_after":
		case at[0] == 0:
			name, list = word, line[at[1]:]
		default:
			return name, list, false
		}
	}
	return name, list, true
}
