package crawler

import "strings"

// evidence is what one pass over a header finds. It decides nothing: judge does.
type evidence struct {
	header string
	cut    bool // the header goes on past what is read
	index  *index
	seen   role // of all its common words

	// The first claim of each kind.
	owners   claim // an entry that the site's owner added
	curated  claim // an entry of catalog.txt
	tool     claim // a catalogued tool
	listed   claim // a name from a public list, or a variant of a catalogued one
	declared claim // an uncatalogued name such as "FooBot"
	generic  claim // a bare word such as "crawler"
	google   claim // an uncatalogued name such as "Google-Foo"
	worker   claim // a name such as "FooMonitor"

	// The names that an uncatalogued client may go by.
	leading          string // the first name, unless a common word comes before it
	title            string // the same with the words that follow, as in "Job Search/1.0"
	compatible       string // the name after "compatible"
	compatibleIsLate bool   // that name comes after a browser's engine
	product          string // the name nearest before the contact address
	productTail      string // what follows that name, such as "/1.0"
	nearCompatible   bool   // that name shares a comment with "compatible"

	contact        contact
	addressInModel bool   // an address stands where a device's model may
	domain         string // the first name that looks like a host's

	position
}

// A position is the context of the token being read.
type position struct {
	tokens     int    // read so far
	depth      int    // of comments
	comment    role   // the roles seen in the outermost open comment
	previous   role   // of the token before
	lastName   int    // the offset of the last name that was no common word
	fieldStart string // the first name since the last punctuation
	borrowed   bool   // after "like"
	resume     int    // where the last matched phrase ends
}

// gather reads the header. Nearly every token of a browser's is a common word
// or a number, which needs no more than one look in the index.
func (ev *evidence) gather() {
	header := ev.header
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
		term := ev.index.find(name, t.key)
		common := term != nil && term.role != 0
		if !common && hasLetter(name) || term != nil && len(term.phrases) > 0 {
			ev.readName(t, term)
		} else if t.afterSlash(header) > 0 {
			ev.readAfterSlash(t, claim{})
		}
		ev.previous = 0
		if common {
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

func (p *position) inModel() bool { return p.comment&(handset|compatibleWord) == handset }

func (ev *evidence) noteRole(role role) {
	ev.seen |= role
	ev.previous, ev.borrowed = role, role == likeWord
	if ev.depth > 0 {
		ev.comment |= role
	}
}

// claimAt returns a claim to the name that starts at the given offset.
func (ev *evidence) claimAt(at int, name, tail string) claim {
	return claim{
		text:       name,
		at:         at,
		announced:  ev.previous == compatibleWord,
		robotic:    declares(name),
		inModel:    ev.inModel(),
		inExplorer: ev.comment&explorer != 0,
		introduced: hasVersion(tail),
	}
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
	c := ev.claimAt(t.start, name, tail)
	if term != nil {
		c.phrase = term.phraseAt(ev.header[t.start:], ev.tokens == 0)
	}
	// Only an owner's match may be an address.
	isOwners := c.phrase != nil && c.phrase.entry.trust == owner
	if !isOwners && isAddress(name, tail) || c.phrase == nil && ev.hasPlus(t) && isDomain(name) {
		ev.noteAddress(t)
		if tail == "" { // as in "www.lantern-linkchecker.example"
			ev.noteWorker(c)
		}
		return
	}
	common := term != nil && term.role != 0
	if !common {
		ev.noteName(c, tail)
		ev.noteWorker(c)
	}
	switch {
	case c.phrase != nil:
		ev.resume = t.start + len(c.phrase.text)
		c.text = ev.header[t.start:ev.resume]
		c.inModel = c.inModel && (!c.phrase.robotic || tail == "")
		ev.noteCatalogued(c)
	case !common:
		ev.noteUncatalogued(c)
		ev.readAfterSlash(t, c)
	}
	ev.lastName = t.start
}

// readAfterSlash reads a name that stands where a version should, as in
// "Foo/Nutch-1.7". The claim before the slash may be empty.
func (ev *evidence) readAfterSlash(t token, before claim) {
	at := t.afterSlash(ev.header)
	// Devices write their models there, as in "Build/Spider".
	if at == 0 || ev.onDevice() || ev.borrowed || t.start < ev.resume {
		return
	}
	name := ev.header[at:tokenAt(ev.header, at).nameEnd]
	c := ev.claimAt(at, name, "")
	var known *phrase
	if term := ev.index.lookup(name); term != nil {
		known = term.phraseAt(ev.header[c.at:], false)
	}
	if known == nil {
		known, _ = ev.index.family(name, false)
	}
	if known != nil && !known.robotic && !known.isDistinct() {
		known = nil
	}
	switch {
	case known != nil && (!before.exists() || known.entry.Category != Other):
		c.text, c.phrase = ev.header[c.at:c.at+len(known.text)], known
		ev.listed.keep(c)
	case !c.robotic || known == nil && ev.has(browser):
	case before.exists():
		// A crawler that is built on a framework looks for its own name first.
		before.family, before.alias = known, clip(name, maxName)
		ev.declared.keep(before)
	default:
		ev.declared.keep(c)
	}
}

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
		ev.compatible, ev.compatibleIsLate = name, ev.has(browser) && !ev.has(explorer)
	}
	if ev.contact.text == "" && !c.inModel && !ev.generic.exists() && (tail != "" || ev.product == "" || ev.depth == 0) {
		ev.product, ev.productTail, ev.nearCompatible = name, tail, ev.comment&compatibleWord != 0
	}
	// Apps are named in reverse, as "com.example.app" is.
	if ev.domain == "" && isDomain(name) && !hasPrefixFold(name, "com.") {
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
	case e.trust == owner:
		ev.owners.keep(c)
	case e.Category == Tool && e.trust == curated:
		ev.tool.keep(c)
	case e.trust == curated:
		ev.curated.keep(c)
	default:
		ev.listed.keep(c)
	}
}

func (ev *evidence) noteUncatalogued(c claim) {
	name := c.text
	family, addition := ev.index.family(name, ev.tokens == 0)
	switch {
	case family == nil:
	case addition == "" || isVersion(addition): // as in "Nutch-1.7"
		c.text, c.phrase = name[:len(family.text)], family
		ev.noteCatalogued(c)
		return
	case family.hasVariants():
		c.family = family
	}
	switch {
	case c.family == nil && isGoogleName(name) && !ev.declared.exists():
		ev.google.keep(c)
	case c.robotic && isGeneric(name):
		if !ev.generic.exists() && ev.fieldStart != "" {
			ev.product = ev.fieldStart
		}
		ev.generic.keep(c)
	case c.robotic:
		ev.declared.keep(c)
	case c.family != nil:
		ev.listed.keep(c)
	}
}

// noteWorker keeps a name that would show a program at work in a browser's header.
func (ev *evidence) noteWorker(c claim) {
	if ev.worker.exists() || c.inModel || c.phrase != nil && c.phrase.entry.Category == Tool ||
		ev.onDevice() && !holdsAny(c.text, sureWorkWords) {
		return
	}
	// No person is behind a headless browser, so there any product's name will do.
	if namesWork(c.text) || ev.tool.exists() && ev.has(browser) && !isBrowserName(c.text) {
		ev.worker = c
	}
}
