package coding

import (
	"bytes"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// The libraries' readers for gzip and zlib demand a whole trailer, and report a
// missing one just as they report a stream that is cut short. So this file reads
// the trailers itself.

// An inflater reads deflate streams, and the gzip header before one.
type inflater struct {
	stream io.ReadCloser
	header gzip.Reader
}

var inflaters = sync.Pool{New: func() any { return &inflater{stream: flate.NewReader(nil)} }}

// flushMark is the empty block that a compressor writes when it is flushed.
var flushMark = [4]byte{0, 0, 0xff, 0xff}

// copy decodes one deflate stream. An origin that flushes its compressor and
// never closes it has sent the whole page, so the body may end at a flush.
func (f *inflater) copy(dst io.Writer, src *source) error {
	if err := f.stream.(flate.Resetter).Reset(src.Reader, nil); err != nil {
		return err
	}
	_, err := io.Copy(dst, f.stream)
	if errors.Is(err, io.ErrUnexpectedEOF) && errors.Is(src.body.err, io.EOF) && src.body.tail == flushMark {
		return nil
	}
	return err
}

// contradicts reads a trailer of the given size, which starts with a checksum.
// It reports whether the trailer is whole and its checksum is not sum.
func contradicts(src *source, size int, sum []byte) bool {
	trailer, _ := src.Peek(size)
	wrong := len(trailer) == size && !bytes.HasPrefix(trailer, sum)
	_, _ = src.Discard(len(trailer)) // they are in the buffer
	return wrong
}

// gunzip forgives what browsers do, and old PHP needs: a trailer that is short
// or missing, and white space or warnings after the last member.
func gunzip(dst io.Writer, src *source) error {
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	for {
		if err := f.header.Reset(src.Reader); err != nil { // it reads only the header
			return err
		}
		crc := crc32.NewIEEE()
		if err := f.copy(io.MultiWriter(dst, crc), src); err != nil {
			return err
		}
		if contradicts(src, 8, littleEndian(crc)) {
			return gzip.ErrChecksum
		}
		if magic, _ := src.Peek(2); string(magic) != "\x1f\x8b" {
			return nil
		}
	}
}

func littleEndian(h hash.Hash) []byte {
	sum := h.Sum(nil)
	slices.Reverse(sum)
	return sum
}

// inflate also reads the bare stream that IIS sends (RFC 9110, section 8.4.1.2).
func inflate(dst io.Writer, src *source) error {
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	if h, _ := src.Peek(2); len(h) < 2 || h[0]&0x0f != 8 || (int(h[0])<<8|int(h[1]))%31 != 0 {
		return f.copy(dst, src)
	}
	_, _ = src.Discard(2) // zlib's header, which is in the buffer
	adler := adler32.New()
	if err := f.copy(io.MultiWriter(dst, adler), src); err != nil {
		return err
	}
	if contradicts(src, 4, adler.Sum(nil)) {
		return zlib.ErrChecksum
	}
	return nil
}
