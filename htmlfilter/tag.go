package htmlfilter

// rawTextElements hold text, whatever it looks like. noscript is not among
// them, because crawlers that run no scripts read it as markup.
var rawTextElements = []string{"script", "style", "title", "noframes", "textarea", "iframe", "noembed", "xmp", "plaintext"}

// bodyElements are those that count for more than where the head ends.
var bodyElements = append([]string{"meta", "noindex", "template", "svg", "math"}, rawTextElements...)

// A tag is what the scanner knows of a start or end tag.
type tag struct {
	nameBytes   [len("plaintext")]byte
	nameLen     uint8
	closing     bool // </a>
	selfClosing bool // <a/>
}

// name returns the tag's name in lower case, or "" if it is longer than any that matters.
func (t *tag) name() string { return string(t.nameBytes[:t.nameLen]) }

// endsHead reports whether a meta tag placed after t could fall outside the
// head. That includes noscript: with scripts off, an image in it ends the head.
func (t *tag) endsHead() bool {
	switch t.name() {
	case "html", "head":
		return t.closing
	case "body", "frameset", "br":
		return true
	case "meta", "link", "base", "basefont", "bgsound", "template", "script", "style", "title", "noframes":
		return false
	default:
		return !t.closing // parsers ignore other end tags in a head
	}
}
