package main

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/net/html"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
)

const usualPage = 100_000

// A counter is a writer that keeps only the length.
type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// filtering returns a job that strips the pages and adds a tag to each, in
// pieces of the size that reverse_proxy copies. The pages come to size bytes
// without their regions.
func filtering(size int, pages ...[]byte) job {
	const tag = `<meta name="examplebot" content="noindex">`
	families, errFamilies := htmlfilter.ParseFamilies("gooru")
	noindex, errDirectives := htmlfilter.ParseDirectives("noindex")
	if errFamilies != nil || errDirectives != nil {
		panic("the filter's options are constants")
	}
	opts := htmlfilter.Options{Families: families, Meta: []htmlfilter.Meta{{Name: "examplebot", Directives: noindex}}}
	return func() error {
		var out counter
		for _, page := range pages {
			f := htmlfilter.New(&out, opts)
			for chunk := range slices.Chunk(page, 32<<10) {
				_, _ = f.Write(chunk) // Close returns the first error too
			}
			if err := f.Close(); err != nil {
				return err
			}
		}
		// In XHTML the tag ends with " />".
		if extra := int(out) - size - len(pages)*len(tag); extra < 0 || extra > len(pages)*len(" /") {
			return fmt.Errorf("the filter's output is off by %d bytes", extra)
		}
		return nil
	}
}

func benchFilter(s *suite) error {
	pages, err := realPages()
	if err != nil {
		return err
	}
	size := len(slices.Concat(pages...))
	return s.compare(contest{
		work: fmt.Sprintf("The filter on %d real pages", len(pages)), beside: "the x/net/html Tokenizer alone",
		items: len(pages), note: fmt.Sprintf(" for %d KB", size/len(pages)/1000),
		ours: filtering(size, pages...),
		peer: func() error {
			read := 0
			for _, page := range pages {
				for z := html.NewTokenizer(bytes.NewReader(page)); z.Next() != html.ErrorToken; {
					read += len(z.Raw())
				}
			}
			if read != size {
				return fmt.Errorf("the Tokenizer read %d of %d bytes", read, size)
			}
			return nil
		},
	})
}

func benchPageGrowth(s *suite) error {
	sized := func(size int) job {
		page, stripped := newPage(size, fixedText)
		return filtering(len(stripped), page)
	}
	return s.grow("Filtering a page, 100 KB to 1 MB", 1, sized(usualPage), sized(10*usualPage))
}
