package response

import (
	"bufio"
	"fmt"
	"io"
	"sync"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/coding"
)

const (
	// batchSize is how much of a plain body is gathered for one write to the
	// client. Each write becomes a chunk, and costs two system calls.
	batchSize = 128 << 10

	// copySize is how much reverse_proxy and io.Copy read at once. A shorter
	// write means that the origin has no more to give for now.
	copySize = 32 << 10

	// serverBuffer is how much net/http itself holds back until a flush.
	serverBuffer = 4 << 10

	// minFirstWrite is what Caddy's encode must see at once to compress a response.
	minFirstWrite = 513
)

var (
	plainBatches = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, batchSize) }}
	gzipBatches  = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, copySize) }}
)

// A body is on its way through a decoder, the filter, a batch and a compressor
// to the client. Each step but the batch may be absent.
type body struct {
	coding    coding.Coding // the origin's
	declared  int64         // the origin's Content-Length, or 0
	forEncode bool          // Caddy's encode may be waiting to compress the output

	decoder *decoder
	filter  *htmlfilter.Filter
	plain   io.Writer // the filter, or else the batch
	batch   *bufio.Writer
	out     outlet

	received int64
	flushed  int64 // how much had been received at the last flush
}

// open readies the body. Without options there is no filter.
func (b *body) open(opts *htmlfilter.Options) {
	b.batch = b.batches().Get().(*bufio.Writer)
	b.batch.Reset(&b.out)
	b.plain = b.batch
	if opts != nil {
		b.filter = htmlfilter.New(b.batch, *opts)
		b.plain = b.filter
	}
}

// batches returns the pool for this body. A compressor gathers its own output, so it needs less.
func (b *body) batches() *sync.Pool {
	if b.out.gzips {
		return &gzipBatches
	}
	return &plainBatches
}

func (b *body) Write(p []byte) (n int, err error) {
	b.received += int64(len(p))
	switch {
	case len(p) == 0:
	case b.coding == coding.Identity:
		n, err = b.plain.Write(p)
	default:
		if b.decoder == nil {
			b.decoder = newDecoder(b.plain, b.coding)
		}
		n, err = b.decoder.Write(p)
	}
	// A proxy does not flush a body of known length, however slowly it comes.
	// Holding more of it than the server would makes a slow page slower.
	if err == nil && len(p) < copySize && b.received-b.flushed >= serverBuffer && b.received != b.declared {
		err = b.Flush()
	}
	return n, err
}

// Flush hands the client's writer all that is ready. The exception is a start
// that the filter has left too short for encode, which would then send the whole
// page uncompressed.
func (b *body) Flush() error {
	if b.forEncode && !b.out.started && b.batch.Buffered() < minFirstWrite && max(b.received, b.declared) >= minFirstWrite {
		return nil
	}
	b.flushed = b.received
	if err := b.batch.Flush(); err != nil {
		return err
	}
	return b.out.Flush()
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
	if b.filter != nil {
		if err := b.filter.Close(); err != nil {
			return err
		}
	}
	if err := b.batch.Flush(); err != nil {
		return err
	}
	return b.out.Close()
}

func (b *body) release() {
	b.batch.Reset(io.Discard) // a decoder that is stopped gives up what it holds
	if b.decoder != nil {
		b.decoder.stop()
	}
	b.batches().Put(b.batch)
	if b.out.compressor != nil {
		b.out.compressor.Release()
	}
}

// An outlet writes to the client. If it gzips, it takes a compressor only at
// the first byte, so that a body which is still awaited holds none.
type outlet struct {
	client     io.Writer
	gzips      bool
	level      coding.Level
	compressor *coding.Compressor
	started    bool
	unflushed  bool
}

func (o *outlet) Write(p []byte) (int, error) {
	o.started, o.unflushed = true, true
	if !o.gzips {
		return o.client.Write(p)
	}
	if o.compressor == nil {
		o.compressor = coding.NewCompressor(o.client, o.level)
	}
	return o.compressor.Write(p)
}

// Flush adds nothing to a gzip stream that has had no write since the last one.
func (o *outlet) Flush() error {
	if !o.gzips || !o.unflushed {
		return nil
	}
	o.unflushed = false
	return o.compressor.Flush()
}

func (o *outlet) Close() error {
	if !o.gzips {
		return nil
	}
	if _, err := o.Write(nil); err != nil { // an empty body needs its stream too
		return err
	}
	return o.compressor.Close()
}
