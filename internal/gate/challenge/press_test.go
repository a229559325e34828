package challenge

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
)

const formType = "application/x-www-form-urlencoded"

func TestIsPressLeavesTheBodyWhole(t *testing.T) {
	for _, tt := range []struct {
		name, method, contentType, body string
		want                            bool
	}{
		{name: "a press", body: "caddy-robots-continue=1", want: true},
		{name: "with a charset", contentType: "Application/X-WWW-Form-Urlencoded; charset=UTF-8", body: pressBody, want: true},
		{name: "another form of the same length", body: strings.Repeat("x", len(pressBody))},
		{name: "one more field", body: pressBody + "&a=1"},
		{name: "a part of it", body: pressBody[:9]},
		{name: "a large form", body: strings.Repeat("a=1&", 100_000)},
		{name: "no body"},
		{name: "another type", contentType: "text/plain", body: pressBody},
		{name: "a PUT", method: http.MethodPut, body: pressBody},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for _, length := range []int64{int64(len(tt.body)), -1} {
				source := strings.NewReader(tt.body)
				r := httptest.NewRequest(cmp.Or(tt.method, http.MethodPost), "/", iotest.OneByteReader(source))
				r.Header.Set("Content-Type", cmp.Or(tt.contentType, formType))
				r.ContentLength = length
				if got := IsPress(r); got != tt.want || len(tt.body)-source.Len() > len(pressBody)+1 {
					t.Errorf("with length %d: got %t, after %d bytes", length, got, len(tt.body)-source.Len())
				}
				if body, err := io.ReadAll(r.Body); string(body) != tt.body || err != nil {
					t.Errorf("with length %d: %d bytes are left, and the error %v", length, len(body), err)
				}
			}
		})
	}
}

func TestABrokenBodyStaysBroken(t *testing.T) {
	// This reader fails once, and then ends as if all were well.
	r := httptest.NewRequest(http.MethodPost, "/", iotest.TimeoutReader(strings.NewReader(pressBody)))
	r.Header.Set("Content-Type", formType)
	pressed := IsPress(r)
	if body, err := io.ReadAll(r.Body); pressed || string(body) != pressBody || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("pressed is %t, and the origin reads %q and %v", pressed, body, err)
	}
}

var locations = map[string]string{
	"/a/b?c=d&e=%2f+'":      "/a/b?c=d&e=%2f+'",
	"/a?":                   "/a?",
	"/a//b/../c":            "/a//b/../c",
	"//other.example/":      "/.//other.example/",
	"///other.example?a":    "/.///other.example?a",
	`/\other.example/`:      "/%5Cother.example/",
	`\\other.example`:       "/%5C%5Cother.example",
	`/a?b=\c`:               `/a?b=\c`,
	"/\t/other.example":     "/%09/other.example",
	"/a\r\nSet-Cookie: a=1": "/a%0D%0ASet-Cookie:%20a=1",
	"/ż?\xff#x":             "/%C5%BC?%FF%23x",
	"http://other.example/": "/http://other.example/",
	"*":                     "/*",
	"":                      "/",
}

func TestLocation(t *testing.T) {
	for uri, want := range locations {
		if got := Location(uri); got != want {
			t.Errorf("%q: got %q, want %q", uri, got, want)
		}
	}
}

func FuzzLocation(f *testing.F) {
	for uri := range locations {
		f.Add(uri)
	}
	base := &url.URL{Scheme: "https", Host: shop, Path: "/a/b"}
	f.Fuzz(func(t *testing.T, uri string) {
		got := Location(uri)
		// Browsers drop tabs and line breaks, and read a backslash as a slash.
		read := strings.NewReplacer("\t", "", "\r", "", "\n", "", `\`, "/").Replace(got)
		if !strings.HasPrefix(read, "/") || strings.HasPrefix(read, "//") || strings.ContainsFunc(got, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q gives %q", uri, got)
		}
		if to, err := base.Parse(read); err == nil && (to.Host != shop || to.Fragment != "") {
			t.Errorf("%q leads to %s", uri, to)
		}
	})
}

func TestSeeOther(t *testing.T) {
	for status, want := range map[int]int{200: 200, 301: 301, 302: 302, 303: 303, 307: 303, 308: 303, 404: 404} {
		if got := SeeOther(status); got != want {
			t.Errorf("%d becomes %d, want %d", status, got, want)
		}
	}
}
