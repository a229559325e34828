package coding

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

type flusher interface {
	io.WriteCloser
	Flush() error
}

// A format is a coding as some server writes it, with the size of its trailer.
type format struct {
	name    string
	coding  Coding
	trailer int
	writer  func(io.Writer) flusher
}

var (
	deflateFormats = []format{
		{"gzip", Gzip, 8, func(w io.Writer) flusher { return gzip.NewWriter(w) }},
		{"zlib", "deflate", 4, func(w io.Writer) flusher { return zlib.NewWriter(w) }},
		{"bare deflate", "deflate", 0, func(w io.Writer) flusher { f, _ := flate.NewWriter(w, 1); return f }},
	}
	formats = append([]format{
		{"brotli", "br", 0, func(w io.Writer) flusher { return brotli.NewWriter(w) }},
		{"zstd", "zstd", 0, func(w io.Writer) flusher { z, _ := zstd.NewWriter(w); return z }},
	}, deflateFormats...)
)

// encode compresses text, and ends with the writer's Close or Flush.
func (f format) encode(t *testing.T, text string, end func(flusher) error) []byte {
	var out bytes.Buffer
	w := f.writer(&out)
	_, err := io.WriteString(w, text)
	expect.NoError(t, errors.Join(err, end(w)))
	return out.Bytes()
}

func prose(size int) string {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "<p>line %d", random.IntN(1000))
	}
	return b.String()
}

func wantDecoded(t *testing.T, c Coding, src io.Reader, want string) {
	t.Helper()
	var got strings.Builder
	if err := c.Decode(&got, src); err != nil || got.String() != want {
		t.Errorf("got %d bytes of %d, and the error %v", got.Len(), len(want), err)
	}
}

func TestOf(t *testing.T) {
	for value, want := range map[string]Coding{"": Identity, "None": Identity, "identity, GZIP": Gzip, "gzip,br": "gzip, br"} {
		if got := Of(http.Header{"Content-Encoding": {value}}); got != want || got.Known() == (value == "gzip,br") {
			t.Errorf("%q is %q, known: %v", value, got, got.Known())
		}
	}
}

func TestACompleteBodyNeedsNoTrailer(t *testing.T) {
	for _, f := range deflateFormats {
		t.Run(f.name, func(t *testing.T) {
			for _, size := range []int{0, 1, 100, 5000, 100_000} {
				text := prose(size)
				whole := f.encode(t, text, flusher.Close)
				for missing := range f.trailer + 1 {
					wantDecoded(t, f.coding, bytes.NewReader(whole[:len(whole)-missing]), text)
				}
				unclosed := f.encode(t, text, flusher.Flush)
				wantDecoded(t, f.coding, bytes.NewReader(unclosed), text)
				wantDecoded(t, f.coding, iotest.OneByteReader(bytes.NewReader(unclosed)), text)
			}
		})
	}
}

// Each failure is followed by a good body, which gets the same pooled decoder.
func TestBrokenBodiesFail(t *testing.T) {
	text := prose(50_000)
	cutOff := func(start []byte) io.Reader {
		return io.MultiReader(bytes.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	for _, f := range formats {
		whole := f.encode(t, text, flusher.Close)
		broken := map[string]io.Reader{
			"half a stream":              bytes.NewReader(whole[:len(whole)/2]),
			"cut off at a flush":         cutOff(f.encode(t, text, flusher.Flush)),
			"cut off before the trailer": cutOff(whole[:len(whole)-f.trailer]),
			"cut off after the trailer":  cutOff(whole),
		}
		if f.trailer > 0 {
			broken["a wrong checksum"] = strings.NewReader(string(whole[:len(whole)-f.trailer]) + "12345678")
		}
		for name, src := range broken {
			t.Run(f.name+"/"+name, func(t *testing.T) {
				if err := f.coding.Decode(io.Discard, src); err == nil {
					t.Error("it was accepted")
				}
				wantDecoded(t, f.coding, bytes.NewReader(whole), text)
			})
		}
	}
}

func TestCompressorsPastTheBoundHoldLittleAndStillCompress(t *testing.T) {
	text := prose(50_000)
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const count = 4 * maxStateful
	outs, all := make([]bytes.Buffer, count), make([]*Compressor, count)
	before := live()
	for i := range all {
		all[i] = NewCompressor(&outs[i], Usual)
		_, err := io.WriteString(all[i], text)
		expect.NoError(t, errors.Join(err, all[i].Flush()))
	}
	if grown := (live() - before) >> 20; grown > 100 {
		t.Errorf("%d compressors hold %d MiB", count, grown)
	}
	for i, c := range all {
		wantDecoded(t, Gzip, bytes.NewReader(outs[i].Bytes()), text) // Flush gave the reader everything
		expect.NoError(t, c.Close())
		c.Release()
		strict, err := gzip.NewReader(bytes.NewReader(outs[i].Bytes()))
		expect.NoError(t, err)
		if got, err := io.ReadAll(strict); err != nil || string(got) != text || outs[i].Len() > len(text)/3 {
			t.Fatalf("compressor %d made %d bytes of %d, which give %d and %v", i, outs[i].Len(), len(text), len(got), err)
		}
	}
	if n := statefulInUse.Load(); n != 0 {
		t.Errorf("%d compressors still count as in use", n)
	}
}

func TestStrayBytesAfterTheEndAreForgiven(t *testing.T) {
	for _, f := range formats {
		for _, text := range []string{"a", strings.Repeat("a", 300_000), prose(300_000)} {
			for _, stray := range []string{"\n", "\r\n", "<br />\n<b>Warning</b>: headers already sent in index.php"} {
				body := append(f.encode(t, text, flusher.Close), stray...)
				wantDecoded(t, f.coding, bytes.NewReader(body), text)
				wantDecoded(t, f.coding, iotest.OneByteReader(bytes.NewReader(body)), text)
			}
		}
	}
}

func TestEveryZstdFrameIsReadAndNoneMayBeCutShort(t *testing.T) {
	const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00xx"
	frame := string(formats[1].encode(t, prose(200), flusher.Close))
	wantDecoded(t, "zstd", strings.NewReader(frame+skippable+frame+"\n"), prose(200)+prose(200))
	for length := 4; length < len(frame); length++ {
		for _, body := range []string{frame[:length], frame + frame[:length]} {
			if Coding("zstd").Decode(io.Discard, strings.NewReader(body)) == nil {
				t.Errorf("%d bytes of a frame of %d pass for a whole one", length, len(frame))
			}
		}
	}
}
