package main

import (
	"slices"
	"strings"
	"testing"
)

func TestCatalogLines(t *testing.T) {
	for _, tc := range []struct{ behaviour, pattern, header, tags, want string }{
		{"the name is spelt as in the header", `[fF]oo[bB]ot\/`, "FooBot/1.0", "seo", "FooBot | seo"},
		{"part of a token gives the whole token", "Foo", "Mozilla/5.0 (compatible; MegaFooBot/1.0)", "search-engine", "MegaFooBot | search"},
		{"a phrase stays whole", "Foo Link", "Foo Linker/2", "archiver", "Foo Linker | archive"},
		{"a version is no part of a name", "Foo", "Foo-1.7", "seo", "Foo | seo"},
		{"a fetcher's tag wins", "Foo", "Foo/1.0", "seo monitoring", "Foo | monitor"},
		{"an AI crawler is not assumed to train", "Foo", "Foo/1.0", "ai-crawler", "Foo | other"},
		{"a webhook is a service whatever its tag", "Foo", "Foo/1.0 (webhook)", "seo", "Foo | service"},
		{"a library is left out", "Foo", "Foo/1.0", "http-library", ""},
		{"a match inside an address is left out", `foo\.example`, "Bar/1.0 (+https://foo.example/)", "seo", ""},
		{"a browser's word is left out", "Safari", "Safari/605.1", "seo", ""},
		{"a bare word for a robot is left out", "Spider", "Spider/1.0", "seo", ""},
		{"a very short name is left out", "BW", "BW/1.1", "seo", ""},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			lines, err := catalogLines([]record{{tc.pattern, []string{tc.header}, strings.Fields(tc.tags)}})
			if got := strings.Join(lines, "\n"); got != tc.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestCatalogLinesAreSortedAndUnique(t *testing.T) {
	got, err := catalogLines([]record{
		{"(?i)zed", []string{"Zed/1", "ZED/2"}, []string{"seo"}},
		{"alpha", []string{"alpha/1"}, []string{"feed-reader"}},
	})
	if want := []string{"alpha | feed", "Zed | seo"}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestCatalogLinesRejectABadPattern(t *testing.T) {
	if _, err := catalogLines([]record{{Pattern: "Foo("}}); err == nil {
		t.Error("no error")
	}
}
