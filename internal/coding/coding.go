// Package coding undoes HTTP content codings.
package coding

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most that HTTP allows (RFC 9659).
const maxZstdWindow = 8 << 20

// A Coding is a content coding in lower case, or a list of several.
type Coding string

// Identity is no coding at all.
const Identity Coding = ""

var decoders = map[Coding]func(dst io.Writer, src *bufio.Reader) error{
	Identity: copyAll, "gzip": gunzip, "x-gzip": gunzip, "deflate": inflate, "br": unbrotli, "zstd": unzstd,
}

// Of returns the coding of a response's body.
func Of(h http.Header) Coding {
	var applied []string
	for _, value := range h["Content-Encoding"] {
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			// Old PHP sends "none" to keep the web server from compressing.
			if name = strings.TrimSpace(name); name != "" && name != "identity" && name != "none" {
				applied = append(applied, name)
			}
		}
	}
	return Coding(strings.Join(applied, ", "))
}

// Known reports whether Decode can undo the coding.
func (c Coding) Known() bool { return decoders[c] != nil }

// Decode copies src to dst, decoded. The coding must be Known.
func (c Coding) Decode(dst io.Writer, src io.Reader) error {
	return decoders[c](dst, bufio.NewReader(src))
}

func copyAll(dst io.Writer, src *bufio.Reader) error {
	_, err := io.Copy(dst, src)
	return err
}

// gunzip forgives what browsers do, and old PHP needs: a trailer that is short
// after a complete stream, and white space or warnings after the last member.
func gunzip(dst io.Writer, src *bufio.Reader) error {
	for {
		if _, err := gzip.NewReader(src); err != nil { // it reads only the header
			return err
		}
		sum := crc32.NewIEEE()
		if _, err := io.Copy(io.MultiWriter(dst, sum), flate.NewReader(src)); err != nil {
			return err
		}
		var trailer [8]byte
		if n, _ := io.ReadFull(src, trailer[:]); n == len(trailer) && binary.LittleEndian.Uint32(trailer[:]) != sum.Sum32() {
			return gzip.ErrChecksum
		}
		if magic, _ := src.Peek(2); string(magic) != "\x1f\x8b" {
			return nil
		}
	}
}

// inflate also reads the bare stream that IIS sends (RFC 9110, section 8.4.1.2).
func inflate(dst io.Writer, src *bufio.Reader) error {
	r := flate.NewReader(src)
	if h, _ := src.Peek(2); len(h) == 2 && h[0]&0x0f == 8 && (int(h[0])<<8|int(h[1]))%31 == 0 {
		var err error
		if r, err = zlib.NewReader(src); err != nil {
			return err
		}
	}
	_, err := io.Copy(dst, r)
	return err
}

func unbrotli(dst io.Writer, src *bufio.Reader) error {
	_, err := io.Copy(dst, brotli.NewReader(src))
	return err
}

func unzstd(dst io.Writer, src *bufio.Reader) error {
	r, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(dst, r)
	return err
}
