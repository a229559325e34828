package accesslog

import (
	"regexp"
	"slices"
	"strings"
)

// A wrapper reads a prefix that another program put before a server's line, and returns what follows it.
type wrapper func(r *reader, line string) (inner string, ok bool)

// wrappers may nest in any order.
var wrappers = []wrapper{
	// The "<6>" of syslog and systemd, and the length that syslog over TCP puts before it.
	cutPattern(`^(\d+ )?<\d+>`),
	(*reader).cutRFC5424,
	(*reader).cutSyslogHeader,
	(*reader).cutTimestamp,
	// The "web-1  | " of docker compose logs and docker service logs.
	cutPattern(`^[^ ]+ +\|( |$)`),
	// The "[pod/web-7d4b/nginx] " of kubectl logs --prefix.
	cutPattern(`^\[pod/[^\]"]*\]([\x00- ]|$)`),
	// The line that holds the message in journalctl's verbose and export forms.
	cutPattern(`^MESSAGE=`),
	// The "access.log.1:" that grep adds when it searches several files.
	cutPattern(`^[^ :]*[._]log[\d.-]*(\.gz)?:`),
	(*reader).cutBeforeJSON,
}

// cutPattern returns the wrapper for a prefix that holds nothing worth keeping.
func cutPattern(pattern string) wrapper {
	prefix := regexp.MustCompile(pattern)
	return func(_ *reader, line string) (string, bool) {
		found := prefix.FindString(line)
		return line[len(found):], found != ""
	}
}

// rfc5424 matches what follows the priority, up to the DATA: "1 TIME HOST APP PID ID".
var rfc5424 = regexp.MustCompile(`^1 +(-|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[^ ]*)( +[^ ]+){0,4}( |$)`)

func (r *reader) cutRFC5424(line string) (string, bool) {
	header := rfc5424.FindStringSubmatch(line)
	if header == nil {
		return "", false
	}
	r.stamp, line = header[1], line[len(header[0]):]
	return unescapeSyslog(line[len(structuredData.FindString(line)):]), true
}

// structuredData matches the DATA of RFC 5424, section 6.3.
var structuredData = regexp.MustCompile(`^(-|(\[[^ \]"=]+( [^ \]"=]+="(\\.|[^"\\])*")*\])+)( |$)`)

// cutSyslogHeader reads "TIME HOST TAG[PID]: ", as RFC 3164, syslog daemons and
// journalctl's short forms write it. They spell the time in many ways and
// languages, so it looks only for a clock among the first words, then a tag.
func (r *reader) cutSyslogHeader(line string) (string, bool) {
	const maxWords = 4 // up to the clock, and again up to the tag
	rest, stamp, timed := line, "", false
	if uptime, after, ok := cutBracketed(line); ok && strings.Trim(uptime, "0123456789. <>*") == "" {
		rest, timed = after, true // short-monotonic and short-delta
	}
	for left := maxWords; left > 0; left-- {
		var word string
		word, rest = cutWord(rest)
		switch {
		case word == "" || word == "-" || word[0] == '[' || word[0] == '"' || word[0] == '{':
			return "", false
		case word == "GET" || word == "HEAD" || word == "POST": // a W3C line, whose URL may end in a colon
			return "", false
		case isTag(word) && (timed || strings.HasSuffix(word, "]:")):
			if stamp != "" {
				r.stamp = stamp
			}
			return unescapeSyslog(rest), true
		case timed:
		case isISOTime(word) || hasShape(word, "0000000000.0"):
			stamp, timed, left = word, true, maxWords+1
		case hasShape(word, "00:00:00"):
			timed, left = true, maxWords+1
		}
	}
	return "", false
}

// isTag reports whether a word is like "nginx:" or "caddy[811]:".
func isTag(word string) bool {
	name, ok := strings.CutSuffix(word, ":")
	return ok && name != "" && !strings.HasSuffix(name, ":") && !strings.ContainsAny(name, "\"\t{#")
}

// unescapeSyslog restores the tabs and colour codes that rsyslog writes in octal.
func unescapeSyslog(message string) string {
	return strings.ReplaceAll(strings.ReplaceAll(message, "#011", "\t"), "#033[", "\x1b[")
}

// cutTimestamp reads the time that docker logs -t and kubectl logs --timestamps add.
func (r *reader) cutTimestamp(line string) (string, bool) {
	stamp, rest := cutWord(line)
	if !isISOTime(stamp) || strings.Contains(stamp, "\t") {
		return "", false
	}
	r.stamp = stamp
	return rest, true
}

// cutBeforeJSON reads any other prefix of a JSON object, which shows where it
// starts. Caddy's console format has its own words there.
func (*reader) cutBeforeJSON(line string) (string, bool) {
	start := strings.IndexByte(line, '"') - 1
	if start < 0 || line[start] != '{' || !strings.HasSuffix(trimEnd(line), "}") {
		return "", false
	}
	return line[start:], !slices.ContainsFunc(strings.Fields(line[:start]), isLevel)
}

// cutCRI reads the "TIME stdout F " of the files that Kubernetes keeps. A P in
// place of the F says that more of the line follows.
func (r *reader) cutCRI(line string) (part, stream string, more, ok bool) {
	stamp, rest := cutWord(line)
	if !isISOTime(stamp) {
		return "", "", false, false
	}
	stream, rest = cutWord(rest)
	tag, part := cutWord(rest)
	if stream != "stdout" && stream != "stderr" || tag != "F" && tag != "P" {
		return "", "", false, false
	}
	r.stamp = stamp
	return part, stream, tag == "P", true
}

// join collects the parts of a line that a container runtime split, and reads
// the line once it has the last.
func (r *reader) join(stream, part string, more bool, depth int) outcome {
	parts := r.partsOf(stream)
	if parts.Len() == 0 && !more {
		return r.parse(part, depth+1)
	}
	if parts.Len() <= maxLine {
		parts.WriteString(part)
	}
	if more {
		return isUsed
	}
	line := parts.String()
	parts.Reset()
	if len(line) > maxLine {
		return tooLong
	}
	return r.parse(line, depth+1)
}

func (r *reader) partsOf(stream string) *strings.Builder {
	if stream == "stderr" {
		return &r.parts[1]
	}
	return &r.parts[0]
}

// countUnjoined reports the parts that are left when the log ends.
func (r *reader) countUnjoined() {
	for i := range r.parts {
		if start := r.parts[i].String(); start != "" {
			r.stats.skip(unjoined, start)
		}
	}
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// withoutColours drops the terminal codes of Compose and of Caddy's console
// format. Servers escape those that a client sends.
func withoutColours(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return colourCode.ReplaceAllLiteralString(line, "")
}
