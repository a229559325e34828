package response

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/coding"
)

// compressingSite returns a site whose origin has shown that it compresses.
func compressingSite(t *testing.T) *site {
	s := newSite(t)
	s.get(acceptEncoding, "gzip").answerAsNginx()
	return s
}

func TestWhatAnUnknownOriginIsOffered(t *testing.T) {
	for _, tt := range []struct{ client, origin, coding string }{
		{"gzip, deflate, br, zstd", "gzip, deflate, br, zstd", "gzip"},
		{"compress, GZIP;q=0.5, *", "GZIP;q=0.5", "gzip"},
		{"*", "gzip", "gzip"},
		{"gzip; q=0, *", "gzip; q=0", ""},
		{"br", "br", ""},
		{"identity", "identity", ""},
		{"compress", "identity", ""},
		{"", "identity", ""},
	} {
		t.Run(tt.client, func(t *testing.T) {
			x := newSite(t).get(acceptEncoding, tt.client).offers(tt.origin)
			x.beginPage("Content-Encoding", "gzip").end(gzipped(page)).gives(tt.coding, stripped).with("Vary", "User-Agent, Accept-Encoding")
			x.offers(tt.client) // for an error page, which is written after Release
		})
	}
}

func TestAPlainOriginStaysPlain(t *testing.T) {
	s := newSite(t)
	for range 2 {
		s.get(acceptEncoding, "gzip").offers("gzip").beginPage().end(page).gives("", stripped).with("Vary", "User-Agent")
	}
}

func TestOnlyANearOriginIsAskedForPlainBytes(t *testing.T) {
	for address, isNear := range map[string]bool{
		"": true, "127.0.0.1": true, "::1": true, "10.1.2.3": true, "::ffff:192.168.0.9": true, "fd00::1": true, "/run/app.sock": true,
		"198.51.100.1": true, // the server's own address
		"203.0.113.7":  false, "2001:db8::1": false, "100.64.0.1": false,
	} {
		t.Run(address, func(t *testing.T) {
			s, want := newSite(t), "gzip"
			if s.address = address; isNear {
				want = "identity"
			}
			s.get(acceptEncoding, "gzip").offers("gzip").answerAsNginx().gives("gzip", stripped)
			s.get(acceptEncoding, "gzip").offers(want).answerAsNginx().gives("gzip", stripped).with("Vary", "User-Agent, Accept-Encoding")
			s.get().offers(want).answerAsNginx().gives("", stripped).with("Vary", "User-Agent, Accept-Encoding")
		})
	}
}

func TestAHostWithADistantOriginTooIsDistant(t *testing.T) {
	s := compressingSite(t)
	s.address = "203.0.113.7"
	s.get(acceptEncoding, "gzip").offers("identity").answerAsNginx().gives("gzip", stripped)
	s.address = "127.0.0.1"
	for range 2 {
		s.get(acceptEncoding, "gzip").offers("gzip").answerAsNginx()
	}
}

func TestAnOriginIsAskedAgainAfterAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := compressingSite(t)
		time.Sleep(originMemory - time.Second)
		s.get(acceptEncoding, "gzip").offers("identity").answerAsNginx()
		time.Sleep(time.Second)
		s.get(acceptEncoding, "gzip").offers("gzip").beginPage().end(page).gives("", stripped)
	})
}

func TestAnOriginsLevelIsMatched(t *testing.T) {
	for level, want := range map[int]coding.Level{gzip.BestSpeed: coding.Fastest, 6: coding.Usual, gzip.BestCompression: coding.Usual} {
		var body strings.Builder
		zip := must(gzip.NewWriterLevel(&body, level))
		must(io.WriteString(zip, page))
		must(0, zip.Close())
		s := newSite(t)
		first := s.get(acceptEncoding, "gzip").beginPage("Content-Encoding", "gzip").end(body.String())
		for i, x := range []*exchange{first, s.get(acceptEncoding, "gzip").offers("identity").answerAsNginx()} {
			if got := coding.LevelOf(x.gives("gzip", stripped).recorder.Body.Bytes()); got != want {
				t.Errorf("page %d from an origin at level %d has the level %d, want %d", i+1, level, got, want)
			}
		}
	}
}

func TestTheOriginDecidesForARequestWithCredentials(t *testing.T) {
	s := compressingSite(t)
	for _, x := range []*exchange{
		s.get(acceptEncoding, "gzip", "Cookie", "a=b"),
		s.get(acceptEncoding, "gzip", "Authorization", "Basic eA=="),
		s.ask(http.MethodPost, "/", acceptEncoding, "gzip"),
	} {
		x.offers("gzip").beginPage().end(page).gives("", stripped)
	}
}

func TestOtherTextIsCompressedInTheOriginsStead(t *testing.T) {
	s := compressingSite(t)
	for contentType, coding := range map[string]string{
		"application/json": "gzip", "application/rss+xml": "gzip", "text/css": "gzip", "application/x-javascript": "gzip",
		"image/png": "", "application/zip": "", "text/event-stream": "",
	} {
		s.get(acceptEncoding, "gzip").begin(http.StatusOK, "Content-Type", contentType).end(page).gives(coding, page)
	}
	json := func(x *exchange, headers ...string) *exchange {
		return x.begin(http.StatusOK, append(headers, "Content-Type", "application/json", "Etag", `"v1"`)...).end("{}")
	}
	json(s.get(acceptEncoding, "gzip")).with("Etag", `W/"v1"`, "Vary", "Accept-Encoding", "Cache-Control", "")
	json(s.get(acceptEncoding, "gzip", "If-None-Match", `W/"v1"`)).is(http.StatusNotModified).gives("", "").with("Etag", `W/"v1"`)
	json(s.get(acceptEncoding, "gzip"), "Cache-Control", "no-transform").gives("", "{}").with("Etag", `"v1"`)
}

func TestGzipWithoutItsTrailer(t *testing.T) {
	zipped := gzipped(page)
	zipped = zipped[:len(zipped)-8]
	s := newSite(t)
	s.get(acceptEncoding, "gzip").beginPage("Content-Encoding", "gzip").end(zipped).gives("gzip", stripped)
	s.get().beginPage("Content-Encoding", "gzip").end(zipped).gives("", stripped)
	// Go's transport would have decoded this for a client that asked for no coding.
	s.get().begin(http.StatusOK, "Content-Type", "text/css", "Content-Encoding", "gzip").end(zipped).gives("", page)
}

func TestEmptyBodies(t *testing.T) {
	s := compressingSite(t)
	s.get(acceptEncoding, "gzip").beginPage().end("").gives("gzip", "")
	s.get(acceptEncoding, "gzip").beginPage("Content-Length", "0").end("").gives("", "")
	s.get(acceptEncoding, "gzip").begin(http.StatusNoContent, "Content-Type", "text/html").end("").gives("", "")
}

func TestACompressedPageHasItsOwnTag(t *testing.T) {
	s := newSite(t)
	plain := s.get().answerAsNginx("Etag", `"v1"`).header("Etag")
	zipped := s.get(acceptEncoding, "gzip").answerAsNginx("Etag", `"v1"`).header("Etag")
	if plain == zipped {
		t.Fatalf("both have the tag %s", plain)
	}
	s.get(acceptEncoding, "gzip").answerAsNginx("Etag", `"v1"`).with("Etag", zipped)
	for _, tag := range []string{plain, zipped} {
		s.get(acceptEncoding, "gzip", "If-None-Match", tag).forwards("If-None-Match", `"v1"`).
			begin(http.StatusNotModified, "Etag", `"v1"`).end("").gives("", "").with("Etag", tag, "Vary", "User-Agent, Accept-Encoding")
	}
	s.get("If-None-Match", zipped).forwards("If-None-Match", "").answerAsNginx("Etag", `"v1"`).gives("", stripped)
}

func TestHeadHasTheHeaderOfGet(t *testing.T) {
	s := newSite(t)
	for _, offered := range []string{"gzip", "identity"} {
		head := s.ask(http.MethodHead, "/", acceptEncoding, "gzip").offers(offered).answerAsNginx("Etag", `"v1"`)
		get := s.get(acceptEncoding, "gzip").answerAsNginx("Etag", `"v1"`)
		if head.with("Content-Encoding", "gzip", "Etag", get.header("Etag"), "Vary", get.header("Vary")); head.recorder.Body.Len() > 0 {
			t.Errorf("HEAD has the body %q", head.recorder.Body)
		}
	}
}

func TestACompressedPageStreams(t *testing.T) {
	x := compressingSite(t).get(acceptEncoding, "gzip").beginPage().flush().write(page).flush().hasSent(stripped)
	if size := x.recorder.Body.Len(); x.flush().recorder.Body.Len() != size {
		t.Error("a flush with nothing new added to the stream")
	}
	x.end("!").gives("gzip", stripped+"!")
}

func TestFewRequestsAtOnceOfferLargeWindows(t *testing.T) {
	s := newSite(t)
	var invited []*exchange
	for range maxWindowOffers {
		invited = append(invited, s.get(acceptEncoding, "gzip, br, zstd").offers("gzip, br, zstd"))
	}
	late := s.get(acceptEncoding, "gzip, br, zstd").offers("gzip")
	invited[0].beginPage("Content-Encoding", "br")
	other := &site{t: t, rewriter: s.rewriter, rewrite: stripping, host: "other.test"}
	other.get(acceptEncoding, "gzip, br").offers("gzip")
	invited[1].beginPage()
	other.get(acceptEncoding, "gzip, br").offers("gzip, br")

	// This origin knows only brotli, so it is our doing that the page is plain.
	late.beginPage().end(page).gives("gzip", stripped)
}

func TestAPageWaitsForAWindowAndThenPassesWhole(t *testing.T) {
	outside := NewRewriter() // its cache must not belong to the bubble
	synctest.Test(t, func(t *testing.T) {
		outside.windows = make(slots, maxWindows) // the fake clock moves only past the bubble's own channels
		s, body := &site{t: t, rewriter: outside, rewrite: stripping}, brotlied(page)
		begin := func() *exchange { return s.get(acceptEncoding, "gzip").beginPage("Content-Encoding", "br") }
		var open []*exchange
		for range maxWindows {
			open = append(open, begin())
		}
		begin().end(body).gives("br", body).reports(ReasonMemory).with("Cache-Control", "private")
		s.get().beginPage("Content-Encoding", "gzip").end(gzipped(page)).gives("", stripped)

		time.AfterFunc(windowWait/2, func() { open[0].end(body).gives("gzip", stripped) })
		begin().end(body).gives("gzip", stripped).reports("")
		synctest.Wait()
	})
}
