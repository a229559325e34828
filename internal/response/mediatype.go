package response

import (
	"bytes"
	"mime"
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/coding"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	typeHTML  = "text/html"
	typeXHTML = "application/xhtml+xml"

	sniffLen = 512 // what http.DetectContentType reads
)

// A MediaType is a body's type, in lower case, and the charset of a page.
type MediaType struct{ Name, Charset string }

// TypeOf returns the type that a Writer takes a response to have: the one that
// it declares, or else a guess from the start of its body.
func TypeOf(h http.Header, body []byte) MediaType {
	if media := declaredType(h); media.Name != "" {
		return media
	}
	return sniffedType(h, body)
}

// IsHTML reports whether a body of this type is a page, and so is filtered.
func (m MediaType) IsHTML() bool { return m.Name == typeHTML || m.Name == typeXHTML }

// FilterOptions returns the options that apply a rewrite to a page of this type.
func (m MediaType) FilterOptions(rewrite *policy.Rewrite) htmlfilter.Options {
	return htmlfilter.Options{Families: rewrite.Families, Meta: rewrite.Tags, XML: m.Name == typeXHTML, Charset: m.Charset}
}

// isText reports whether servers commonly compress this type. An event stream
// is left out, since it would hold a compressor for hours.
func (m MediaType) isText() bool {
	kind, subtype, _ := strings.Cut(m.Name, "/")
	return kind == "text" && subtype != "event-stream" ||
		strings.HasSuffix(subtype, "xml") || strings.HasSuffix(subtype, "json") || strings.HasSuffix(subtype, "javascript")
}

// declaredType reads Content-Type. Of several, browsers take the last.
func declaredType(h http.Header) MediaType {
	values := h["Content-Type"]
	if len(values) == 0 {
		return MediaType{}
	}
	value := strings.TrimSpace(values[len(values)-1])
	end := strings.IndexAny(value, ";, \t")
	if end < 0 {
		return MediaType{Name: strings.ToLower(value)}
	}
	m := MediaType{Name: strings.ToLower(value[:end])}
	if m.IsHTML() {
		// A broken parameter leaves the charset unknown, but the page is still HTML.
		_, params, _ := mime.ParseMediaType(value)
		m.Charset = params["charset"]
	}
	return m
}

// sniffedType guesses the type of a body from its first bytes.
func sniffedType(h http.Header, start []byte) MediaType {
	name, _, _ := strings.Cut(http.DetectContentType(decodedStart(h, start)), ";")
	return MediaType{Name: name}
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
	out := coding.Prefix{Max: sniffLen}
	_ = c.Decode(&out, bytes.NewReader(start)) // it fails where start is cut
	return out.Data
}
