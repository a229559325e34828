package challenge

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	formType  = "application/x-www-form-urlencoded"
	pressBody = "caddy-robots-continue=1"
)

func TestReadPressLeavesTheBodyWhole(t *testing.T) {
	for _, tt := range []struct {
		name, method, contentType, body string
		want                            bool
	}{
		{name: "a press", body: "caddy-robots-continue=1", want: true},
		{name: "with a charset", contentType: "Application/X-WWW-Form-Urlencoded; charset=UTF-8", body: pressBody, want: true},
		{name: "another form of the same length", body: strings.Repeat("x", len(pressBody))},
		{name: "with its token", body: pressBody + "&caddy-robots-visit=a%3D", want: true},
		{name: "with its token first", body: "caddy-robots-visit=a%3D&" + pressBody, want: true},
		{name: "with a token that is too long", body: pressBody + "&caddy-robots-visit=" + strings.Repeat("a", maxForm)},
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
				mayRead := len(fieldPrefix)
				if strings.HasPrefix(tt.body, fieldPrefix) {
					mayRead += maxForm
				}
				token, got := readPress(r)
				if got != tt.want || len(tt.body)-source.Len() > mayRead || got && strings.Contains(tt.body, "visit") != (token == "a=") {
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
	r := httptest.NewRequest(http.MethodPost, "/", iotest.TimeoutReader(strings.NewReader(fieldPrefix)))
	r.Header.Set("Content-Type", formType)
	_, pressed := readPress(r)
	if body, err := io.ReadAll(r.Body); pressed || string(body) != fieldPrefix || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("pressed is %t, and the origin reads %q and %v", pressed, body, err)
	}
}
