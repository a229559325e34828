package htmlfilter

import (
	"bytes"

	"golang.org/x/net/html"
)

// A candidate is a token that the filter may change or remove, and so holds
// back until it is whole. Tokens longer than this are never candidates.
const (
	maxComment = 256 // also a doctype or an XML declaration
	maxTag     = 8 << 10
)

// A candidateReader reads whole tokens with one Tokenizer. It never lets the
// Tokenizer reach the end of its input, after which it could not resume.
// What its methods return is valid until the next call.
type candidateReader struct {
	input     bytes.Reader
	tokenizer *html.Tokenizer
	text      []byte
}

func (c *candidateReader) read(token []byte) bool {
	c.input.Reset(token)
	defer c.input.Reset(nil) // the token may be in the caller's buffer
	if c.tokenizer == nil {
		c.tokenizer = html.NewTokenizer(&c.input)
	}
	c.tokenizer.Next()
	c.tokenizer.NextIsNotRawText()
	if len(c.tokenizer.Raw()) != len(token) {
		c.tokenizer = nil // it disagrees with the scanner, so leave the token alone
		return false
	}
	return true
}

func (c *candidateReader) comment(token []byte) marker {
	if !c.read(token) {
		return marker{}
	}
	c.text = appendMarkerText(c.text[:0], c.tokenizer.Text())
	return marker{comment: c.text}
}

// metaAttributes are a meta tag's values, with character references decoded.
type metaAttributes struct {
	name                        string
	content, httpEquiv, charset []byte
}

func (c *candidateReader) meta(token []byte) (m metaAttributes) {
	for more := c.read(token); more; {
		var key, value []byte
		switch key, value, more = c.tokenizer.TagAttr(); string(key) {
		case "name":
			m.name = MetaName(string(value))
		case "content":
			m.content = value
		case "http-equiv":
			m.httpEquiv = bytes.Trim(value, spaces)
		case "charset":
			m.charset = value
		}
	}
	return m
}

// declaredCharset returns the charset that the tag declares, if any.
func (m metaAttributes) declaredCharset() charset {
	switch {
	case len(m.charset) > 0:
		return parseCharset(string(m.charset))
	case equalFold(m.httpEquiv, "content-type"):
		return charsetAfter("charset", string(m.content))
	}
	return ""
}

// addressesRobots reports whether the tag speaks to crawlers. One for a single
// crawler can have any name, so it is known by what it forbids.
func (m metaAttributes) addressesRobots() bool {
	if m.name == "robots" {
		return true
	}
	if m.name == "" || m.name == "description" || m.name == "keywords" {
		return false
	}
	return parseList(string(m.content)).restricts()
}
