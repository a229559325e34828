package coding

import (
	"bufio"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

// A Level is how hard a Compressor works.
type Level uint8

// The levels match the two settings of zlib that origins commonly have. On real
// pages each gives a size within 4% of zlib's, in about a third of the time.
const (
	Usual   Level = iota // like level 6, the default of Apache and PHP
	Fastest              // like level 1, the default of nginx
)

// LevelOf returns the level of the gzip stream that starts with these bytes.
// A stream says only whether it is the fastest (XFL in RFC 1952, section 2.3.1).
func LevelOf(start []byte) Level {
	if len(start) > 8 && start[8] == 4 {
		return Fastest
	}
	return Usual
}

// maxStateful bounds the compressors that keep their tables, about 1 MiB each,
// between writes. The others compress each write by itself.
const maxStateful = 64

// A Compressor writes one gzip stream. However many are in use, each gets its
// memory without waiting: past a bound, they compress less well.
type Compressor struct {
	zip  *gzip.Writer
	out  *bufio.Writer // since zip writes about 250 bytes at a time
	home *sync.Pool
}

var (
	stateful      = [...]*sync.Pool{Usual: compressors(5), Fastest: compressors(1)}
	stateless     = compressors(gzip.StatelessCompression)
	statefulInUse atomic.Int64
)

func compressors(level int) *sync.Pool {
	pool := new(sync.Pool)
	pool.New = func() any {
		zip, _ := gzip.NewWriterLevel(nil, level) // the levels are valid
		return &Compressor{zip: zip, out: bufio.NewWriterSize(nil, 32<<10), home: pool}
	}
	return pool
}

// NewCompressor returns a Compressor that writes to dst. Call Release in any case.
func NewCompressor(dst io.Writer, level Level) *Compressor {
	pool := stateful[level]
	if statefulInUse.Add(1) > maxStateful {
		statefulInUse.Add(-1)
		pool = stateless
	}
	c := pool.Get().(*Compressor)
	c.out.Reset(dst)
	c.zip.Reset(c.out)
	return c
}

// Write compresses p. Past the bound, larger writes compress better.
func (c *Compressor) Write(p []byte) (int, error) { return c.zip.Write(p) }

// Flush lets the reader decode all that has been written.
func (c *Compressor) Flush() error {
	if err := c.zip.Flush(); err != nil {
		return err
	}
	return c.out.Flush()
}

// Close ends the stream.
func (c *Compressor) Close() error {
	if err := c.zip.Close(); err != nil {
		return err
	}
	return c.out.Flush()
}

// Release gives the Compressor back, and writes nothing.
func (c *Compressor) Release() {
	c.out.Reset(nil)
	if c.home != stateless {
		statefulInUse.Add(-1)
	}
	c.home.Put(c)
}
