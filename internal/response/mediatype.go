package response

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/coding"
)

const (
	typeHTML  = "text/html"
	typeXHTML = "application/xhtml+xml"

	sniffLen = 512 // what http.DetectContentType reads
)

type mediaType struct{ name, charset string }

func (m mediaType) isHTML() bool { return m.name == typeHTML || m.name == typeXHTML }

// declaredType reads Content-Type. Of several, browsers take the last.
func declaredType(h http.Header) mediaType {
	values := h["Content-Type"]
	if len(values) == 0 {
		return mediaType{}
	}
	value := strings.TrimSpace(values[len(values)-1])
	end := strings.IndexAny(value, ";, \t")
	if end < 0 {
		return mediaType{name: strings.ToLower(value)}
	}
	m := mediaType{name: strings.ToLower(value[:end])}
	if m.isHTML() {
		// A broken parameter leaves the charset unknown, but the page is still HTML.
		_, params, _ := mime.ParseMediaType(value)
		m.charset = params["charset"]
	}
	return m
}

// sniffedType guesses the type of a body from its first bytes.
func sniffedType(h http.Header, start []byte) mediaType {
	name, _, _ := strings.Cut(http.DetectContentType(decodedStart(h, start)), ";")
	return mediaType{name: name}
}

// canSniff reports whether more bytes are unlikely to change sniffedType's answer.
func canSniff(h http.Header, start []byte) bool {
	text := bytes.TrimSpace(decodedStart(h, start))
	return len(text) > 0 && (text[0] != '<' || bytes.IndexByte(text, '>') > 0)
}

func decodedStart(h http.Header, start []byte) []byte {
	c := coding.Of(h)
	if c == coding.Identity || !c.Known() {
		return start
	}
	var out prefix
	_ = c.Decode(&out, bytes.NewReader(start)) // it fails where start is cut
	return out
}

// A prefix keeps the first sniffLen bytes, and fails after them.
type prefix []byte

func (b *prefix) Write(p []byte) (int, error) {
	n := min(len(p), sniffLen-len(*b))
	if *b = append(*b, p[:n]...); n < len(p) {
		return n, io.ErrShortWrite
	}
	return n, nil
}

// keepKnownCodings stops the origin from choosing a coding that we cannot undo.
func keepKnownCodings(h http.Header) {
	var kept []string
	offers := splitList(h["Accept-Encoding"])
	for _, offer := range offers {
		name, _, _ := strings.Cut(strings.ToLower(offer), ";")
		if name = strings.TrimSpace(name); name == "identity" || coding.Coding(name).Known() {
			kept = append(kept, offer)
		}
	}
	switch len(kept) {
	case len(offers):
	case 0:
		delete(h, "Accept-Encoding")
	default:
		h.Set("Accept-Encoding", strings.Join(kept, ", "))
	}
}
