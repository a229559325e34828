// Package htmlfilter rewrites HTML for crawlers as it streams by. It removes
// the regions that a page marks as not for indexing, and adds or tightens
// robots meta tags.
//
// Every byte that a [Filter] does not remove or add stays as it was, in any
// charset, however broken the markup and however the input is split. Nothing is
// parsed into a tree or rendered again: a scanner finds token boundaries and
// forwards slices of the input, and only short comments and meta tags are held
// back, to be read by the [golang.org/x/net/html] Tokenizer. Memory is constant
// and time is linear.
//
// A body that starts as JSON does passes untouched. A fragment or a script is
// stripped, but only a document gets a new tag. After stray text, a document is
// known by a doctype at the start of a line.
package htmlfilter

import (
	"errors"
	"io"
	"slices"
)

// Options say what a [Filter] does. With the zero Options it changes nothing.
type Options struct {
	// Families are the markers whose regions are removed.
	Families []Family

	// Meta are the tags to add or merge, at most one for each name.
	Meta []Meta

	// XML says that the page is served as application/xhtml+xml.
	XML bool

	// Charset is the Content-Type's charset parameter, if it has one.
	Charset string

	// OnRegion, if set, is called once for each region: as it ends, or from
	// Close if it never does.
	OnRegion func(Region)
}

// A Filter rewrites one page. It is not safe for concurrent use.
// One that is dropped without Close leaks nothing.
type Filter struct {
	rewriter rewriter
	utf16    *utf16Codec // nil for other charsets

	// Two bytes tell whether the page is UTF-16.
	first   [2]byte
	nFirst  int
	started bool

	closed bool
}

var errClosed = errors.New("htmlfilter: write after Close")

// New returns a Filter that writes the rewritten page to dst.
// Some of its writes are small, so dst should be buffered.
func New(dst io.Writer, opts Options) *Filter {
	metas := make([]metaState, len(opts.Meta))
	for i, m := range opts.Meta {
		metas[i].Meta = m
	}
	return &Filter{rewriter: rewriter{
		scan:    scanner{xml: opts.XML},
		out:     splicer{dst: dst},
		regions: regions{families: opts.Families, report: opts.OnRegion},
		metas:   metas,
		charset: parseCharset(opts.Charset),
		xhtml:   opts.XML,
	}}
}

// Write filters the next part of the page. It holds back only a last,
// unfinished token that it may have to change. Once dst has failed, Write and
// Close return that error.
func (f *Filter) Write(p []byte) (int, error) {
	out := &f.rewriter.out
	switch {
	case out.err != nil:
		return 0, out.err
	case f.closed:
		return 0, errClosed
	case f.started:
		f.feed(p)
	case len(p) > 0:
		f.start(p)
	}
	if out.err != nil {
		return 0, out.err
	}
	return len(p), nil
}

// start filters p once it is known whether the page is UTF-16.
func (f *Filter) start(p []byte) {
	r, earlier := &f.rewriter, f.nFirst
	f.nFirst += copy(f.first[earlier:], p)
	if f.nFirst < len(f.first) && (f.first[0] >= 0xFE || r.charset.isUTF16()) {
		return
	}
	f.started = true
	if bigEndian, ok := r.charset.utf16Order(f.first[0], f.first[1]); ok {
		f.utf16 = &utf16Codec{dst: r.out.dst, high: 1}
		if bigEndian {
			f.utf16.high = 0
		}
		r.out.dst, r.out.wide, r.charset = f.utf16, true, charsetUTF8
	}
	f.feed(f.first[:earlier])
	f.feed(p)
}

func (f *Filter) feed(p []byte) {
	if f.utf16 == nil {
		f.rewriter.write(p)
		return
	}
	for batch := range slices.Chunk(p, utf16Batch) {
		f.rewriter.write(f.utf16.narrow(batch))
	}
}

// Close ends the page and writes what was held back. It does not close dst.
func (f *Filter) Close() error {
	r := &f.rewriter
	if f.closed || r.out.err != nil {
		return r.out.err
	}
	f.closed = true
	if !f.started {
		r.write(f.first[:f.nFirst])
	}
	r.close()
	if f.utf16 != nil {
		r.out.dst, r.out.wide = f.utf16.dst, false
		r.out.release(f.utf16.oddByte(), r.regions.hiding())
	}
	r.regions.finishAll(r.out.offset, true)
	return r.out.err
}

// Skipped returns why HTML that should have been filtered was passed as it is,
// such as "charset ISO-2022-JP". It is empty if the page was filtered, or was
// JSON. The answer is final after Close.
func (f *Filter) Skipped() string { return f.rewriter.skipped }

// IsJSON reports whether the body starts as JSON does, and so was passed as it
// is. The answer is final after Close.
func (f *Filter) IsJSON() bool { return f.rewriter.lead.isJSON() }
