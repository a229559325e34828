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

// compressions tells them apart by their first bytes, since a pipe has no name.
var compressions = []struct {
	magic string
	open  func(io.Reader) (io.Reader, error)
}{
	{"\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"\x28\xb5\x2f\xfd", openZstd},
	{"\x50\x2a\x4d\x18", openZstd}, // pzstd starts with a frame that holds no data
	{"BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{"\xfd7zX", unsupported},
	{"PK\x03\x04", unsupported},
}

// openZstd starts no goroutine, so its reader needs no closing.
func openZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

func unsupported(io.Reader) (io.Reader, error) { return nil, errCompression }

// decode returns the log's text.
func decode(log io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(log, 64<<10)
	start, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	log = buffered
	for _, c := range compressions {
		if strings.HasPrefix(string(start), c.magic) {
			if log, err = c.open(buffered); err != nil {
				return nil, err
			}
			break
		}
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
