// Package coding undoes HTTP content codings, and applies gzip.
package coding

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
)

// A Coding is a content coding in lower case, or a list of several.
type Coding string

// The codings that callers name.
const (
	Identity Coding = "" // no coding at all
	Gzip     Coding = "gzip"
)

var decoders = map[Coding]func(dst io.Writer, src *source) error{
	Identity: copyAll, Gzip: gunzip, "x-gzip": gunzip, "deflate": inflate, "br": unbrotli, "zstd": unzstd,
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

// HasLargeWindow reports whether the sender can make a decoder hold megabytes
// of earlier output: 16 MiB for brotli and 8 MiB for zstd. The others hold 32 KiB.
func (c Coding) HasLargeWindow() bool { return c == "br" || c == "zstd" }

// Decode copies src to dst, decoded. The coding must be Known.
//
// Stray bytes may follow the end of any stream, and a gzip or deflate stream may lack its trailer.
// So src must end in io.EOF only if the HTTP body is complete; Decode returns any other error.
func (c Coding) Decode(dst io.Writer, src io.Reader) error {
	s := &source{body: body{from: src}}
	s.Reader = bufio.NewReader(&s.body)
	defer func() { s.body = body{} }()
	err := decoders[c](dst, s)
	if err == nil {
		_, err = s.WriteTo(io.Discard) // the transfer may yet be cut off
	}
	if s.body.err != nil && !errors.Is(s.body.err, io.EOF) {
		return s.body.err
	}
	return err
}

// A Prefix is a writer that keeps the first Max bytes and fails after them, which ends a Decode early.
type Prefix struct {
	Max  int
	Data []byte
	Full bool // it has been given more
}

// Write implements io.Writer.
func (b *Prefix) Write(p []byte) (int, error) {
	n := min(len(p), b.Max-len(b.Data))
	b.Data = append(b.Data, p[:n]...)
	if n < len(p) {
		b.Full = true
		return n, io.ErrShortWrite
	}
	return n, nil
}

// A source is what a decoder reads. The decoders in the pools below keep
// pointing at one, so it must not keep the caller's reader alive.
type source struct {
	*bufio.Reader
	body body
}

// A body remembers how its reader ended, which decompressors do not pass on.
type body struct {
	from io.Reader
	tail [4]byte
	err  error
}

func (b *body) Read(p []byte) (n int, err error) {
	if b.err == nil {
		n, b.err = b.from.Read(p)
	}
	for _, c := range p[max(0, n-len(b.tail)):n] {
		b.tail = [4]byte{b.tail[1], b.tail[2], b.tail[3], c}
	}
	return n, b.err
}

func copyAll(dst io.Writer, src *source) error {
	_, err := src.WriteTo(dst)
	return err
}

var brotliDecoders = sync.Pool{New: func() any { return new(brotli.Reader) }}

func unbrotli(dst io.Writer, src *source) error {
	d := brotliDecoders.Get().(*brotli.Reader)
	defer brotliDecoders.Put(d)
	if err := d.Reset(src); err != nil {
		return err
	}
	_, err := io.Copy(dst, d)
	// The library says this only after a whole stream, and does not export the error.
	if err != nil && err.Error() == "brotli: excessive input" {
		return nil
	}
	return err
}
