package challenge

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// The form's one field. With no field at all, Lynx would ask for the page again and again.
const (
	fieldName = "caddy-robots-continue"
	pressBody = fieldName + "=1"
)

// IsPress reports whether a request is the press of the button.
// It reads no more of the body than a press has, and puts that back.
func IsPress(r *http.Request) bool {
	// A proxy on the way may have dropped the length.
	if r.Method != http.MethodPost || r.ContentLength != int64(len(pressBody)) && r.ContentLength >= 0 {
		return false
	}
	if !strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/x-www-form-urlencoded") {
		return false
	}
	var start bytes.Buffer
	_, err := start.ReadFrom(io.LimitReader(r.Body, int64(len(pressBody))+1))
	pressed := err == nil && start.String() == pressBody
	r.Body = rejoined{io.MultiReader(&start, orFailure(r.Body, err)), r.Body}
	return pressed
}

// rejoined is a body whose start has been read and put back.
type rejoined struct {
	io.Reader
	io.Closer
}

// orFailure returns the rest of a body, or its error again, so that a part never passes for the whole.
func orFailure(rest io.Reader, err error) io.Reader {
	if err == nil {
		return rest
	}
	return failure{err}
}

type failure struct{ err error }

func (f failure) Read([]byte) (int, error) { return 0, f.err }

// Location returns a reference to the request's own URL that cannot lead off the site.
// Browsers read a path that starts with two slashes, or with a backslash, as another host's.
func Location(uri string) string {
	path, query, hasQuery := strings.Cut(escapeRaw(uri), "?")
	path = "/" + strings.TrimPrefix(strings.ReplaceAll(path, `\`, "%5C"), "/")
	if strings.HasPrefix(path, "//") {
		path = "/." + path // which resolves to the same path
	}
	if hasQuery {
		return path + "?" + query
	}
	return path
}

// escapeRaw percent-encodes the bytes that no browser sends as they are, and leaves the rest of a URL exact.
func escapeRaw(uri string) string {
	var b strings.Builder
	for i := range len(uri) {
		if c := uri[i]; c <= ' ' || c > '~' || c == '#' {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// SeeOther returns the status to send for the origin's answer to a press that is
// served in place. After a 307 or 308, the browser would press again at the new URL.
func SeeOther(status int) int {
	if status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect {
		return http.StatusSeeOther
	}
	return status
}
