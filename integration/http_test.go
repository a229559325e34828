package integration

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// static serves content as a file server would, with validators and ranges.
func static(content, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Etag", `"v1"`)
		w.Header().Set("Cache-Control", "public, max-age=60")
		http.ServeContent(w, r, "", time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC), strings.NewReader(content))
	}
}

func TestSharedCachesAreKeptOut(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/", serve(page, "Content-Type", "text/html", "Vary", "Cookie",
		"Cache-Control", `Public, s-maxage=600, private="A, B", max-age=60, no-cache="C, D"`,
		"CDN-Cache-Control", "max-age=9", "Surrogate-Control", "max-age=9", "X-Accel-Expires", "9"))
	o.handle("/a.png", static("png", "image/png"))
	c := front(t, "", o)
	c.get(gooru, "/").with("Cache-Control", `private, max-age=60, no-cache="C, D"`).with("Vary", "Cookie, User-Agent").
		with("CDN-Cache-Control", "").with("Surrogate-Control", "").with("X-Accel-Expires", "")
	c.get(browser, "/").with("Vary", "Cookie").with("CDN-Cache-Control", "max-age=9")
	c.get(gooru, "/a.png").with("Cache-Control", "public, max-age=60").with("Vary", "").with("Etag", `"v1"`)

	c.reload(proxySite("vary", o))
	c.get(browser, "/").equals(page).with("Vary", "Cookie, User-Agent").with("CDN-Cache-Control", "max-age=9")
	c.get(browser, "/a.png").with("Vary", "")

	// Here it is the crawler with the origin's body that differs from people.
	c.reload(proxySite("strip {\nfor everyone\nexcept Googlebot\n}", o))
	c.get(googlebot, "/").equals(page).with("Vary", "Cookie, User-Agent")
	c.get(gooru, "/").equals(stripped).with("Vary", "Cookie")
}

func TestValidators(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/", static(page, "text/html"))
	o.handle("/feed", static("<rss/>", "application/rss+xml"))
	c := front(t, "", o)

	first := c.get(gooru, "/").equals(stripped)
	etag, modified := first.header.Get("Etag"), first.header.Get("Last-Modified")
	if !strings.HasPrefix(etag, `"v1-robots-`) {
		t.Fatalf("the ETag is %s", etag)
	}
	c.get(gooru, "/", "If-None-Match", `"other", W/`+etag).is(304).with("Etag", etag).with("Cache-Control", "private, max-age=60")
	c.get(gooru, "/", "If-Modified-Since", modified).is(304).with("Etag", etag)
	c.get(gooru, "/", "If-None-Match", `"v1"`, "If-Modified-Since", modified).equals(stripped)
	c.get(browser, "/", "If-None-Match", etag).equals(page)
	c.get(gooru, "/feed", "If-None-Match", `"v1"`).is(304).with("Etag", `"v1"`)
	c.get(gooru, "/feed", "If-None-Match", `"v0"`).equals("<rss/>")

	c.reload(proxySite("meta noarchive", o))
	c.get(gooru, "/", "If-None-Match", etag, "If-Modified-Since", modified).is(200).has(noArchiveTag)
}

func TestRangesAndHead(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"a.html": page + filler, "a.PDF": "0123456789"})
	c := setup{dir: dir}.start(t, "http://:PORT {\nrobots\nrewrite /page.jpg /a.html\nfile_server\n}")

	get := c.get(gooru, "/a.html", "Range", "bytes=0-").equals(stripped+filler).with("Accept-Ranges", "").with("Content-Length", "")
	head := c.send(http.MethodHead, gooru, "/a.html", "").is(200)
	for _, name := range []string{"Etag", "Last-Modified", "Cache-Control", "Vary", "Content-Type", "Content-Length", "Accept-Ranges"} {
		head.with(name, strings.Join(get.header.Values(name), " | "))
	}
	c.get(browser, "/a.html", "Range", "bytes=0-5").is(206).has("<HTML>")
	c.get(gooru, "/a.PDF", "Range", "bytes=2-4").is(206).has("234").with("Content-Length", "3")
	c.get(gooru, "/page.jpg", "Range", "bytes=0-5").is(206).with("Cache-Control", "private")
	c.wantMetric(`caddy_robots_unfiltered_bodies_total{reason="partial"}`, 1)
	c.get(gooru, "/missing").is(404)
}

// The access log and Caddy's own metrics wrap the writer, and would hide a lost status.
func TestStatusSurvivesFlushes(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := front(t, "", o)
	for _, headers := range [][]string{{"Content-Type", "text/html"}, nil} {
		o.handle("/", func(w http.ResponseWriter, r *http.Request) {
			answer(404, "", headers...)(w, r)
			flushed(w, "")
			time.Sleep(50 * time.Millisecond)
			write(w, page)
		})
		c.get(gooru, "/").is(404).has(stripped)
	}
}

func TestEarlyHintsAndTrailersPass(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/", func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		serve(page, "Content-Type", "text/html", "Trailer", "Took")(w, r)
		w.Header().Set("Took", "1s")
	})
	c := front(t, "", o)
	hint := 0
	trace := &httptrace.ClientTrace{Got1xxResponse: func(code int, _ textproto.MIMEHeader) error { hint = code; return nil }}
	resp, err := c.client.Do(c.request(http.MethodGet, gooru, "/", "").WithContext(httptrace.WithClientTrace(t.Context(), trace)))
	expect.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || hint != 103 || string(body) != stripped || resp.Trailer.Get("Took") != "1s" {
		t.Errorf("got hint %d, body %q, trailer %v, error %v", hint, body, resp.Trailer, err)
	}
}

func TestEventStreamsAreNotHeld(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := front(t, "meta noindex", o)
	for _, headers := range [][]string{{"Content-Type", "text/event-stream"}, nil} {
		o.handle("/", func(w http.ResponseWriter, r *http.Request) {
			serve("", headers...)(w, r)
			flushed(w, "data: "+region+"\n")
			hangs(w, r)
		})
		resp, err := c.client.Do(c.request(http.MethodGet, gooru, "/", ""))
		expect.NoError(t, err)
		if line, err := bufio.NewReader(resp.Body).ReadString('\n'); line != "data: "+region+"\n" {
			t.Errorf("got %q and %v", line, err)
		}
		expect.NoError(t, resp.Body.Close())
	}
}

func TestWebSocket(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/ws", websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP)
	c := front(t, "meta noindex", o)
	for _, agent := range []string{browser, gooru} {
		config, err := websocket.NewConfig("ws://"+c.addr+"/ws", "http://"+c.addr)
		expect.NoError(t, err)
		config.Header.Set("User-Agent", agent)
		conn, err := config.DialContext(t.Context())
		expect.NoError(t, err)
		var echo string
		expect.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		expect.NoError(t, websocket.Message.Send(conn, page))
		expect.NoError(t, websocket.Message.Receive(conn, &echo))
		if expect.NoError(t, conn.Close()); echo != page {
			t.Errorf("%s got %q back", agent, echo)
		}
	}
	// An upgrade that the origin ignores is no way around the filter.
	c.get(gooru, "/", "Connection", "Upgrade", "Upgrade", "websocket").is(200).lacks("menu")
}

func TestHTTP2OverTLS(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	o.handle("/dies", dies(page+filler, "Content-Type", "text/html"))
	c := setup{global: "servers {\nprotocols h1 h2\nstrict_sni_host\n}"}.start(t,
		"https://site.test:PORT {\ntls internal\nrobots\nreverse_proxy "+o.addr+"\n}")
	c.waitLog("certificate obtained successfully")
	root, err := os.ReadFile(filepath.Join(c.dir, "caddy/pki/authorities/local/root.crt"))
	expect.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(root)
	transport := c.client.Transport.(*http.Transport)
	transport.TLSClientConfig, transport.ForceAttemptHTTP2 = &tls.Config{RootCAs: roots, ServerName: "site.test"}, true
	c.scheme = "https"

	host := []string{"Host", "site.test"}
	expect.Eventually(t, "the certificate", func() bool { return c.get(browser, "/", host...).err == nil })
	if got := c.get(gooru, "/", host...).equals(stripped); got.proto != "HTTP/2.0" {
		t.Errorf("the protocol is %s", got.proto)
	}
	c.get(gooru, "/private/", host...).is(403)
	c.get(browser, "/private/", host...).equals(page)
	c.get(gooru, "/dies", host...).isBroken()
	if got := o.requests("/robots.txt")[0].Header.Get("X-Forwarded-Proto"); got != "https" {
		t.Errorf("the fetch's scheme was %q", got)
	}
}

func TestVaryHoldsBackNothingOfAPersonsResponse(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/", func(w http.ResponseWriter, r *http.Request) {
		serve("")(w, r)
		flushed(w, "\n")
		hangs(w, r)
	})
	c := front(t, "vary", o)
	resp, err := c.client.Do(c.request(http.MethodGet, browser, "/", ""))
	expect.NoError(t, err)
	if expect.NoError(t, resp.Body.Close()); resp.Header.Get("Vary") != "User-Agent" {
		t.Errorf("Vary is %q", resp.Header.Get("Vary"))
	}
}

func TestADownloadWhoseRangeIsDroppedOffersNoRanges(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := front(t, "", o)
	for _, path := range []string{"/export", "/f.qcow2", "/f.bin"} {
		o.handle(path, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("\x00123456789"))
		})
		c.get(browser, path, "Range", "bytes=2-4").is(206)
	}
	c.get(gooru, "/export").is(200).with("Accept-Ranges", "")
	c.get(gooru, "/f.qcow2", "Range", "bytes=2-4").is(200).with("Accept-Ranges", "")
	c.get(gooru, "/f.bin", "Range", "bytes=2-4").is(206).with("Accept-Ranges", "bytes")
}

func TestAStrippedPageThatIsMadePublicIsWarnedOf(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	c := start(t, strings.Replace(proxySite("", o), "robots {", "encode\nheader /public >Cache-Control \"public, max-age=60\"\nheader -Server\nrobots {", 1))
	c.get(gooru, "/").equals(stripped)
	c.get(browser, "/public").equals(page)
	if c.loggedSoFar("replaces Cache-Control") != 0 {
		t.Error("a sound page was warned of")
	}
	c.get(gooru, "/public", "Accept-Encoding", "gzip").is(200)
	c.wantLog(1, "replaces Cache-Control", "stripped pages")
}
