package htmlfilter

// A head follows a page's tokens to the place for our meta tags: before the
// first noscript in the head, or else before the token that ends the head.
// That late, a new tag cannot push the charset declaration out of the 1,024
// bytes that browsers search for it, and the page's own tags have been seen.
type head struct {
	phase     headPhase
	templates int // open template elements, whose content is inert
}

type headPhase uint8

const (
	// beforeHead lasts until the body shows itself to be a document. So neither
	// a fragment nor a PHP warning ahead of the doctype gets a tag.
	beforeHead headPhase = iota
	inHead
	afterHead
	// afterText replaces beforeHead in a body that starts with text. Only a
	// doctype at the start of a line shows such a body to be a document.
	afterText
)

// enter notes a sign of a document.
func (h *head) enter() {
	if h.phase == beforeHead && h.templates == 0 {
		h.phase = inHead
	}
}

// isOpen reports whether a tag written now would be in the head.
func (h *head) isOpen() bool { return h.phase == inHead && h.templates == 0 }

// endsAt follows the start of a tag, and reports whether our place is before it.
func (h *head) endsAt(t tag) bool {
	switch t.name() {
	case "html", "head", "title", "body", "frameset":
		if !t.closing {
			h.enter()
		}
	}
	return h.isOpen() && t.endsHead()
}

// followTemplate counts a whole template tag.
func (h *head) followTemplate(t tag, xml bool) {
	switch {
	case t.closing:
		h.templates = max(0, h.templates-1)
	case !t.selfClosing || !xml:
		h.templates++
	}
}
