package crawler

// MaxHeader is how many bytes of a header Identify reads. The rest of a longer
// one might show it to be a person's, so there only a name that nothing could
// explain away counts, such as "Googlebot".
const MaxHeader = 1024

// Identify returns the client that sends the given User-Agent header.
// It does not allocate.
func (c *Catalog) Identify(header string) Client {
	ev := evidence{header: header, index: c.index()}
	if len(header) > MaxHeader {
		ev.header = wholeTokens(header[:MaxHeader])
		ev.gather()
		return ev.judgeCut()
	}
	ev.gather()
	return ev.judge()
}

// wholeTokens drops the token that a cut may have split.
func wholeTokens(header string) string {
	n := len(header)
	for n > 0 && classes[header[n-1]] <= inTail {
		n--
	}
	return header[:n]
}
