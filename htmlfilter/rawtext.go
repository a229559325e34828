package htmlfilter

// An escape says how deep a script is in the old idiom that hid it from
// browsers without scripts. In
//
//	<script><!-- document.write("<script></script>") //--></script>
//
// only the second end tag ends the element.
type escape uint8

const (
	unescaped     escape = iota
	escaped              // after <!--
	doubleEscaped        // after <script within that
)

// scanRawText looks for the end tag of a script, style, title or the like.
func (s *scanner) scanRawText(p []byte, i int) int {
	switch c := p[i]; s.state {
	case stateRawText:
		return s.scanToRawOpen(p, i)
	case stateRawOpen:
		switch {
		case c == '!' && s.xml:
			s.expect("![cdata[", stateCDATA, stateRawText)
		case c == '!' && s.raw == "script" && s.escape == unescaped:
			s.expect("!--", stateScriptEscape, stateRawText)
		case c == '/':
			s.expect(s.raw, stateRawEndTag, stateRawText)
			i++
		case s.escape == escaped:
			s.expect("script", stateNestedScript, stateRawText)
		default:
			s.state = stateRawText
		}
	case stateScriptEscape:
		s.state, s.escape = stateRawText, escaped
	case stateNestedScript:
		s.state = stateRawText
		if endsTagName(c) {
			s.escape = doubleEscaped
		}
	case stateRawEndTag:
		switch {
		case !endsTagName(c):
			s.state = stateRawText
		case s.escape == doubleEscaped:
			s.state, s.escape = stateRawText, escaped
		default:
			s.state, s.raw = stateBeforeAttribute, ""
			s.tag.closing = true // it has the start tag's name
		}
	default:
		return len(p)
	}
	return i
}

// scanToRawOpen consumes raw text up to and including the next "<".
func (s *scanner) scanToRawOpen(p []byte, i int) int {
	end := index(p, i, '<')
	for text := p[i:end]; s.escape != unescaped && len(text) > 0; {
		n := index(text, 0, '>')
		s.remember(text[:n])
		if n == len(text) {
			break
		}
		if string(s.tail[1:]) == "--" {
			s.escape = unescaped
		}
		s.tail, text = [3]byte{}, text[n+1:]
	}
	if end == len(p) {
		return end
	}
	s.start, s.state, s.tail = s.pos+int64(end), stateRawOpen, [3]byte{}
	return end + 1
}
