package htmlfilter

// An element is a tag name, or a class of names, that the filter tells apart.
type element uint8

const (
	elemOther element = iota
	elemHTML
	elemHead
	elemBody // body, frameset
	elemBr
	elemLink // link and the other void elements that belong in a head
	elemMeta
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

// elements holds each name in lower case. Any other is elemOther.
var elements = map[string]element{
	"html":      elemHTML,
	"head":      elemHead,
	"body":      elemBody,
	"frameset":  elemBody,
	"br":        elemBr,
	"link":      elemLink,
	"base":      elemLink,
	"basefont":  elemLink,
	"bgsound":   elemLink,
	"meta":      elemMeta,
	"noindex":   elemNoindex,
	"template":  elemTemplate,
	"svg":       elemForeign,
	"math":      elemForeign,
	"script":    elemScript,
	"style":     elemStyle,
	"title":     elemTitle,
	"noframes":  elemNoframes,
	"textarea":  elemTextarea,
	"iframe":    elemIframe,
	"noembed":   elemNoembed,
	"xmp":       elemXmp,
	"plaintext": elemPlaintext,
}

// mattersInBody reports whether the element counts for more than where the head ends.
func (e element) mattersInBody() bool { return e >= elemMeta }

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
