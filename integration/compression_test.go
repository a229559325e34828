package integration

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/andybalholm/brotli"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// variedText returns markup that compresses about as well as a real page.
func variedText(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "<LI><A HREF=/train/%d>Train %x</A>\n", random.IntN(1000), random.IntN(100_000))
	}
	return b.String()
}

func TestPagesFromAnNginxThatCompresses(t *testing.T) {
	t.Parallel()
	nginx, site := program(t, "nginx", "nginx-light"), newEndpoint(t)
	text := variedText(100_000)
	dir := folder(t, map[string]string{
		"www/index.html": page + text,
		"www/feed":       text,
		"nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
			http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			types { text/html html; } default_type application/rss+xml; gzip on; gzip_proxied any; gzip_comp_level 6; gzip_types *;
			server { listen ` + site.addr + `; root www; } }`,
	})
	spawn(t, exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	waitListening(t, site.addr)

	for _, encode := range []string{"", "encode zstd gzip"} {
		c := start(t, "http://:PORT {\nrobots\n"+encode+"\nreverse_proxy "+site.addr+"\n}")
		accept := []string{"Accept-Encoding", "gzip, br, zstd"}
		theirs := len(c.get(browser, "/", accept...).with("Content-Encoding", "gzip").body)
		// nginx compresses the first page, and is asked for the others plain.
		for range 2 {
			got := c.get(gooru, "/", accept...).with("Vary", "User-Agent, Accept-Encoding")
			if gunzip(t, got).equals(stripped + text); len(got.body) > theirs*115/100 {
				t.Errorf("%q: a crawler gets %d bytes, and a person %d", encode, len(got.body), theirs)
			}
			etag := got.header.Get("Etag")
			c.get(gooru, "/", append(accept, "If-None-Match", etag)...).is(304).with("Content-Encoding", "").with("Etag", strings.TrimPrefix(etag, "W/"))
			c.send(http.MethodHead, gooru, "/", "", accept...).equals("").with("Content-Encoding", "gzip").with("Content-Length", "")
		}
		feed := gunzip(t, c.get(gooru, "/feed", accept...)).equals(text)
		c.get(gooru, "/feed", append(accept, "If-None-Match", feed.header.Get("Etag"))...).is(304)
		c.get(gooru, "/").equals(stripped+text).with("Content-Encoding", "")
	}
}

func TestAnErrorPageIsEncodedForTheClient(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"index.html": page + filler})
	c := setup{dir: dir}.start(t, "http://:PORT {\nrobots\nhandle {\nencode gzip\nfile_server\n}\n"+
		"handle_errors {\nencode gzip\nrewrite /index.html\nfile_server\n}\n}")
	c.get(gooru, "/", "Accept-Encoding", "gzip").with("Content-Encoding", "gzip")
	c.get(gooru, "/missing", "Accept-Encoding", "gzip").is(404).with("Content-Encoding", "gzip")
}

func TestManyCompressedPagesAtOnceAreBounded(t *testing.T) {
	measuring(t)
	const windows = 8
	// This page fills the largest window that brotli has.
	huge := strings.Repeat("a", 17*mebibyte)
	var wide strings.Builder
	br := brotli.NewWriterOptions(&wide, brotli.WriterOptions{Quality: 2, LGWin: 24})
	write(br, page+huge)
	expect.NoError(t, br.Close())
	text := variedText(100_000)

	for _, tt := range []struct {
		coding, body, want string
		pages, filtered    int
		limit              float64
	}{
		{"gzip", compress(t, "gzip", page+text), stripped + text, 500, 500, 350},
		{"br", wide.String(), stripped + huge, 100, windows, 350},
		{"zstd", compress(t, "zstd", page+huge), stripped + huge, 100, windows, 350},
	} {
		t.Run(tt.coding, func(t *testing.T) {
			o := newOrigin(t, "")
			c := front(t, "", o)
			c.get(gooru, "/").is(200)
			before := c.peakMemory()

			// The origin sends each page but for its last byte, until all are under way.
			var begun, ended sync.WaitGroup
			begun.Add(tt.pages)
			o.handle("/", func(w http.ResponseWriter, r *http.Request) {
				serve(tt.body[:len(tt.body)-1], "Content-Type", "text/html", "Content-Encoding", tt.coding)(w, r)
				flushed(w, "")
				begun.Wait()
				write(w, tt.body[len(tt.body)-1:])
			})
			for range tt.pages {
				ended.Go(func() {
					resp, err := c.client.Do(c.request(http.MethodGet, gooru, "/", "", "Accept-Encoding", "gzip"))
					if begun.Done(); err != nil {
						t.Error(err)
						return
					}
					defer resp.Body.Close()
					body, err := io.ReadAll(resp.Body)
					got := reply{t: t, asked: "GET /", status: resp.StatusCode, header: resp.Header, body: string(body), err: err}
					if resp.Header.Get("Content-Encoding") == "gzip" {
						got.unzipped().equals(tt.want)
					} else {
						got.equals(tt.body).with("Content-Encoding", tt.coding)
					}
				})
			}
			ended.Wait()
			wantGrowth(t, "peak memory", before, c.peakMemory(), tt.limit)
			c.wantMetric("caddy_robots_regions_stripped_total", float64(1+tt.filtered))
			if passed := tt.pages - tt.filtered; passed > 0 {
				c.wantMetric(`caddy_robots_unfiltered_bodies_total{reason="memory"}`, float64(passed))
				c.waitLog("passed unfiltered", "brotli or zstd")
			}
		})
	}
}
