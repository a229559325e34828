package accesslog

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxZstdWindow is the most that the zstd command accepts without an option.
const maxZstdWindow = 128 << 20

var errCompression = errors.New("it is an xz or zip file; unpack it, or pipe it in from xzcat or unzip -p")

// decode returns the log's text. It tells compressions apart by their first bytes, since a pipe has no name.
func decode(log io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(log, 64<<10)
	start, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch magic := string(start); {
	case strings.HasPrefix(magic, "\x1f\x8b"):
		log, err = gzip.NewReader(buffered)
	case magic == "\x28\xb5\x2f\xfd", magic == "\x50\x2a\x4d\x18": // pzstd starts with a frame that holds no data
		// This reader starts no goroutine, so it needs no closing.
		log, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	case strings.HasPrefix(magic, "BZh"):
		log, err = bzip2.NewReader(buffered), nil
	case magic == "\xfd7zX", magic == "PK\x03\x04":
		err = errCompression
	default:
		log, err = buffered, nil
	}
	if err != nil {
		return nil, err
	}
	return transform.NewReader(log, unicode.BOMOverride(transform.Nop)), nil
}

// A source remembers whether reading the log itself failed.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}
