package crawler

import "strings"

// A claim is a token that may name the sender.
type claim struct {
	text   string  // as the header spells it; empty for no claim
	at     int     // its offset
	phrase *phrase // the catalogue's, if any
	family *phrase // the catalogue's phrase that it extends, if any

	announced  bool // it follows "compatible"
	inModel    bool // it stands where a device model may
	robotic    bool // it says "robot" by itself
	inExplorer bool // it stands where a toolbar's name may
}

// keep holds on to the first claim, unless that may be a device model.
func (c *claim) keep(next claim) {
	if c.text == "" || c.inModel && !next.inModel {
		*c = next
	}
}

// evidence is what one pass over a header finds. Of each kind of claim it
// keeps the first, since a sender puts its own name before those it borrows.
type evidence struct {
	header string
	index  *index
	seen   role

	operator claim // an operator's entry
	curated  claim // a built-in entry
	tool     claim // a built-in tool
	imported claim // an imported name, or a variant of a catalogued one
	declared claim // an uncatalogued name such as "FooBot"
	generic  claim // a bare word such as "crawler"

	leading    string // the first name, unless a common word comes before it
	title      string // the same with the words that follow, as in "Job Search/1.0"
	compatible string // the name after "compatible"
	late       bool   // that name comes after a browser's engine
	product    string // the name nearest before the contact address
	domain     string // a bare domain
	contact    string // a URL or e-mail address
	marked     bool   // an address is written as only robots write them
	forModel   bool   // an address stands where a device model may

	position
}

// A position is the context of the token being read.
type position struct {
	tokens     int    // read so far
	depth      int    // of comments
	comment    role   // the roles seen in the outermost open comment
	previous   role   // of the token before
	fieldStart string // the first name since the last punctuation
	borrowed   bool   // after "like"
	resume     int    // where the last matched phrase ends
}

// gather reads the header. Nearly every token of a browser's is a common word
// or a number, and this loop deals with those without a call.
func (ev *evidence) gather() {
	header, index := ev.header, ev.index
	for i := 0; i < len(header); {
		if class := classes[header[i]]; class > inTail {
			if class != space {
				ev.punctuate(class)
			}
			i++
			continue
		}
		t := tokenAt(header, i)
		i = t.end
		name := header[t.start:t.nameEnd]
		term := index.find(name, t.key)
		if (term == nil || term.role == 0) && hasLetter(name) || term != nil && len(term.phrases) > 0 {
			ev.readName(t, term)
		}
		ev.previous = 0
		if term != nil && term.role != 0 {
			ev.noteRole(term.role)
		}
		ev.tokens++
	}
}

func (p *position) punctuate(class class) {
	switch class {
	case opening:
		p.depth++
	case closing:
		if p.depth = max(p.depth-1, 0); p.depth == 0 {
			p.comment, p.previous = 0, 0
		}
	}
	p.fieldStart, p.borrowed = "", false
}

func (ev *evidence) noteRole(role role) {
	ev.seen |= role
	ev.previous, ev.borrowed = role, role == likeWord
	if ev.depth > 0 {
		ev.comment |= role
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

// readName reads a token that may be more than a common word. Its term may be nil.
func (ev *evidence) readName(t token, term *term) {
	name, tail := ev.header[t.start:t.nameEnd], ev.header[t.nameEnd:t.end]
	if t.start < ev.resume {
		return
	}
	if ev.borrowed && !isAddress(name, tail) {
		ev.borrowed = tail == ""
		return
	}
	c := claim{
		text:       name,
		at:         t.start,
		announced:  ev.previous == compatibleWord,
		inModel:    ev.inModel(),
		robotic:    declares(name),
		inExplorer: ev.comment&explorer != 0,
	}
	if term != nil {
		c.phrase = term.phraseAt(ev.header[t.start:], ev.tokens == 0)
	}
	// Only an operator's match may be an address.
	address := (c.phrase == nil || c.phrase.entry.trust != operator) && isAddress(name, tail) ||
		c.phrase == nil && ev.hasPlus(t) && isDomain(name)
	switch {
	case address:
		ev.noteAddress(t)
	case c.phrase != nil:
		ev.resume = t.start + len(c.phrase.text)
		if term.role == 0 {
			ev.noteName(c, tail)
		}
		c.text = ev.header[t.start:ev.resume]
		c.inModel = c.inModel && (!c.phrase.robotic || tail == "")
		ev.noteCatalogued(c)
	case term == nil || term.role == 0:
		ev.noteName(c, tail)
		ev.noteUncatalogued(c, tail)
	}
}

func (p *position) inModel() bool { return p.comment&(handset|compatibleWord) == handset }

// noteName keeps the names that an uncatalogued client may go by.
func (ev *evidence) noteName(c claim, tail string) {
	name := c.text
	if isBrowserName(name) {
		ev.seen |= browser
		return
	}
	if c.robotic && isGeneric(name) {
		return
	}
	if ev.fieldStart == "" {
		ev.fieldStart = name
	}
	if ev.seen == 0 {
		ev.noteLeading(c, tail)
	}
	if c.announced && ev.compatible == "" {
		ev.compatible, ev.late = name, ev.seen&browser != 0 && ev.seen&explorer == 0
	}
	if ev.contact == "" && !c.inModel && ev.generic.text == "" && (tail != "" || ev.product == "" || ev.depth == 0) {
		ev.product = name
	}
	if tail == "" && ev.domain == "" && isDomain(name) {
		ev.domain = name
	}
}

// noteLeading reads a name that no common word comes before.
func (ev *evidence) noteLeading(c claim, tail string) {
	if ev.leading == "" {
		ev.leading, ev.title = c.text, c.text
	} else if title := ev.header[:c.at+len(c.text)]; tail != "" && !strings.ContainsAny(title, "/(;,0123456789") {
		ev.title = strings.TrimSpace(title)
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
	if c.family = ev.index.family(name, ev.tokens == 0); c.family != nil {
		if rest := name[len(c.family.text)+1:]; rest == "" || isVersion(rest) {
			c.text, c.phrase, c.family = name[:len(c.family.text)], c.family, nil
			ev.noteCatalogued(c)
			return
		}
		// An everyday word, such as a tool's name, founds no family.
		if e := c.family.entry; !c.family.robotic && (e.trust == imported || e.Category.Kind() != Fetcher || e.Category == Tool) {
			c.family = nil
		}
	}
	switch {
	case c.robotic && isGeneric(name):
		if ev.generic.text == "" && ev.fieldStart != "" {
			ev.product = ev.fieldStart
		}
		ev.generic.keep(c)
	case c.robotic:
		ev.declared.keep(c)
	case c.family != nil:
		ev.imported.keep(c)
	case ev.seen&browser == 0 && declares(tail): // as in "Foo/Nutch-1.7"
		ev.declared.keep(c)
	}
}

func (ev *evidence) noteAddress(t token) {
	// People read through translators and document viewers.
	if ev.previous == viaWord && ev.seen&browser != 0 {
		return
	}
	address := ev.header[t.start:t.end]
	ev.forModel = ev.forModel || ev.inModel()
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
