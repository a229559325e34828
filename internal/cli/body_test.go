package cli

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
)

func TestAGzippedBodyNeedsNoTrailer(t *testing.T) {
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(io.WriteString(zip, testRules))
	if err := zip.Close(); err != nil {
		t.Fatal(err)
	}
	whole := zipped.Len()
	for _, tt := range []struct {
		name           string
		sent, declared int
		want           string // the failure, if any
	}{
		{"with its trailer", whole, whole, ""},
		{"without it", whole - 8, whole - 8, ""},
		{"a transfer that is cut off in the trailer", whole - 4, whole, "cannot read"},
		{"half a stream", whole / 2, whole / 2, "cannot read"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Encoding", "gzip")
				w.Header().Set("Content-Length", strconv.Itoa(tt.declared))
				_, _ = w.Write(zipped.Bytes()[:tt.sent])
			}))
			defer server.Close()
			if out := (call{args: "lint " + server.URL}).run(t); tt.want == "" {
				out.expect(t, 0, "has 2 rules")
			} else {
				out.expectFailure(t, tt.want)
			}
		})
	}
}
