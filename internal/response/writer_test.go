package response

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestWhichBodiesAreFiltered(t *testing.T) {
	long := strings.Repeat("x", 2*sniffLen)
	for _, tt := range []struct {
		name       string
		headers    []string
		body, want string
		unfiltered string
	}{
		{"HTML", []string{"Content-Type", "TEXT/HTML; charset"}, page, stripped, ""},
		{"XHTML", []string{"Content-Type", "application/xhtml+xml"}, page, stripped, ""},
		{"the last of two types", []string{"Content-Type", "text/html", "Content-Type", "text/plain"}, page, page, ""},
		{"no type", nil, page, stripped, ""},
		{"no type, and long", nil, page + long, stripped + long, ""},
		{"no type, and gzipped", []string{"Content-Encoding", "gzip"}, gzipped(page + long), stripped + long, ""},
		{"no type, and not HTML", nil, "notes " + page, "notes " + page, ""},
		{"no type, and empty", nil, "", "", ""},
		{"a charset that cannot be scanned", []string{"Content-Type", "text/html; charset=iso-2022-jp"}, page, page, ReasonCharset},
		{"an unknown coding", []string{"Content-Type", "text/html", "Content-Encoding", "compress"}, page, page, ReasonEncoding},
	} {
		t.Run(tt.name, func(t *testing.T) {
			x := newSite(t).get().begin(http.StatusNotFound, tt.headers...).end(tt.body)
			if x.is(http.StatusNotFound).hasSent(tt.want).reports(tt.unfiltered); (x.regions == 1) != (tt.body != tt.want) {
				t.Errorf("%d regions were reported", x.regions)
			}
		})
	}
}

func TestAPageLosesTheHeadersThatDescribeItsBytes(t *testing.T) {
	newSite(t).get("Range", "bytes=0-", "If-Range", `"v1"`).forwards("Range", "").forwards("If-Range", "").
		beginPage("Content-Length", strconv.Itoa(len(page)), "Accept-Ranges", "bytes", "Content-Digest", "sha-256=:x:").end(page).
		gives("", stripped).with("Content-Length", "", "Accept-Ranges", "", "Content-Digest", "")
}

func TestAStaticURLKeepsItsRequest(t *testing.T) {
	newSite(t).ask(http.MethodGet, "/a.pdf", "Range", "bytes=0-", "If-None-Match", `"v1"`, acceptEncoding, "compress").
		forwards("Range", "bytes=0-").forwards("If-None-Match", `"v1"`).offers("compress").
		begin(http.StatusPartialContent, "Content-Type", "text/html").end(page).gives("", page).reports(ReasonPartial)
}

func TestCacheHeaders(t *testing.T) {
	const own = `public, s-maxage=9, private="A, B", max-age=5`
	for _, tt := range []struct {
		name, contentType  string
		rewrite            policy.Rewrite
		control, vary, cdn string
	}{
		{"a page that differs from a person's is private", "text/html", stripping, "private, max-age=5", "Cookie, User-Agent", ""},
		{"an image is not", "image/png", stripping, own, "Cookie", "max-age=9"},
		{"unless its header differs", "image/png", policy.Rewrite{OwnHeaders: true}, "private, max-age=5", "Cookie, User-Agent", ""},
		{"vary leaves a page public", "text/html", policy.Rewrite{Vary: true}, own, "Cookie, User-Agent", "max-age=9"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := newSite(t)
			s.rewrite = tt.rewrite
			s.get().begin(http.StatusOK, "Content-Type", tt.contentType, "Cache-Control", own, "Vary", "Cookie", "CDN-Cache-Control", "max-age=9").
				end("x").with("Cache-Control", tt.control, "Vary", tt.vary, "CDN-Cache-Control", tt.cdn)
		})
	}
}

func TestAnAnswerWithNoStatusGetsItsDirectives(t *testing.T) {
	s := newSite(t)
	s.rewrite = policy.Rewrite{Headers: []htmlfilter.Meta{{Name: "robots", Directives: must(htmlfilter.ParseDirectives("noindex"))}}}
	x := s.get()
	must(0, x.w.Finish(nil))
	x.with(RobotsTag, "noindex")
}

func TestValidators(t *testing.T) {
	const date = "Sat, 03 Feb 2001 04:05:06 GMT"
	s := newSite(t)
	ours := `"v1-robots-` + stripping.ID() + `"`
	s.get().beginPage("Etag", `"v1"`).end(page).with("Etag", ours)
	s.get().beginPage("Etag", "v1").end(page).with("Etag", strings.Trim(ours, `"`))
	s.get("If-None-Match", `"x", `+ours).forwards("If-None-Match", `"v1"`).
		begin(http.StatusNotModified, "Etag", `"v1"`).end("").is(http.StatusNotModified).with("Etag", ours, "Cache-Control", "private")
	s.ask(http.MethodPut, "/", "If-Match", ours).forwards("If-Match", `"v1"`)

	// The origin's own tag confirms anything but a page, which the client holds unfiltered.
	s.get("If-None-Match", `"v1"`, "If-Modified-Since", date).forwards("If-None-Match", "").forwards("If-Modified-Since", "").
		beginPage("Etag", `"v1"`).end(page).is(http.StatusOK).gives("", stripped)
	s.get("If-None-Match", `W/"v1"`).begin(http.StatusOK, "Content-Type", "image/png", "Etag", `"v1"`, "Content-Length", "3").
		end("png").is(http.StatusNotModified).gives("", "").with("Content-Length", "")
}

func TestFlushSendsWhatIsReady(t *testing.T) {
	s := newSite(t)
	s.get().beginPage().write(page+"<!--Goo").flush().hasSent(stripped).end("d-->").gives("", stripped+"<!--Good-->")
	s.get().begin(http.StatusOK).write("data: 1\n").flush().hasSent("data: 1\n")

	x := s.get().begin(http.StatusNotFound).write("<ht").flush()
	if x.recorder.Flushed {
		t.Error("the header left before the type was known")
	}
	x.write("ml>").flush().is(http.StatusNotFound).with("Content-Type", "text/html").hasSent("<html>")
}

func TestASlowPageOfKnownLengthIsNotHeld(t *testing.T) {
	first := page + strings.Repeat("x", serverBuffer)
	s := newSite(t)
	s.get().beginPage("Content-Length", "99999").write(first).hasSent(stripped + first[len(page):])
	s.get(acceptEncoding, "gzip").answerAsNginx()
	s.get(acceptEncoding, "gzip").beginPage("Content-Length", "99999").write(first).hasSent(stripped + first[len(page):])
}

func TestEncodeGetsAFirstWriteThatItWillCompress(t *testing.T) {
	filler := strings.Repeat("x", minFirstWrite)
	first := "<html>" + start + filler + stop
	s := newSite(t)
	s.get(acceptEncoding, "gzip").beginPage().write(first).flush().hasSent("").write(filler).flush().hasSent("<html>" + filler)
	s.get().beginPage().write(first).flush().hasSent("<html>")
}

func TestReadFromGoesThroughTheFilter(t *testing.T) {
	for contentType, want := range map[string]string{"text/html": stripped, "text/plain": page} {
		x := newSite(t).get().begin(http.StatusOK, "Content-Type", contentType)
		must(x.w.ReadFrom(strings.NewReader(page)))
		x.end("").gives("", want)
	}
}

func TestAnUpgradePasses(t *testing.T) {
	x := newSite(t).get().begin(http.StatusSwitchingProtocols, "Content-Type", "text/html").is(http.StatusSwitchingProtocols)
	if x.w.Unwrap() != x.recorder || x.end("").err != nil || x.header("Cache-Control") != "" {
		t.Errorf("the upgrade was touched: %v, %v", x.err, x.recorder.Header())
	}
}

func TestABrokenPageIsNeverFinished(t *testing.T) {
	zipped := gzipped(page)
	for _, tt := range []struct {
		name, body string
		headers    []string
		handlerErr error
	}{
		{"the handler fails", zipped, nil, io.ErrClosedPipe},
		{"the transfer is cut off before the trailer", zipped[:len(zipped)-8], []string{"Content-Length", strconv.Itoa(len(zipped))}, nil},
		{"the stream is cut short", zipped[:len(zipped)/2], nil, nil},
		{"it is not gzip", page, nil, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			x := newSite(t).get(acceptEncoding, "gzip").beginPage(append(tt.headers, "Content-Encoding", "gzip")...).write(tt.body).flush()
			err := x.w.Finish(tt.handlerErr)
			x.w.Release()
			if _, clientErr := x.received(); !errors.Is(err, ErrBrokenPage) || clientErr == nil {
				t.Errorf("Finish gave %v, and the client's gzip %v", err, clientErr)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, tt := range []struct {
		decision   policy.Decision
		status     int
		retryAfter string
	}{
		{policy.Decision{Cause: policy.Disallowed}, http.StatusForbidden, ""},
		{policy.Decision{Cause: policy.TooFast, RetryAfter: 1100 * time.Millisecond}, http.StatusTooManyRequests, "2"},
	} {
		x := &exchange{t: t, recorder: httptest.NewRecorder()}
		x.recorder.Header().Set("Surrogate-Control", "max-age=9")
		Refuse(x.recorder, &tt.decision)
		x.is(tt.status).gives("", tt.decision.Explain()+"\n").
			with("Retry-After", tt.retryAfter, "Cache-Control", "no-store", "Surrogate-Control", "", "X-Content-Type-Options", "nosniff")
	}
}
