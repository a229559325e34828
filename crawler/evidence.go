package crawler

import "strings"

// A claim is a token that may name the sender.
type claim struct {
	text   string  // as the header spells it; empty for no claim
	at     int     // its offset
	phrase *phrase // the catalogue's, if any
	family *phrase // the catalogue's phrase that it extends, if any

	announced bool // it follows "compatible"
	inModel   bool // it stands where a device model may
}

// evidence is what one pass over a header finds. Of each kind of claim it
// keeps the first, since a sender puts its own name before those it borrows.
type evidence struct {
	header string
	index  *index
	seen   role

	operator claim // an operator's entry
	curated  claim // a built-in entry
	tool     claim // a built-in tool, which any other claim outranks
	imported claim // an imported name
	declared claim // an uncatalogued name such as "FooBot"
	generic  claim // a bare word such as "crawler", with the name before it as text

	leading    string // the first name, unless a common word comes before it
	compatible string // the name after "compatible"
	product    string // the last name with a version before the contact address
	domain     string // a bare domain
	contact    string // a URL or e-mail address
	marked     bool   // an address is written as only robots write them

	position
}

// A position is the context of the token being read.
type position struct {
	depth      int    // of comments
	comment    role   // the roles seen in the outermost open comment
	fieldStart string // the first name since the last punctuation
	previous   role   // of the token before
	borrowed   bool   // after "like"
	started    bool   // a token has been read
	resume     int    // where the last matched phrase ends
}

func (ev *evidence) gather() {
	header := ev.header
	for i := 0; i < len(header); {
		switch classes[header[i]] {
		case inName, inTail:
			t := tokenAt(header, i)
			ev.read(t)
			ev.started = true
			i = t.end
			continue
		case space:
			i++
			continue
		case opening:
			ev.depth++
		case closing:
			if ev.depth = max(ev.depth-1, 0); ev.depth == 0 {
				ev.comment, ev.previous = 0, 0
			}
		case fieldEnd:
		}
		ev.fieldStart, ev.borrowed = "", false
		i++
	}
}

func (ev *evidence) read(t token) {
	name := ev.header[t.start:t.nameEnd]
	term := ev.index.find(name, t.key)
	var role role
	if term != nil {
		role = term.role
	}
	if role == 0 || term.phrases != nil {
		ev.readName(t, term)
	}
	if role != 0 {
		ev.seen |= role
		ev.borrowed = role == likeWord
		if ev.depth > 0 {
			ev.comment |= role
		}
	}
	ev.previous = role
}

// readName reads a token that may be more than a common word. Its term may be nil.
func (ev *evidence) readName(t token, term *term) {
	name, tail := ev.header[t.start:t.nameEnd], ev.header[t.nameEnd:t.end]
	if ev.borrowed || t.start < ev.resume {
		ev.borrowed = ev.borrowed && tail == ""
		return
	}
	c := claim{text: name, at: t.start, announced: ev.previous == compatibleWord}
	c.inModel = ev.comment&handset != 0 && ev.comment&compatibleWord == 0
	if term != nil {
		c.phrase = term.phraseAt(ev.header[t.start:], !ev.started)
		if c.phrase != nil {
			ev.resume = t.start + len(c.phrase.text)
			c.text = ev.header[t.start:ev.resume]
			ev.noteCatalogued(c)
		}
		if term.role != 0 {
			return
		}
	}
	if c.phrase == nil && isAddress(name, tail) {
		ev.noteAddress(t)
		return
	}
	if !hasLetter(name) {
		return
	}
	ev.noteName(c, tail)
	if c.phrase == nil {
		ev.noteUncatalogued(c, tail)
	}
}

func hasLetter(name string) bool {
	for i := range len(name) {
		if isLetter(name[i]) || name[i] >= 0x80 {
			return true
		}
	}
	return false
}

// noteName keeps the names that an uncatalogued client may go by.
func (ev *evidence) noteName(c claim, tail string) {
	name := c.text
	if isGeneric(name) {
		return
	}
	if ev.fieldStart == "" {
		ev.fieldStart = name
	}
	if ev.leading == "" && ev.seen == 0 {
		ev.leading = name
	}
	// Firms put "compatible; TheirName" before MSIE in their staff's browsers.
	if c.announced && ev.compatible == "" && (tail != "" || ev.seen&browser == 0 || ev.comment&explorer == 0) {
		ev.compatible = name
	}
	if tail != "" && ev.contact == "" {
		ev.product = name
	}
	if tail == "" && ev.domain == "" && isDomain(name) {
		ev.domain = name
	}
	if n := len(name) - len("browser"); n > 0 && equalFold(name[n:], "browser") {
		ev.seen |= browser
	}
}

func (ev *evidence) noteCatalogued(c claim) {
	switch e := c.phrase.entry; {
	case e.trust == operator:
		ev.operator.keep(c)
	case e.Category == Tool:
		ev.tool.keep(c)
	case e.trust == curated:
		ev.curated.keep(c)
	default:
		ev.imported.keep(c)
	}
}

func (ev *evidence) noteUncatalogued(c claim, tail string) {
	name := c.text
	if c.family = ev.index.family(name, !ev.started); c.family != nil {
		if rest := name[len(c.family.text)+1:]; rest == "" || isVersion(rest) {
			c.text, c.phrase, c.family = name[:len(c.family.text)], c.family, nil
			ev.noteCatalogued(c)
			return
		}
	}
	switch {
	case isGeneric(name):
		// Toolbars are called anything, so here a bare word is as weak as a model.
		c.inModel = c.inModel || ev.comment&explorer != 0 && ev.seen&explorer != 0 && tail == ""
		ev.generic.keep(c)
		if ev.product == "" {
			ev.product = ev.fieldStart
		}
	case declares(name):
		ev.declared.keep(c)
	case c.family != nil && c.family.entry.trust != imported && c.family.entry.Category != Tool:
		ev.imported.keep(c)
	case !c.inModel && ev.seen&browser == 0 && declares(tail):
		// "Foo/Nutch-1.7"
		ev.declared.keep(c)
	}
}

// keep holds on to the first claim, unless that may be a device model.
func (c *claim) keep(next claim) {
	if c.text == "" || c.inModel && !next.inModel {
		*c = next
	}
}

func (ev *evidence) noteAddress(t token) {
	address := ev.header[t.start:t.end]
	// Toolbars advertise in Internet Explorer's comment.
	marked := ev.hasPlus(t) && ev.comment&explorer == 0 || declares(address)
	if ev.contact == "" || marked && !ev.marked {
		ev.contact, ev.marked = address, marked
	}
}

// hasPlus reports whether a token has the "+" of "+https://…", and not one that stands for a space.
func (ev *evidence) hasPlus(t token) bool {
	before, ok := strings.CutSuffix(ev.header[:t.start], "+")
	return ok && (strings.HasSuffix(before, "(") || strings.HasSuffix(before, "+") || strings.Contains(before, " "))
}
