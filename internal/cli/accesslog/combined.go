package accesslog

import (
	"strconv"
	"strings"
)

// parseCombined reads
//
//	[vhost] client ident user [time] "request" status size "referer" "agent" ...
func parseCombined(line string, r *Request) outcome {
	head, rest, ok := strings.Cut(line, `] "`)
	open := strings.LastIndexByte(head, '[')
	if !ok || open < 0 {
		return unknownFormat
	}
	r.Time = parseTime(head[open+1:])
	r.Host, r.remote = parties(head[:open])

	request, rest, ok := cutQuoted(rest)
	status, rest := cutWord(rest)
	size, rest := cutWord(rest)
	if !ok || len(status) != 3 && status != "-" {
		return brokenCombined
	}
	if r.Size, ok = parseSize(size); !ok {
		return brokenCombined
	}
	for range 2 { // the referer, then the agent
		if !strings.Contains(rest, `"`) {
			return noAgentCombined
		}
		if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			r.UserAgent, rest, ok = cutQuoted(rest)
		}
		if !ok {
			return brokenCombined
		}
	}
	r.UserAgent = unescape(undash(r.UserAgent))

	// The target may hold spaces, and HTTP/0.9 has no protocol after it.
	method, target, _ := strings.Cut(unescape(request), " ")
	if i := strings.LastIndexByte(target, ' '); i >= 0 && strings.HasPrefix(target[i:], " HTTP/") {
		target = target[:i]
	}
	r.Method = method
	return r.setTarget(target)
}

// parties finds the virtual host and the client in what precedes the time.
// It counts back from the ident field, which is a dash on every server in use,
// because a user's name may hold spaces and syslog adds words in front.
func parties(head string) (host, remote string) {
	before, _, ok := strings.Cut(head, " - ")
	if !ok {
		remote, _ = cutWord(head)
		return "", remote
	}
	before, _, _ = strings.Cut(before, ",") // X-Forwarded-For starts with the client
	space := strings.LastIndexByte(before, ' ')
	host, remote = before[:max(space, 0)], before[space+1:]
	if strings.Contains(host, " ") {
		host = ""
	}
	return undash(host), remote
}

func cutWord(s string) (word, rest string) {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	if i := strings.IndexByte(s, ' '); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

// cutQuoted cuts s around its first quotation mark that no backslash escapes.
func cutQuoted(s string) (before, after string, found bool) {
	end := stringEnd(s, 0)
	if end < 0 {
		return "", "", false
	}
	return s[:end-1], s[end:], true
}

// unescape undoes \xNN, which both servers write, and Apache's \", \\ and \t.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		c, rest := s[0], s[1:]
		if c == '\\' {
			if r, multibyte, tail, err := strconv.UnquoteChar(s, '"'); err == nil && !multibyte {
				c, rest = byte(r), tail
			}
		}
		out, s = append(out, c), rest
	}
	return string(out)
}
