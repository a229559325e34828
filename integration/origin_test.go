package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

const (
	noPrivate = "User-agent: *\nDisallow: /private/\n"

	region   = "<!--GooruNoindexStart--><A HREF=/menu>menu</A><!--GooruNoindexStop-->"
	page     = "<HTML><HEAD><TITLE>t</TITLE></HEAD><BODY>" + region + "<P>story</BODY></HTML>"
	stripped = "<HTML><HEAD><TITLE>t</TITLE></HEAD><BODY><P>story</BODY></HTML>"
)

// An origin is a legacy site that a test can change while it runs.
// It serves page at every path that has no handler.
type origin struct {
	addr   string
	server *httptest.Server

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	seen     []*http.Request
}

func newOrigin(t *testing.T, robotsTxt string) *origin {
	o := &origin{handlers: map[string]http.HandlerFunc{}}
	o.publish(robotsTxt)
	o.server = httptest.NewServer(o)
	o.addr = o.server.Listener.Addr().String()
	t.Cleanup(o.close)
	return o
}

func (o *origin) close() {
	o.server.CloseClientConnections()
	o.server.Close()
}

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const maxSeen = 1000
	o.mu.Lock()
	if len(o.seen) < maxSeen {
		o.seen = append(o.seen, r.Clone(r.Context()))
	}
	handler, ok := o.handlers[r.URL.Path]
	o.mu.Unlock()
	if !ok {
		handler = serve(page, "Content-Type", "text/html")
	}
	handler(w, r)
}

func (o *origin) handle(path string, handler http.HandlerFunc) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.handlers[path] = handler
}

func (o *origin) publish(robotsTxt string) {
	o.handle("/robots.txt", serve(robotsTxt, "Content-Type", "text/plain"))
}

// requests returns those that the origin has had for a target.
func (o *origin) requests(target string) []*http.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(o.seen), func(r *http.Request) bool { return r.RequestURI != target })
}

// ownFetches returns how often the module has asked for robots.txt.
func (o *origin) ownFetches() int {
	return len(slices.DeleteFunc(o.requests("/robots.txt"), func(r *http.Request) bool { return r.UserAgent() != "caddy-robots" }))
}

// serve returns a handler for a 200. Headers come as name, value, name…
func serve(body string, headers ...string) http.HandlerFunc {
	return answer(http.StatusOK, body, headers...)
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil // or Go would guess one
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		write(w, body)
	}
}

// write ignores errors: some tests make the other side hang up.
func write(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

// flushed sends text at once.
func flushed(w http.ResponseWriter, text string) {
	write(w, text)
	w.(http.Flusher).Flush()
}

// dies returns a handler that sends the start of a body and then drops the connection.
func dies(start string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		serve(start, headers...)(w, r)
		flushed(w, "")
		panic(http.ErrAbortHandler)
	}
}

func hangs(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
