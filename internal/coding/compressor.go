package coding

import (
	"bufio"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

const (
	// level is the default of Caddy's encode. On real pages its output is within
	// 4% of zlib's default level, in a quarter of the time.
	level = 5

	// maxStateful bounds the compressors that keep their tables, about 1 MiB
	// each, between writes. The others compress each write by itself.
	maxStateful = 64
)

// A Compressor writes one gzip stream. However many are in use, each gets its
// memory without waiting: past a bound, they compress less well.
type Compressor struct {
	zip  *gzip.Writer
	out  *bufio.Writer // since zip writes about 250 bytes at a time
	home *sync.Pool
}

var (
	stateful, stateless = compressors(level), compressors(gzip.StatelessCompression)
	statefulInUse       atomic.Int64
)

func compressors(level int) *sync.Pool {
	pool := new(sync.Pool)
	pool.New = func() any {
		zip, err := gzip.NewWriterLevel(nil, level)
		if err != nil {
			panic(err) // the levels are constants
		}
		return &Compressor{zip: zip, out: bufio.NewWriterSize(nil, 32<<10), home: pool}
	}
	return pool
}

// NewCompressor returns a Compressor that writes to dst. Call Release in any case.
func NewCompressor(dst io.Writer) *Compressor {
	pool := stateful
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
	c.home.Put(c)
	if c.home == stateful {
		statefulInUse.Add(-1)
	}
}
