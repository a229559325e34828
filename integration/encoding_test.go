package integration

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

func newCompressor(coding string, w io.Writer) compressor {
	switch coding {
	case "deflate":
		return zlib.NewWriter(w)
	case "bare deflate":
		c, _ := flate.NewWriter(w, flate.DefaultCompression) // the level is valid
		return c
	case "br":
		return brotli.NewWriter(w)
	case "zstd":
		c, _ := zstd.NewWriter(w) // there is no option to be wrong
		return c
	}
	return gzip.NewWriter(w)
}

func compress(t *testing.T, coding, text string) string {
	var out strings.Builder
	c := newCompressor(coding, &out)
	write(c, text)
	expect.NoError(t, c.Close())
	return out.String()
}

// gunzip checks that a reply is a whole gzip stream, and decodes it.
func gunzip(t *testing.T, r reply) reply {
	t.Helper()
	r = r.with("Content-Encoding", "gzip").unzipped()
	expect.NoError(t, r.err)
	return r
}

// unzipped decodes a reply that is in gzip, as far as its body goes.
func (r reply) unzipped() reply {
	if r.header.Get("Content-Encoding") != "gzip" {
		return r
	}
	var body []byte
	zip, err := gzip.NewReader(strings.NewReader(r.body))
	if err == nil {
		body, err = io.ReadAll(zip)
	}
	r.body, r.err = string(body), errors.Join(r.err, err)
	return r
}

// withoutTrailer returns text as gzip that lacks its checksum and length.
func withoutTrailer(t *testing.T, text string) string {
	zipped := compress(t, "gzip", text)
	return zipped[:len(zipped)-8]
}

var filler = strings.Repeat("<P>Lorem ipsum dolor sit amet.\n", 5000)

func TestEncodedOrigins(t *testing.T) {
	t.Parallel()
	long := page + filler + region
	tests := []struct{ name, header, body string }{
		{"gzip", "gzip", compress(t, "gzip", long)},
		{"x-gzip", "X-GZIP", compress(t, "gzip", long)},
		{"two gzip members", "gzip", compress(t, "gzip", long[:50]) + compress(t, "gzip", long[50:])},
		{"gzip and then a PHP warning", "gzip", compress(t, "gzip", long) + "\n<br />Warning"},
		{"gzip as old PHP fakes it", "gzip", "\x1f\x8b\x08\x00\x00\x00\x00\x00" + compress(t, "deflate", long)},
		{"gzip without its trailer", "gzip", withoutTrailer(t, long)},
		{"deflate", "deflate", compress(t, "deflate", long)},
		{"deflate as IIS sends it", "deflate", compress(t, "bare deflate", long)},
		{"br", "br", compress(t, "br", long)},
		{"zstd", "zstd", compress(t, "zstd", long)},
		{"identity", "identity", long},
		{"none", "none", long},
	}
	o := newOrigin(t, "")
	c := front(t, "", o)
	for _, tt := range tests {
		path := "/" + strings.ReplaceAll(tt.name, " ", "-")
		o.handle(path, serve(tt.body, "Content-Type", "text/html", "Content-Encoding", tt.header))
		gunzip(t, c.get(gooru, path, "Accept-Encoding", "gzip, br")).equals(stripped + filler)
		c.get(gooru, path).equals(stripped+filler).with("Content-Encoding", "")
		c.get(browser, path, "Accept-Encoding", "gzip, br").equals(tt.body).with("Content-Encoding", tt.header)
	}

	o.handle("/untyped", serve(tests[0].body, "Content-Encoding", "gzip"))
	gunzip(t, c.get(gooru, "/untyped", "Accept-Encoding", "gzip")).equals(stripped + filler)
	o.handle("/empty", answer(302, "", "Content-Type", "text/html", "Content-Encoding", "gzip", "Location", "/"))
	c.get(gooru, "/empty", "Accept-Encoding", "gzip").is(302)
	o.handle("/style", serve(tests[0].body, "Content-Type", "text/css", "Content-Encoding", "gzip"))
	c.get(gooru, "/style", "Accept-Encoding", "gzip").equals(tests[0].body)
	o.handle("/style", serve(withoutTrailer(t, long), "Content-Type", "text/css", "Content-Encoding", "gzip"))
	c.get(gooru, "/style").equals(long).with("Content-Encoding", "")
}

func TestARobotsTxtWithoutItsGzipTrailer(t *testing.T) {
	t.Parallel()
	body, headers := withoutTrailer(t, noPrivate), []string{"Content-Type", "text/plain", "Content-Encoding", "gzip"}
	for _, tt := range []struct {
		name      string
		robotsTxt http.HandlerFunc
		status    int
	}{
		{"is enforced when the body is complete", serve(body, headers...), 403},
		{"is not when the transfer was cut off", dies(body, headers...), 200},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := newOrigin(t, "")
			o.handle("/robots.txt", tt.robotsTxt)
			front(t, "", o).get(gooru, "/private/").is(tt.status)
		})
	}

	o := newOrigin(t, "")
	o.handle("/robots.txt", serve(body, headers...))
	front(t, "block GPTBot", o).get(gooru, "/robots.txt").is(200).has(noPrivate, "GPTBot")
}

func TestUnknownEncodingPassesWhole(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/", serve("\x1f\x9d...", "Content-Type", "text/html", "Content-Encoding", "compress"))
	c := front(t, "", o)
	c.get(gooru, "/", "Accept-Encoding", "compress, gzip;q=0.5, *").equals("\x1f\x9d...").with("Content-Encoding", "compress")
	if got := o.requests("/")[0].Header.Get("Accept-Encoding"); got != "gzip;q=0.5" {
		t.Errorf("the origin was offered %q", got)
	}
	c.wantLog(1, "passed unfiltered", "compress")
	c.wantMetric(`caddy_robots_unfiltered_bodies_total{reason="encoding"}`, 1)
}

func TestEncodeCompressesRewrittenPages(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"index.html": page + filler})
	c := setup{dir: dir}.start(t, "http://:PORT {\nrobots\nencode gzip\nfile_server\n}")
	first := gunzip(t, c.get(gooru, "/", "Accept-Encoding", "gzip")).equals(stripped + filler)
	c.get(gooru, "/", "Accept-Encoding", "gzip", "If-None-Match", first.header.Get("Etag")).is(304)

	c.reload("http://:PORT {\nrobots\nhandle {\nencode gzip\nfile_server\n}\n}")
	for range 2 { // the second time, encode is asked for plain bytes
		gunzip(t, c.get(gooru, "/", "Accept-Encoding", "gzip")).equals(stripped + filler)
	}
}

func TestEncodeCompressesAPageThatStartsWithALongRegion(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/", func(w http.ResponseWriter, r *http.Request) {
		serve("<P>"+strings.Repeat(region, 20), "Content-Type", "text/html")(w, r)
		flushed(w, "")
		time.Sleep(50 * time.Millisecond) // so that the proxy reads this part alone
		write(w, filler)
	})
	c := start(t, "http://:PORT {\nrobots\nencode gzip\nreverse_proxy "+o.addr+"\n}")
	gunzip(t, c.get(gooru, "/", "Accept-Encoding", "gzip")).equals("<P>" + filler)
}

func TestSlowPagesStream(t *testing.T) {
	t.Parallel()
	for _, coding := range []string{"", "gzip", "deflate", "br", "zstd"} {
		t.Run("coding "+coding, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t, "")
			seen := make(chan struct{})
			o.handle("/", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				if coding == "" {
					flushed(w, page)
				} else {
					w.Header().Set("Content-Encoding", coding)
					c := newCompressor(coding, w)
					defer c.Close()
					write(c, page)
					_ = c.Flush() // the read below shows whether it worked
					flushed(w, "")
				}
				select { // the page ends only once the client has its start
				case <-seen:
				case <-r.Context().Done():
				}
			})
			c := front(t, "", o)
			resp, err := c.client.Do(c.request(http.MethodGet, gooru, "/", "", "Accept-Encoding", "gzip"))
			expect.NoError(t, err)
			defer resp.Body.Close()
			var body io.Reader = resp.Body
			if coding != "" {
				body, err = gzip.NewReader(body)
				expect.NoError(t, err)
			}
			got := make([]byte, len(stripped))
			_, err = io.ReadFull(body, got)
			expect.NoError(t, err)
			close(seen)
			if rest, err := io.ReadAll(body); string(got) != stripped || len(rest) > 0 || err != nil {
				t.Errorf("got %q, then %q and %v", got, rest, err)
			}
		})
	}
}

func TestBrokenPagesAreNeverFinished(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := front(t, "", o)
	origins := map[string]http.HandlerFunc{
		"/chunked": dies(page+filler, "Content-Type", "text/html"),
		"/short":   dies(page, "Content-Type", "text/html", "Content-Length", "9999"),
		"/lying":   serve(page, "Content-Type", "text/html", "Content-Encoding", "gzip"),
	}
	zipped := compress(t, "gzip", page)
	origins["/checksum"] = serve(zipped[:len(zipped)-8]+"12345678", "Content-Type", "text/html", "Content-Encoding", "gzip")
	origins["/dying-before-the-trailer"] = dies(withoutTrailer(t, page), "Content-Type", "text/html", "Content-Encoding", "gzip")
	for _, coding := range []string{"gzip", "deflate", "br", "zstd"} {
		whole := compress(t, coding, page+filler)
		half := whole[:len(whole)/2]
		origins["/dying-"+coding] = dies(half, "Content-Type", "text/html", "Content-Encoding", coding)
		origins["/truncated-"+coding] = serve(half, "Content-Type", "text/html", "Content-Encoding", coding)
	}
	for path, handler := range origins {
		o.handle(path, handler)
		c.get(gooru, path, "Accept-Encoding", "gzip").isBroken()
		c.get(gooru, path).isBroken()
	}
	c.get(gooru, "/").equals(stripped)
}

func TestAStrayNewlineAfterACompressedPageIsForgiven(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := front(t, "", o)
	for _, coding := range []string{"gzip", "br", "zstd"} {
		o.handle("/"+coding, serve(compress(t, coding, page)+"\n", "Content-Type", "text/html", "Content-Encoding", coding))
		c.get(gooru, "/"+coding).equals(stripped)
	}
}
