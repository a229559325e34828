package htmlfilter

// An element is a tag name, or a class of names, that the filter tells apart.
type element uint8

const (
	elemOther element = iota
	elemHTML
	elemHead
	elemBody // body, frameset
	elemBr
	elemMeta
	elemLink // link and the other void elements that belong in a head
	elemNoindex
	elemTemplate
	elemForeign // svg, math

	// The content of the rest is text, whatever it looks like. noscript is not
	// among them, because crawlers that run no scripts read it as markup.
	elemScript
	elemStyle
	elemTitle
	elemNoframes
	elemTextarea
	elemIframe
	elemNoembed
	elemXmp
	elemPlaintext
)

const maxElementName = len("plaintext")

// rawTextEnds holds what follows "<" in the tag that ends each element's text.
// Nothing ends plaintext.
var rawTextEnds = [...]string{
	elemScript:   "/script",
	elemStyle:    "/style",
	elemTitle:    "/title",
	elemNoframes: "/noframes",
	elemTextarea: "/textarea",
	elemIframe:   "/iframe",
	elemNoembed:  "/noembed",
	elemXmp:      "/xmp",
}

// lookupElement returns the element with the given lower-case name.
func lookupElement(name []byte) element {
	switch string(name) {
	case "html":
		return elemHTML
	case "head":
		return elemHead
	case "body", "frameset":
		return elemBody
	case "br":
		return elemBr
	case "meta":
		return elemMeta
	case "link", "base", "basefont", "bgsound":
		return elemLink
	case "noindex":
		return elemNoindex
	case "template":
		return elemTemplate
	case "svg", "math":
		return elemForeign
	case "script":
		return elemScript
	case "style":
		return elemStyle
	case "title":
		return elemTitle
	case "noframes":
		return elemNoframes
	case "textarea":
		return elemTextarea
	case "iframe":
		return elemIframe
	case "noembed":
		return elemNoembed
	case "xmp":
		return elemXmp
	case "plaintext":
		return elemPlaintext
	}
	return elemOther
}

func (e element) hasRawText() bool { return e >= elemScript }

// A tag is what the scanner knows of a start or end tag.
type tag struct {
	element
	closing     bool // </a>
	selfClosing bool // <a/>
}

// endsHead reports whether a meta tag placed after t could fall outside the
// head. That includes noscript: with scripts off, an image in it ends the head.
func (t tag) endsHead() bool {
	switch t.element {
	case elemHTML, elemHead:
		return t.closing
	case elemBody, elemBr:
		return true
	case elemMeta, elemLink, elemTemplate, elemScript, elemStyle, elemTitle, elemNoframes:
		return false
	default:
		return !t.closing // parsers ignore other end tags in a head
	}
}
