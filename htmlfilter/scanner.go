package htmlfilter

import (
	"bytes"
	"slices"
)

// A scanner finds token boundaries as the HTML standard's tokenizer does
// (§13.2.5), but keeps none of the input and can stop and resume at any byte.
type scanner struct {
	xml bool
	// verbose asks for every event. Without it, the scanner may leave out text,
	// tag names, and tags that do not matter in a body.
	verbose bool

	pos   int64 // bytes consumed
	start int64 // where the current token starts
	tag   tag   // the current or latest tag

	skimmed int64 // how far the latest skim looked; to look there again would take quadratic time

	state   state
	quote   byte    // that opened the attribute value
	tail    [3]byte // the latest bytes, where "-->" or the like is awaited
	foreign int     // open svg and math elements

	literal       string // what is left to match in stateLiteral
	onHit, onMiss state

	raw    string // the element whose raw text this is, if any
	escape escape
}

// An event is the scanner's reason to stop. Its token runs from start to pos.
type event uint8

const (
	needInput  event = iota
	sawText          // text other than white space, possibly one piece of it
	sawTagName       // the start of a tag, far enough to know its element
	sawTag
	sawComment
	sawDoctype
	sawInstruction // <?...>
	sawBogus       // CDATA, or malformed markup that parsers take for a comment
)

type state uint8

const (
	stateText state = iota

	stateOpen        // <
	stateEndTagOpen  // </
	stateDeclaration // <!
	stateLiteral
	stateTagName

	stateLongTagName
	stateBeforeAttribute
	stateSlash
	stateAttributeName
	stateBeforeValue
	stateQuotedValue
	stateUnquotedValue

	stateComment
	stateDoctype
	stateInstruction
	stateBogus
	stateCDATA

	stateRawText
	stateRawOpen      // < in raw text
	stateRawEndTag    // </script, or the like
	stateScriptEscape // <!-- in a script
	stateNestedScript // <script after that
	statePlaintext
)

func (s state) inAttributes() bool { return stateLongTagName <= s && s <= stateUnquotedValue }

// next consumes p up to the next event, and returns how much that was.
func (s *scanner) next(p []byte) (int, event) {
	i, ev := 0, needInput
	for i < len(p) && ev == needInput {
		switch {
		case s.state == stateText:
			i, ev = s.scanText(p, i)
		case s.state == stateTagName:
			i, ev = s.scanTagName(p, i)
		case s.state.inAttributes():
			i, ev = s.scanAttributes(p, i)
		case s.state < stateTagName:
			i, ev = s.scanOpening(p, i)
		case s.state < stateRawText:
			i, ev = s.scanDeclaration(p, i)
		default:
			i = s.scanRawText(p, i)
		}
	}
	s.pos += int64(i)
	return i, ev
}

// undecided reports whether the input ends in a token whose kind is not yet known.
func (s *scanner) undecided() bool {
	return stateOpen <= s.state && s.state <= stateTagName && s.raw == ""
}

// Each scan method takes the index of an unread byte of p, and returns the index to go on from.

func (s *scanner) scanText(p []byte, i int) (int, event) {
	if !s.verbose {
		if s.pos+int64(i) >= s.skimmed {
			text, end := skim(p, i)
			i, s.skimmed = text, s.pos+int64(end)
		}
		i = index(p, i, '<')
	} else if i = skip(p, i, spaces); i < len(p) && p[i] != '<' {
		s.start = s.pos + int64(i)
		return index(p, i, '<'), sawText
	}
	if i == len(p) {
		return i, needInput
	}
	s.start, s.state = s.pos+int64(i), stateOpen
	return i + 1, needInput
}

// scanOpening reads one of the bytes that decide what kind of token "<" opens.
func (s *scanner) scanOpening(p []byte, i int) (int, event) {
	c := p[i]
	switch s.state {
	case stateOpen:
		switch {
		case isLetter(c):
			s.state, s.tag = stateTagName, tag{}
			return i, needInput
		case c == '/':
			s.state = stateEndTagOpen
		case c == '!':
			s.state = stateDeclaration
		case c == '?':
			s.state = stateInstruction
		default:
			s.state = stateText
			return i, sawText
		}
		return i + 1, needInput
	case stateEndTagOpen:
		s.state = stateBogus
		if isLetter(c) {
			s.state, s.tag = stateTagName, tag{closing: true}
		}
	case stateDeclaration:
		switch {
		case c == '-':
			s.expect("--", stateComment, stateBogus)
		case c == '[' && s.xml:
			s.expect("[cdata[", stateCDATA, stateBogus)
		default:
			s.expect("doctype", stateDoctype, stateBogus)
		}
	default:
		if lower(c) != s.literal[0] {
			s.state = s.onMiss
			break
		}
		if s.literal = s.literal[1:]; s.literal == "" {
			// The dashes that open a comment can close it too: <!-->.
			s.state, s.tail = s.onHit, [3]byte{1: c, 2: c}
		}
		i++
	}
	return i, needInput
}

// expect goes to the state hit if the input goes on with literal, in any case,
// and otherwise to miss, at the first byte that differs.
func (s *scanner) expect(literal string, hit, miss state) {
	s.state, s.literal, s.onHit, s.onMiss = stateLiteral, literal, hit, miss
}

func (s *scanner) scanTagName(p []byte, i int) (int, event) {
	for t := &s.tag; i < len(p); i++ {
		switch c := p[i]; {
		case endsTagName(c):
			s.state = stateBeforeAttribute
			if s.verbose {
				return i, sawTagName
			}
			return s.scanAttributes(p, i)
		case int(t.nameLen) == len(t.nameBytes):
			s.state, t.nameLen = stateLongTagName, 0
			return i, sawTagName
		default:
			t.nameBytes[t.nameLen] = lower(c)
			t.nameLen++
		}
	}
	return i, needInput
}

func endsTagName(c byte) bool { return c == '>' || c == '/' || isSpace(c) }

// scanAttributes looks for the ">" that ends a tag. It takes all these states
// because a quote opens a value only after "=".
func (s *scanner) scanAttributes(p []byte, i int) (int, event) {
	st := s.state
	for ; i < len(p); i++ {
		if st == stateQuotedValue {
			if i = index(p, i, s.quote); i == len(p) {
				break
			}
			st = stateBeforeAttribute
			continue
		}
		c := p[i]
		if c == '>' {
			s.tag.selfClosing = st == stateSlash
			s.finishTag()
			return i + 1, sawTag
		}
		switch st {
		case stateAttributeName:
			switch c {
			case '=':
				st = stateBeforeValue
			case '/':
				st = stateSlash
			}
		case stateBeforeAttribute, stateSlash, stateLongTagName:
			switch {
			case c == '/':
				st = stateSlash
			case isSpace(c):
				st = stateBeforeAttribute
			case st != stateLongTagName:
				st = stateAttributeName
			}
		case stateBeforeValue:
			if c == '"' || c == '\'' {
				st, s.quote = stateQuotedValue, c
			} else if !isSpace(c) {
				st = stateUnquotedValue
			}
		default:
			if isSpace(c) {
				st = stateBeforeAttribute
			}
		}
	}
	s.state = st
	return i, needInput
}

// finishTag chooses how to read what follows a tag.
func (s *scanner) finishTag() {
	s.state = stateText
	name := s.tag.name()
	isForeign := name == "svg" || name == "math"
	raw := slices.Index(rawTextElements, name)
	switch t := s.tag; {
	case isForeign && t.closing:
		s.foreign = max(0, s.foreign-1)
	case isForeign && !t.selfClosing:
		s.foreign++
	case t.closing || raw < 0:
	case t.selfClosing && (s.xml || s.foreign > 0): // HTML alone ignores the slash
	case name == "title" && s.foreign > 0: // SVG's title holds markup
	case name == "plaintext": // nothing ends it
		s.state = statePlaintext
	default:
		s.state, s.raw, s.escape = stateRawText, rawTextElements[raw], unescaped
	}
}

// scanDeclaration looks for the end of a comment, a doctype or the like.
func (s *scanner) scanDeclaration(p []byte, i int) (int, event) {
	end := index(p, i, '>')
	s.remember(p[i:end])
	if end == len(p) {
		return end, needInput
	}
	ev := s.closes(s.pos + int64(end) - s.start)
	s.remember(p[end : end+1])
	switch {
	case ev == needInput:
	case s.raw != "": // CDATA in an XML script
		s.state, ev = stateRawText, needInput
	default:
		s.state = stateText
	}
	return end + 1, ev
}

// closes returns the event of a ">" that comes length bytes into a declaration.
func (s *scanner) closes(length int64) event {
	switch tail := s.tail[:]; s.state {
	case stateComment:
		if string(tail[1:]) == "--" || string(tail) == "--!" && length >= int64(len("<!----!")) {
			return sawComment
		}
	case stateCDATA:
		if string(tail[1:]) == "]]" {
			return sawBogus
		}
	case stateInstruction:
		if !s.xml || tail[2] == '?' {
			return sawInstruction
		}
	case stateDoctype:
		return sawDoctype
	default:
		return sawBogus
	}
	return needInput
}

func (s *scanner) remember(p []byte) {
	for _, c := range p[max(0, len(p)-len(s.tail)):] {
		s.tail = [3]byte{s.tail[1], s.tail[2], c}
	}
}

// index returns the index of the first c in p from i on, or len(p).
func index(p []byte, i int, c byte) int {
	if n := bytes.IndexByte(p[i:], c); n >= 0 {
		return i + n
	}
	return len(p)
}
