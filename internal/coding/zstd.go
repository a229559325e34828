package coding

import (
	"bytes"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most that HTTP allows (RFC 9659).
const maxZstdWindow = 8 << 20

var zstdDecoders = sync.Pool{New: func() any {
	// With a concurrency of 1 a decoder has no goroutine, and needs no Close.
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)) // the options are valid
	return d
}}

func unzstd(dst io.Writer, src *source) error {
	d := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(d)
	if err := d.Reset(&frames{src: src}); err != nil {
		return err
	}
	_, err := d.WriteTo(dst)
	return err
}

// frames reads zstd frames (RFC 8878, section 3.1), and ends where no other one follows.
// The library would report stray bytes there just as it reports a frame that is cut short.
type frames struct {
	src      *source
	left     int // of the frame's header or of a block
	began    bool
	inFrame  bool
	checksum int // its size in this frame
}

func (f *frames) Read(p []byte) (int, error) {
	if f.left == 0 && !f.advance() {
		return 0, io.EOF
	}
	n, err := f.src.Read(p[:min(len(p), f.left)])
	f.left -= n
	return n, err
}

// advance finds the length of the next header or block. What it cannot make out is left for the library to reject.
func (f *frames) advance() (more bool) {
	const blockHeader, repeatedByte = 3, 1
	if f.inFrame {
		var raw [4]byte
		start, _ := f.src.Peek(blockHeader)
		copy(raw[:], start)
		block := int(binary.LittleEndian.Uint32(raw[:]))
		f.left = blockHeader + block>>3
		if block>>1&3 == repeatedByte {
			f.left = blockHeader + 1
		}
		f.inFrame = block&1 == 0
		if !f.inFrame {
			f.left += f.checksum
		}
		return true
	}
	var header zstd.Header
	start, _ := f.src.Peek(zstd.HeaderMaxSize)
	if header.Decode(start) != nil {
		f.left = len(start)
		return !f.began && len(start) > 0 || bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd"))
	}
	f.began, f.inFrame, f.left, f.checksum = true, !header.Skippable, header.HeaderSize+int(header.SkippableSize), 0
	if header.HasCheckSum {
		f.checksum = 4
	}
	return true
}
