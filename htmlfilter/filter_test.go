package htmlfilter

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

const (
	start = "<!--GooruNoindexStart-->"
	stop  = "<!--GooruNoindexStop-->"
	ours  = `<meta name="robots" content="noindex">`
	oursX = `<meta name="robots" content="noindex" />`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func stripping(names ...string) Options { return Options{Families: must(ParseFamilies(names...))} }

// tagging strips Gooru's regions and merges the directives.
func tagging(directives string) Options {
	opts := stripping("gooru")
	opts.Meta = []Meta{{Directives: must(ParseDirectives(directives))}}
	return opts
}

type result struct {
	page    string
	regions []Region
	skipped string
}

// run filters page in chunks of the sizes that size returns.
func run(t testing.TB, opts Options, page string, size func() int) (r result) {
	t.Helper()
	var out strings.Builder
	opts.OnRegion = func(region Region) { r.regions = append(r.regions, region) }
	f := New(&out, opts)
	var buf []byte
	for page != "" {
		buf = append(buf[:0], page[:min(size(), len(page))]...)
		if n, err := f.Write(buf); n != len(buf) || err != nil {
			t.Fatalf("Write of %d bytes = %d, %v", len(buf), n, err)
		}
		if string(buf) != page[:len(buf)] {
			t.Fatalf("Write changed its argument to %q", buf)
		}
		page = page[len(buf):]
		clear(buf) // the filter must not rely on the caller's buffer
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	r.page, r.skipped = out.String(), f.Skipped()
	return r
}

// runSplit filters page whole, byte by byte and in random chunks, and demands one result.
func runSplit(t testing.TB, opts Options, page string) result {
	t.Helper()
	whole := run(t, opts, page, func() int { return len(page) })
	random := rand.New(rand.NewPCG(1, uint64(len(page))))
	for _, size := range []func() int{
		func() int { return 1 },
		func() int { return random.IntN(8) },
		func() int { return random.IntN(64) },
		func() int { return random.IntN(5000) },
	} {
		if split := run(t, opts, page, size); !reflect.DeepEqual(split, whole) {
			t.Fatalf("splitting changes the result for %.500q\nwhole %#.500v\nsplit %#.500v", page, whole, split)
		}
	}
	return whole
}

// A pageCase is a page and what must become of it.
type pageCase struct{ name, page, want string }

const unchanged = "(unchanged)"

func checkPages(t *testing.T, opts Options, cases []pageCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if c.want == unchanged {
				c.want = c.page
			}
			got := runSplit(t, opts, c.page)
			if got.page != c.want || got.skipped != "" {
				t.Errorf("skipped %q\npage %.500q\n got %.500q\nwant %.500q", got.skipped, c.page, got.page, c.want)
			}
		})
	}
}

func TestBodyKinds(t *testing.T) {
	const html = "<html><body>" + start + "x" + stop
	checkPages(t, tagging("noindex"), []pageCase{
		{"an empty body stays empty", "", ""},
		{"a JSON object is untouched", `{"a":"` + html + `"}`, unchanged},
		{"a JSON array after BOMs and space is untouched", utf8BOM + " \r\n" + utf8BOM + `["` + html + `"]`, unchanged},
		{"a fragment is stripped but not tagged", "<li>a" + start + "b" + stop + "</li>", "<li>a</li>"},
		{"text is stripped but not tagged", `callback("` + html + `")`, `callback("<html><body>")`},
		{"text that only starts like a warning is not tagged", "Warnings <html><body>", unchanged},
		{"an SVG title does not make a document", "<svg><title>a</title></svg><p>b", unchanged},
		{"an end tag does not make a document", "<p>a</body></html>", unchanged},
		{"half a BOM is kept", "\xEF\xBB", unchanged},
		{"half a UTF-16 BOM is kept", "\xFF", unchanged},
	})
}

func TestOnlyCandidatesAreHeld(t *testing.T) {
	for _, c := range []struct{ name, released, held string }{
		{"text goes at once", "<p>some te", ""},
		{"a first byte goes at once", "a", ""},
		{"an ordinary tag goes before it ends", `<p><a href="/x`, ""},
		{"a script goes before it ends", "<script>if (a </scr", ""},
		{"a long comment goes before it ends", "<!--" + strings.Repeat("x", maxComment), ""},
		{"a long meta tag goes before it ends", `<meta content="` + strings.Repeat("x", maxTag), ""},
		{"a long tag name goes before it ends", "<abcdefghijk", ""},
		{"a tag name waits", "<p>a", "<me"},
		{"a short comment waits", "<p>a", "<!--Gooru"},
		{"a meta tag waits", "<head>", `<meta name="rob`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out bytes.Buffer
			f := New(&out, tagging("noindex"))
			must(io.WriteString(f, c.released+c.held))
			if out.String() != c.released {
				t.Errorf("released %q, want %q", &out, c.released)
			}
			if err := f.Close(); err != nil || out.String() != c.released+c.held {
				t.Errorf("after Close: %q, %v", &out, err)
			}
		})
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestWriteErrorsAreSticky(t *testing.T) {
	const page = "<html><body>a" + start + "b" + stop + "c"
	for _, c := range []struct {
		name, page string
		fail, want error
	}{
		{"an error", page, io.ErrClosedPipe, io.ErrClosedPipe},
		{"a short write", page, nil, io.ErrShortWrite},
		{"an error in UTF-16", utf16LE("\uFEFF" + page), io.ErrClosedPipe, io.ErrClosedPipe},
		{"a short write in UTF-16", utf16LE("\uFEFF" + page), nil, io.ErrShortWrite},
	} {
		t.Run(c.name, func(t *testing.T) {
			writes := 0
			f := New(writerFunc(func([]byte) (int, error) { writes++; return 0, c.fail }), tagging("noindex"))
			_, first := io.WriteString(f, c.page)
			_, second := io.WriteString(f, c.page)
			for _, err := range []error{first, second, f.Close()} {
				if !errors.Is(err, c.want) {
					t.Errorf("error %v, want %v", err, c.want)
				}
			}
			if writes != 1 {
				t.Errorf("%d writes to a failed dst, want 1", writes)
			}
		})
	}
}

func TestCloseIsFinal(t *testing.T) {
	var out bytes.Buffer
	f := New(&out, tagging("noindex"))
	must(io.WriteString(f, "<head>"))
	if err := errors.Join(f.Close(), f.Close()); err != nil || out.String() != "<head>"+ours {
		t.Errorf("after closing twice: %q, %v", &out, err)
	}
	if _, err := io.WriteString(f, "x"); err == nil {
		t.Error("Write after Close succeeded")
	}
}

func TestMemoryIsConstant(t *testing.T) {
	size := 300 << 20
	if testing.Short() {
		size = 8 << 20
	}
	for _, c := range []struct {
		name, opening, filler string
		size                  int
	}{
		{"one text", "<p>", "x", size},
		{"one comment", "<!--", "x", size},
		{"one attribute", `<meta content="`, "x", size},
		{"one script", "<script><!--", "x", size},
		{"one region", start, "x", size},
		{"one tag name", "<head><a", "x", 4 << 20},
		{"white space alone", "", " ", 4 << 20},
		{"many regions", "", start + "<b>x</b>" + stop, 4 << 20},
		{"UTF-16", utf16LE("\uFEFF<p>"), utf16LE("ż"), 4 << 20},
	} {
		t.Run(c.name, func(t *testing.T) {
			chunk := bytes.Repeat([]byte(c.filler), 1<<20/len(c.filler))
			f := New(io.Discard, tagging("noindex"))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			must(io.WriteString(f, c.opening))
			for n := 0; n < c.size; n += len(chunk) {
				must(f.Write(chunk))
			}
			runtime.ReadMemStats(&after)
			if grown := after.TotalAlloc - before.TotalAlloc; grown > 128<<10 {
				t.Errorf("allocated %d bytes for a page of %d", grown, c.size)
			}
		})
	}
}

func TestNewIsCheap(t *testing.T) {
	opts := tagging("noindex")
	if n := testing.AllocsPerRun(100, func() { _ = New(io.Discard, opts) }); n > 2 {
		t.Errorf("New allocates %v times, want 2 at most", n)
	}
}
