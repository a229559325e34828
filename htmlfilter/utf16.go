package htmlfilter

import (
	"io"
	"unicode/utf8"
)

// A utf16Codec narrows UTF-16 for the scanner, and widens the result again.
//
// The narrow form is CESU-8: UTF-8, but with each surrogate encoded on its own.
// Unlike x/text's transformers, which put U+FFFD for a lone surrogate, that
// gives back whatever it was given.
type utf16Codec struct {
	dst  io.Writer
	high int // the index of a code unit's high byte: 0 in big-endian

	unit   [2]byte // the input's next code unit
	filled int     // how much of it has come

	partial uint16 // the output's next code unit
	missing int    // how many narrow bytes of it are to come

	narrowed, widened []byte
}

// utf16Batch is how many bytes are converted at a time, which bounds the buffers.
const utf16Batch = 4 << 10

// narrow converts p. The result is valid until the next call.
func (c *utf16Codec) narrow(p []byte) []byte {
	b := c.narrowed[:0]
	for _, x := range p {
		c.unit[c.filled] = x
		if c.filled ^= 1; c.filled == 1 {
			continue
		}
		switch u := uint16(c.unit[c.high])<<8 | uint16(c.unit[1-c.high]); {
		case u < 0x80:
			b = append(b, byte(u))
		case u < 0x800:
			b = append(b, 0xC0|byte(u>>6), 0x80|byte(u)&0x3F)
		default:
			b = append(b, 0xE0|byte(u>>12), 0x80|byte(u>>6)&0x3F, 0x80|byte(u)&0x3F)
		}
	}
	c.narrowed = b
	return b
}

// oddByte returns the half of a code unit that the input ends with, if any.
func (c *utf16Codec) oddByte() []byte { return c.unit[:c.filled] }

// Write widens p into dst.
func (c *utf16Codec) Write(p []byte) (int, error) {
	b := c.widened[:0]
	for _, x := range p {
		switch {
		case x < 0x80:
			c.partial, c.missing = uint16(x), 0
		case x < 0xC0:
			c.partial, c.missing = c.partial<<6|uint16(x&0x3F), c.missing-1
		case x < 0xE0:
			c.partial, c.missing = uint16(x&0x1F), 1
		default:
			c.partial, c.missing = uint16(x&0x0F), 2
		}
		if c.missing == 0 {
			var unit [2]byte
			unit[c.high], unit[1-c.high] = byte(c.partial>>8), byte(c.partial)
			b = append(b, unit[:]...)
		}
	}
	c.widened = b
	if n, err := c.dst.Write(b); err != nil || n < len(b) {
		return 0, err
	}
	return len(p), nil
}

// wideLen returns how many bytes of UTF-16 were narrowed into p.
func wideLen(p []byte) (n int64) {
	for _, x := range p {
		if utf8.RuneStart(x) {
			n += 2
		}
	}
	return n
}
