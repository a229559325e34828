package crawler

import (
	"cmp"
	"strings"
)

// MaxHeader is how many bytes of a header Identify reads. The rest of a longer
// one might show it to be a person's, so there only a name that nothing could
// explain away counts, such as "Googlebot".
const MaxHeader = 1024

// Identify returns the client that sends the given User-Agent header.
// It does not allocate.
func (c *Catalog) Identify(header string) Client {
	ev := evidence{index: cmp.Or(c.added.index, c.shared.index, commonWords), cut: len(header) > MaxHeader}
	if ev.cut {
		header = wholeTokens(header[:MaxHeader])
	}
	ev.header = unquoted(header)
	ev.gather()
	return ev.judge()
}

// unquoted drops the quotes around a whole header, which some programs copy
// from their own configuration file. The closing one may have been cut off.
func unquoted(header string) string {
	if header == "" || header[0] != '\'' && header[0] != '"' {
		return header
	}
	inside := strings.TrimSuffix(header[1:], header[:1])
	if strings.Contains(inside, header[:1]) {
		return header
	}
	return inside
}

// wholeTokens drops the token that a cut may have split.
func wholeTokens(header string) string {
	n := len(header)
	for n > 0 && classes[header[n-1]] <= inTail {
		n--
	}
	return header[:n]
}
