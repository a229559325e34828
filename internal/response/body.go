package response

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/coding"
)

const (
	batchSize = 32 << 10

	// minFirstWrite is what Caddy's encode must see at once to compress a response.
	minFirstWrite = 513
)

var (
	batches     = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, batchSize) }}
	copyBuffers = sync.Pool{New: func() any { return new([batchSize]byte) }}
)

// A body is a page on its way: decoder, filter, batch, client.
type body struct {
	decoder *decoder // nil for an unencoded page
	filter  *htmlfilter.Filter
	out     *bufio.Writer

	coding   coding.Coding
	declared int64 // the origin's Content-Length, or 0
	received int64
	sending  bool
}

func newBody(dst io.Writer, c coding.Coding, declared int64, opts htmlfilter.Options) *body {
	b := &body{out: batches.Get().(*bufio.Writer), coding: c, declared: declared}
	b.out.Reset(dst)
	b.filter = htmlfilter.New(b.out, opts)
	return b
}

func (b *body) Write(p []byte) (n int, err error) {
	b.received += int64(len(p))
	switch {
	case len(p) == 0:
	case b.coding == coding.Identity:
		n, err = b.filter.Write(p)
	default:
		if b.decoder == nil {
			b.decoder = newDecoder(b.filter, b.coding)
		}
		n, err = b.decoder.Write(p)
	}
	// Holding more than the first bytes would make a slow page slower.
	if b.sending = b.sending || b.out.Buffered() >= minFirstWrite; b.sending && err == nil {
		err = b.out.Flush()
	}
	return n, err
}

func (b *body) Close() error {
	if b.received < b.declared {
		return fmt.Errorf("the origin sent %d of %d bytes", b.received, b.declared)
	}
	if b.decoder != nil {
		if err := b.decoder.Close(); err != nil {
			return err
		}
	}
	if err := b.filter.Close(); err != nil {
		return err
	}
	return b.out.Flush()
}

func (b *body) release() {
	b.out.Reset(io.Discard) // a decoder that is stopped gives up what it holds
	if b.decoder != nil {
		b.decoder.stop()
	}
	batches.Put(b.out)
}

// A decoder turns a decompressor, which pulls, into a writer. It is a
// coroutine: a goroutine behind a pipe would race with the proxy's flushes.
type decoder struct {
	resume func() (struct{}, bool)
	stop   func()
	pause  func(struct{}) bool

	input []byte
	ended bool
	err   error
}

var errStopped = errors.New("the response was abandoned")

func newDecoder(dst io.Writer, c coding.Coding) *decoder {
	d := new(decoder)
	d.resume, d.stop = iter.Pull(func(yield func(struct{}) bool) {
		d.pause = yield
		if err := c.Decode(dst, d); err != nil {
			d.err = fmt.Errorf("decoding %s: %w", c, err)
		}
	})
	return d
}

// Read gives the decompressor what Write was given, and pauses it for more.
func (d *decoder) Read(p []byte) (int, error) {
	for len(d.input) == 0 {
		if d.ended {
			return 0, io.EOF
		}
		if !d.pause(struct{}{}) {
			return 0, errStopped
		}
	}
	n := copy(p, d.input)
	d.input = d.input[n:]
	return n, nil
}

func (d *decoder) Write(p []byte) (int, error) {
	d.input = p
	d.resume()
	d.input = nil
	if d.err != nil {
		return 0, d.err
	}
	return len(p), nil
}

func (d *decoder) Close() error {
	d.ended = true
	d.resume()
	return d.err
}
