package challenge

import (
	"net/url"
	"strings"
	"testing"
)

var locations = map[string]string{
	"/a/b?c=d/e&f=%2f+'":    "./b?c=d/e&f=%2f+'",
	"/a?":                   "./a?",
	"/a/":                   "./",
	"/wiki/Special:Search":  "./Special:Search",
	"//other.example/":      "./",
	"///other.example?a":    "./other.example?a",
	`/\other.example`:       "./%5Cother.example",
	`/a?b=\c`:               `./a?b=\c`,
	"/a\r\nSet-Cookie: a=1": "./a%0D%0ASet-Cookie:%20a=1",
	"/ż?\xff#x":             "./%C5%BC?%FF%23x",
	"":                      "./",
}

func TestLocation(t *testing.T) {
	for uri, want := range locations {
		if got := location(uri); got != want {
			t.Errorf("%q: got %q, want %q", uri, got, want)
		}
	}
}

func FuzzLocation(f *testing.F) {
	for uri := range locations {
		f.Add(uri)
	}
	base := &url.URL{Scheme: "https", Host: shop, Path: "/prefix/b"}
	f.Fuzz(func(t *testing.T, uri string) {
		got := location(uri)
		if strings.ContainsFunc(got, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q gives %q", uri, got)
		}
		// Browsers read a backslash as a slash.
		if to, err := base.Parse(strings.ReplaceAll(got, `\`, "/")); err == nil && (to.Host != shop || to.Fragment != "") {
			t.Errorf("%q leads to %s", uri, to)
		}
	})
}
