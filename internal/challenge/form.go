package challenge

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// The form's fields. The first alone is a press too.
const (
	fieldPrefix  = "caddy-robots-"
	pressField   = fieldPrefix + "continue"
	arrivalField = fieldPrefix + "visit"

	maxForm = 2 * maxToken
)

// readPress reports whether a request is the press of the button, and returns the form's sealed Arrival.
// It reads no more of another body than it must, and puts that back.
func readPress(r *http.Request) (token string, pressed bool) {
	if r.Method != http.MethodPost || r.ContentLength > maxForm ||
		!strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/x-www-form-urlencoded") {
		return "", false
	}
	var start bytes.Buffer
	_, err := start.ReadFrom(io.LimitReader(r.Body, int64(len(fieldPrefix))))
	if err == nil && start.String() == fieldPrefix {
		_, err = start.ReadFrom(io.LimitReader(r.Body, maxForm))
		form, malformed := url.ParseQuery(start.String())
		token = form.Get(arrivalField)
		delete(form, arrivalField)
		pressed = err == nil && malformed == nil && start.Len() <= maxForm && len(form) == 1 && form.Get(pressField) == "1"
	}
	var rest io.Reader = r.Body
	if err != nil {
		rest = failure{err} // so that a part never passes for the whole
	}
	r.Body = rejoined{io.MultiReader(&start, rest), r.Body}
	return token, pressed
}

// rejoined is a body whose start has been read and put back.
type rejoined struct {
	io.Reader
	io.Closer
}

type failure struct{ err error }

func (f failure) Read([]byte) (int, error) { return 0, f.err }
