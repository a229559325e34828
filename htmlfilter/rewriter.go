package htmlfilter

import (
	"bytes"
	"slices"
	"strings"
)

// A rewriter acts on the scanner's events. Its input is in a charset that
// extends ASCII.
//
// Its output does not depend on how the input is split, because whether a token
// is a candidate depends only on its kind and length, and a token that could
// still become one is always held.
type rewriter struct {
	scan    scanner
	out     splicer
	lead    lead
	text    preamble
	head    head
	regions regions
	reader  candidateReader

	metas   []metaState
	charset charset // from the byte order mark, the header or the page, in that order
	xhtml   bool    // new tags are self-closing

	passing bool   // the rest goes through unread
	skipped string // why, unless it is JSON
}

type metaState struct {
	Meta
	present bool // the page has a tag of this name
}

func (r *rewriter) write(p []byte) {
	r.out.chunk = p
	if r.lead.kind == bodyUnknown {
		r.readLead(p)
	}
	for len(p) > 0 && !r.passing && r.out.err == nil {
		r.scan.verbose = r.head.phase == beforeHead || r.head.phase == inHead
		n, ev := r.scan.next(p)
		if r.lead.kind == bodyUnknown || r.head.phase == afterText {
			r.text.read(p[:n])
		}
		p = p[n:]
		r.handle(ev)
	}
	if r.mayBeCandidate() {
		r.flush(r.scan.start)
		r.out.hold(len(r.out.chunk))
	} else {
		r.flush(r.out.end())
	}
	r.out.chunk = nil // it is the caller's
}

func (r *rewriter) close() {
	// A page may end in its head, but a tag cannot go inside an unfinished token.
	if r.head.isOpen() && r.scan.state == stateText && !r.scan.xml && !r.passing {
		r.addTags(r.out.end())
	}
	r.flush(r.out.end())
}

// flush is done with the input before the position to.
func (r *rewriter) flush(to int64) { r.out.advance(to, r.regions.hiding()) }

func (r *rewriter) readLead(p []byte) {
	r.lead.read(p)
	if r.lead.bom {
		r.charset = charsetUTF8
	}
	switch {
	case r.lead.kind == bodyUnknown:
	case r.lead.kind == bodyJSON:
		r.passing = true
	case r.charset.unscannable():
		r.giveUp()
	case r.lead.kind == bodyText:
		r.head.phase = afterText
	}
}

// giveUp passes the rest of the page as it is, because of its charset.
func (r *rewriter) giveUp() {
	r.passing = true
	r.skipped = "charset " + strings.ToUpper(string(r.charset))
	r.regions.finishAll(r.out.offset, false)
}

// mayBeCandidate reports whether the input ends inside a token that must be held.
func (r *rewriter) mayBeCandidate() bool {
	switch s := &r.scan; {
	case r.passing || r.out.err != nil:
		return false
	case s.state.inAttributes():
		return (s.tag.name() == "meta" || s.tag.name() == "noindex") && r.fits(maxTag)
	case s.state == stateComment:
		return len(r.regions.families) > 0 && r.fits(maxComment)
	case s.state == stateDoctype || s.state == stateInstruction:
		return r.fits(maxComment)
	default:
		return s.undecided()
	}
}

func (r *rewriter) fits(limit int64) bool { return r.scan.pos-r.scan.start <= limit }

// token returns the bytes of the candidate that has just ended.
func (r *rewriter) token() []byte { return r.out.peek(r.scan.start, r.scan.pos) }

// replaceToken writes b for the candidate that has just ended, even in a region.
func (r *rewriter) replaceToken(b []byte) {
	r.flush(r.scan.start)
	r.out.write(b)
	r.out.advance(r.scan.pos, true)
}

// keepToken saves the candidate that has just ended from any region.
func (r *rewriter) keepToken() {
	if r.regions.hiding() {
		r.flush(r.scan.start)
		r.out.advance(r.scan.pos, false)
	}
}

func (r *rewriter) handle(ev event) {
	switch ev {
	case sawText:
		if r.head.isOpen() {
			r.addTags(r.scan.start)
		}
	case sawTagName:
		// A title in an SVG image is no sign of a document.
		if r.scan.foreign == 0 && r.head.endsAt(r.scan.tag) {
			r.addTags(r.scan.start)
		}
	case sawTag:
		r.handleTag(r.scan.tag)
	case sawComment:
		if len(r.regions.families) > 0 && r.fits(maxComment) {
			r.handleComment(r.token())
		}
	case sawDoctype:
		r.handleDoctype()
	case sawInstruction:
		if r.fits(maxComment) {
			r.handleInstruction(r.token())
		}
	}
}

func (r *rewriter) handleTag(t tag) {
	switch name := t.name(); {
	case name == "template":
		r.head.followTemplate(t, r.scan.xml)
	case name == "noindex" && !t.selfClosing && r.fits(maxTag):
		r.handleMarker(marker{tag: t})
	case name == "meta" && !t.closing && r.fits(maxTag):
		r.handleMeta(r.token())
	}
}

func (r *rewriter) handleComment(token []byte) {
	if slices.ContainsFunc(r.regions.families, func(f Family) bool { return f.nonASCII }) {
		token = r.charset.toUTF8(token)
	}
	r.handleMarker(r.reader.comment(token))
}

func (r *rewriter) handleMarker(m marker) {
	if !r.regions.toggledBy(m) {
		return
	}
	r.flush(r.scan.start)
	start := r.out.offset
	r.out.advance(r.scan.pos, true)
	r.regions.toggle(m, start, r.out.offset)
}

func (r *rewriter) handleDoctype() {
	if r.scan.xml {
		return // its internal subset may go on, and no tag can stand outside the root
	}
	if r.head.phase == afterText {
		if !r.text.startsLine || r.text.isQuoted {
			return
		}
		r.head.phase = beforeHead
	}
	r.head.enter()
	if r.fits(maxComment) && containsFold(r.token(), "xhtml") {
		r.xhtml = true
	}
}

func (r *rewriter) handleInstruction(token []byte) {
	// Microsoft Word scatters <?xml:namespace ...> through plain HTML.
	if rest, ok := bytes.CutPrefix(token, []byte("<?xml")); !ok || !isSpace(rest[0]) {
		return
	}
	r.xhtml = true
	if declared := charsetAfter("encoding", string(token)); declared != "" {
		r.keepToken()
		r.declare(declared)
	}
}

// declare follows the page's own word on its charset, if it is the first word.
func (r *rewriter) declare(c charset) {
	switch {
	case r.charset != "":
	case c.isUTF16(): // untrue, or the declaration could not have been read
		r.charset = charsetUTF8
	default:
		if r.charset = c; c.unscannable() {
			r.flush(r.scan.pos)
			r.giveUp()
		}
	}
}

// mayMatter spares the Tokenizer the dozens of meta tags that a page has for others.
func (r *rewriter) mayMatter(meta []byte) bool {
	return r.regions.hiding() ||
		r.charset == "" && containsFold(meta, "charset") ||
		slices.ContainsFunc(r.metas, func(m metaState) bool { return containsFold(meta, m.name()) }) ||
		bytes.Contains(meta, []byte("&#")) // which could spell any of those
}

func (r *rewriter) handleMeta(token []byte) {
	if !r.mayMatter(token) {
		return
	}
	attrs := r.reader.meta(token)
	declared := attrs.declaredCharset()
	i := slices.IndexFunc(r.metas, func(m metaState) bool { return equalFold(attrs.name, m.name()) })
	inert, hiding := r.head.templates > 0, r.regions.hiding()
	if hiding && declared == "" && (inert || i < 0 && !attrs.addressesRobots()) {
		return
	}

	var edited []byte
	// An edit could end the string in which a script holds the tag.
	if inScript := r.head.phase == afterText && r.text.isQuoted; i >= 0 && !inScript {
		edited = r.metas[i].apply(token, string(attrs.content), inert)
	}
	if edited != nil {
		r.replaceToken(edited)
	} else {
		r.keepToken()
	}
	if hiding && r.scan.xml && !r.scan.tag.selfClosing {
		r.out.write([]byte("</meta>")) // the region takes the page's own
	}
	if declared != "" {
		r.declare(declared)
	}
}

// apply is edit, for each of the page's own tags in turn.
func (m *metaState) apply(token []byte, content string, inert bool) []byte {
	edited := m.edit(token, content)
	m.present = m.present || !inert
	if !m.Replace {
		// Yandex would let our "index" in a later tag undo this one's "noindex".
		m.Directives.words &^= parseList(content).words.overruled()
	}
	return edited
}

// addTags writes, at the position at, the tags that the page has not shown.
func (r *rewriter) addTags(at int64) {
	r.head.phase = afterHead
	var tags []byte
	for _, m := range r.metas {
		if !m.present {
			tags = m.appendTag(tags, r.xhtml)
		}
	}
	if len(tags) > 0 {
		r.flush(at)
		r.out.write(tags)
	}
}
