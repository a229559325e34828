package htmlfilter

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A Meta is a robots meta tag that documents must carry. Its directives are
// merged into each of the page's own tags of that name. If the head has none,
// a tag is added.
type Meta struct {
	Name       string // such as "googlebot"; empty means "robots"
	Directives Directives
	Replace    bool // discard the page's own directives instead of merging
}

// MetaName returns the value of a meta tag's name attribute as a [Filter]
// compares it: in ASCII lower case, without the white space around it.
func MetaName(attribute string) string { return lowerString(strings.Trim(attribute, spaces)) }

func (m Meta) name() string { return cmp.Or(m.Name, "robots") }

// appendTag appends m as a new tag, unless it has nothing to say.
func (m Meta) appendTag(dst []byte, selfClosing bool) []byte {
	content := m.Directives.String()
	if content == "" {
		return dst
	}
	end := `">`
	if selfClosing {
		end = `" />`
	}
	return append(dst, `<meta name="`+html.EscapeString(m.name())+`" content="`+content+end...)
}

// edit returns one of the page's own tags with m applied, or nil if that
// changes nothing. decoded is its content as the Tokenizer reads it.
func (m Meta) edit(token []byte, decoded string) []byte {
	attr, found := findAttribute(token, "content")
	own := string(token[attr.valueStart:attr.valueEnd])
	// Some templates write "index,&#x20;follow". Decoded text can be written
	// back only if it needs no escaping and no charset.
	if strings.Contains(own, "&") && isASCII(decoded) && html.EscapeString(decoded) == decoded {
		own = decoded
	}
	content := m.Directives.String()
	if !m.Replace {
		content = m.Directives.MergeInto(own)
	}
	if content == own {
		return nil
	}
	if !attr.quoted {
		content = `"` + strings.ReplaceAll(content, `"`, "&quot;") + `"`
	}
	switch {
	case !found:
		name, _ := findAttribute(token, "name")
		attr.valueStart, attr.valueEnd = name.end, name.end
		content = " content=" + content
	case !attr.hasValue:
		content = "=" + content
	}
	return slices.Concat(token[:attr.valueStart], []byte(content), token[attr.valueEnd:])
}

// An attribute locates one in a tag's bytes, which the Tokenizer cannot do.
type attribute struct {
	valueStart, valueEnd int // inside any quotes; without a value, the end of the name
	end                  int
	hasValue, quoted     bool
}

// findAttribute finds the first attribute with the given name in a whole meta tag.
func findAttribute(token []byte, name string) (attribute, bool) {
	token = token[:len(token)-len(">")]
	for i := len("<meta"); ; {
		if i = skip(token, i, spaces+"/"); i == len(token) {
			return attribute{}, false
		}
		nameEnd := seek(token, i+1, spaces+"/=")
		attr := readValue(token, nameEnd)
		if equalFold(token[i:nameEnd], name) {
			return attr, true
		}
		i = attr.end
	}
}

func readValue(token []byte, nameEnd int) attribute {
	i := skip(token, nameEnd, spaces)
	if i == len(token) || token[i] != '=' {
		return attribute{valueStart: nameEnd, valueEnd: nameEnd, end: nameEnd}
	}
	i = skip(token, i+1, spaces)
	if i < len(token) && (token[i] == '"' || token[i] == '\'') {
		end := index(token, i+1, token[i])
		return attribute{valueStart: i + 1, valueEnd: end, end: end + 1, hasValue: true, quoted: true}
	}
	end := seek(token, i, spaces)
	if end == len(token) && end > i && token[end-1] == '/' {
		end-- // whoever wrote content=index/> meant the slash for the tag
	}
	return attribute{valueStart: i, valueEnd: end, end: end, hasValue: true}
}
