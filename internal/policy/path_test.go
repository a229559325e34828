package policy

import "testing"

func TestClean(t *testing.T) {
	for uri, want := range map[string]string{
		"/a/b":                "/a/b",
		"/.well-known/a":      "/.well-known/a",
		"//a///b/":            "/a/b/",
		"/a/./b/../c":         "/a/c",
		"/a/%2e%2E/b":         "/b",
		"/../../a":            "/a",
		"/a/b/..":             "/a/",
		"/a/.":                "/a/",
		"/a/..":               "/",
		"/a%2Fb%5cc\\d":       "/a/b/c/d",
		"/a;id=1/b;x":         "/a/b",
		"/a/..;/b":            "/b",
		"/a/;x":               "/a/",
		"//a?":                "/a?",
		"//a?u=//b/../c;d%2F": "/a?u=//b/../c;d%2F",
		"/a%252Fb%2":          "/a%252Fb%2",
	} {
		if got := clean(uri); got != want {
			t.Errorf("clean(%q) = %q, want %q", uri, got, want)
		}
	}
}

func TestIsStatic(t *testing.T) {
	for uri, want := range map[string]bool{
		"/a.PDF": true, "/a.jpg?x=1": true, "/a.html": false, "/a.php?f=b.pdf": false, "/a.zip/": false, "/": false,
	} {
		if got := IsStatic(uri); got != want {
			t.Errorf("IsStatic(%q) = %v", uri, got)
		}
	}
}
