package accesslog

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"strings"
)

// A cursor walks JSON text, and only finds the ends of the values that it
// skips. Most of a Caddy entry is headers that nobody asks for. In its
// place, gjson makes a replay of Caddy's log much slower: see docs/replay.md.
type cursor struct {
	json   string
	at     int
	broken bool
}

func (c *cursor) fail() { c.at, c.broken = len(c.json), true }

// peek returns the first byte of the next token, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.json); c.at++ {
		if b := c.json[c.at]; b > ' ' {
			return b
		}
	}
	return 0
}

// take passes over the next token if it is b.
func (c *cursor) take(b byte) bool {
	for i := c.at; i < len(c.json); i++ {
		if c.json[i] == b {
			c.at = i + 1
			return true
		}
		if c.json[i] > ' ' {
			break
		}
	}
	return false
}

// members yields the keys of the next value, if that is an object, with their
// escapes as they are. The loop's body must consume each key's value.
func (c *cursor) members(yield func(key string) bool) {
	if !c.take('{') {
		c.raw()
		return
	}
	if c.take('}') {
		return
	}
	for c.take('"') {
		start, end := c.at, stringEnd(c.json, c.at)
		if end < 0 {
			break
		}
		if c.at = end; !c.take(':') {
			break
		}
		if !yield(c.json[start : end-1]) {
			return
		}
		if !c.take(',') {
			if c.take('}') {
				return
			}
			break
		}
	}
	c.fail()
}

// raw returns the next value as it is written, or "" if it is broken.
func (c *cursor) raw() string {
	var end int
	switch c.peek() {
	case '"':
		end = stringEnd(c.json, c.at+1)
	case '{':
		if end = flatObjectEnd(c.json, c.at); end < 0 {
			end = nestedEnd(c.json, c.at)
		}
	case '[':
		end = nestedEnd(c.json, c.at)
	default:
		end = literalEnd(c.json, c.at)
	}
	if end <= c.at {
		c.fail()
		return ""
	}
	value := c.json[c.at:end]
	c.at = end
	return value
}

// text returns the next string or number, or the first of an array of them.
func (c *cursor) text() string {
	inArray := c.peek() == '['
	value := c.raw()
	if inArray && value != "" {
		value = (&cursor{json: value, at: 1}).raw()
	}
	switch {
	case value == "", value == "null", value[0] == '{', value[0] == '[':
		return ""
	case value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var s string
	if json.Unmarshal([]byte(value), &s) != nil {
		c.fail()
	}
	return s
}

// finishesSimply reports whether the text ends with one more object and then
// the current one's brace, so that it is neither cut short nor two run together.
func (c *cursor) finishesSimply() bool {
	rest := c.json[c.at:]
	return strings.HasSuffix(rest, "}}") && strings.Count(rest, "{") == 1
}

// stringEnd returns the index after the first quotation mark from i on that no
// backslash escapes, or -1.
func stringEnd(s string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i < len(s) {
		// Eight bytes at a time: most strings are too short to repay a call of IndexByte.
		if i+8 <= len(s) {
			word := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
			quotes, slashes := word^'"'*ones, word^'\\'*ones
			zeros := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs
			if zeros == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(zeros) / 8
		}
		switch s[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
		i++
	}
	return -1
}

func literalEnd(s string, i int) int {
	for i < len(s) && s[i] > ' ' && s[i] != ',' && s[i] != '}' && s[i] != ']' {
		i++
	}
	return i
}

// flatObjectEnd returns the index after the object at i, or -1 if there is
// another brace inside it. It counts quotation marks instead of visiting each
// string: after an even number of them, a brace is not in a string.
func flatObjectEnd(s string, i int) int {
	length := strings.IndexByte(s[i:], '}')
	if length < 0 {
		return -1
	}
	inside := s[i+1 : i+length]
	quotes := strings.Count(inside, `"`)
	for rest := inside; ; {
		slash := strings.IndexByte(rest, '\\')
		if slash < 0 || slash == len(rest)-1 {
			break
		}
		if rest[slash+1] == '"' {
			quotes--
		}
		rest = rest[slash+2:]
	}
	if quotes%2 != 0 || strings.IndexByte(inside, '{') >= 0 {
		return -1
	}
	return i + length + 1
}

// nestedEnd returns the index after the object or array at i, or -1.
func nestedEnd(s string, i int) int {
	for depth := 0; 0 <= i && i < len(s); {
		i++
		switch s[i-1] {
		case '"':
			i = stringEnd(s, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
