package accesslog

import (
	"encoding/json"
	"strings"
)

// A cursor walks JSON text, and only finds the ends of the values that it
// skips. Most of a Caddy entry is headers that nobody asks for, and
// encoding/json, which checks them all, is several times too slow.
type cursor struct {
	rest   string
	broken bool
}

func (c *cursor) fail() { c.rest, c.broken = "", true }

// peek returns the first byte of the next token, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.rest != ""; c.rest = c.rest[1:] {
		if b := c.rest[0]; b > ' ' {
			return b
		}
	}
	return 0
}

func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// members yields the keys of the next value, if that is an object.
// The loop's body must consume each key's value.
func (c *cursor) members(yield func(key string) bool) {
	if !c.take('{') {
		c.skip()
		return
	}
	if c.take('}') {
		return
	}
	for more := true; more; more = c.take(',') {
		key := c.quoted()
		if !c.take(':') {
			c.fail()
			return
		}
		if !yield(key) {
			return
		}
	}
	if !c.take('}') {
		c.fail()
	}
}

// quoted returns the next string, with its escapes as they are.
func (c *cursor) quoted() (s string) {
	ok := c.take('"')
	if ok {
		s, c.rest, ok = cutQuoted(c.rest)
	}
	if !ok {
		c.fail()
	}
	return s
}

// text returns the next string or number, or the first of an array of them.
func (c *cursor) text() string {
	if c.peek() != '[' {
		return c.scalar()
	}
	inside := cursor{rest: c.rest[1:]}
	c.skip()
	return inside.scalar()
}

func (c *cursor) scalar() string {
	c.peek()
	start := c.rest
	c.skip()
	token := start[:len(start)-len(c.rest)]
	switch {
	case c.broken, token == "null", token[0] == '{', token[0] == '[':
		return ""
	case token[0] != '"':
		return token
	case !strings.Contains(token, `\`):
		return token[1 : len(token)-1]
	}
	var s string
	if json.Unmarshal([]byte(token), &s) != nil {
		c.fail()
	}
	return s
}

// skip passes over the next value.
func (c *cursor) skip() {
	switch c.peek() {
	case '"':
		c.quoted()
	case '{', '[':
		c.skipNested()
	default:
		s, n := c.rest, 0
		for n < len(s) && s[n] > ' ' && s[n] != ',' && s[n] != '}' && s[n] != ']' {
			n++
		}
		if c.rest = s[n:]; n == 0 {
			c.fail()
		}
	}
}

func (c *cursor) skipNested() {
	s, depth := c.rest, 0
	for s != "" {
		b := s[0]
		s = s[1:]
		switch b {
		case '"':
			_, s, _ = cutQuoted(s)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				c.rest = s
				return
			}
		}
	}
	c.fail()
}
