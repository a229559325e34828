package htmlfilter

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type realPage struct {
	name string
	body []byte
}

func realPages(t testing.TB) (pages []realPage) {
	t.Helper()
	dir := os.Getenv("ROBOTS_CORPUS")
	if dir == "" {
		t.Skip("set ROBOTS_CORPUS to a folder that holds pages.tar.gz")
	}
	data, err := os.ReadFile(filepath.Join(dir, "pages.tar.gz"))
	if err != nil {
		t.Fatal(err)
	}
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(data))))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return pages
		} else if err != nil {
			t.Fatal(err)
		}
		if header.Typeflag == tar.TypeReg {
			pages = append(pages, realPage{header.Name, must(io.ReadAll(archive))})
		}
	}
}

func TestRealPages(t *testing.T) {
	for _, p := range realPages(t) {
		t.Run(p.name, func(t *testing.T) {
			page := string(p.body)
			checkBoundaries(t, page)

			// No page has a tag of this name, so each must gain one and nothing else.
			opts := tagging("noindex")
			opts.Meta[0].Name = "testbot"
			got := runSplit(t, opts, page).page
			before, rest, _ := strings.Cut(got, `<meta name="testbot" content="noindex"`)
			if _, after, _ := strings.Cut(rest, ">"); before+after != page {
				t.Error("bytes other than the new tag changed")
			}
			if !headSaysNoindex(got, "testbot") {
				t.Error("the new tag is not in the head")
			}
			if !headSaysNoindex(runSplit(t, tagging("noindex"), page).page, "robots") {
				t.Error("the head has no robots tag with noindex")
			}
		})
	}
}

func headSaysNoindex(page, name string) bool {
	page = strings.TrimPrefix(page, utf8BOM) // html.Parse would take it for text
	for n := range must(html.Parse(strings.NewReader(page))).Descendants() {
		if n.DataAtom != atom.Meta || n.Parent.DataAtom != atom.Head {
			continue
		}
		values := map[string]string{}
		for _, a := range n.Attr {
			values[a.Key] = a.Val
		}
		if strings.EqualFold(values["name"], name) && parseList(values["content"]).NoIndex() {
			return true
		}
	}
	return false
}

func BenchmarkRealPages(b *testing.B) {
	pages, opts := realPages(b), tagging("noindex")
	measure := func(name string, read func(page []byte)) {
		b.Run(name, func(b *testing.B) {
			var size int64
			for _, p := range pages {
				size += int64(len(p.body))
			}
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				for _, p := range pages {
					read(p.body)
				}
			}
		})
	}
	measure("Filter", func(page []byte) {
		f := New(io.Discard, opts)
		for chunk := range slices.Chunk(page, 32<<10) {
			must(f.Write(chunk))
		}
		if err := f.Close(); err != nil {
			b.Fatal(err)
		}
	})
	measure("Tokenizer", func(page []byte) {
		z := html.NewTokenizer(bytes.NewReader(page))
		for z.Next() != html.ErrorToken {
			must(io.Discard.Write(z.Raw()))
		}
	})
}
