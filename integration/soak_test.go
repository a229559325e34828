package integration

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

var soakFor = flag.Duration("soak", 8*time.Second, "how long TestSoak runs")

// A soak is a server under mixed traffic, whose origin comes and goes.
type soak struct {
	*caddy
	served, refused, lost atomic.Int64
}

func TestSoak(t *testing.T) {
	o := newOrigin(t, noPrivate+"Crawl-delay: 0.000001\n")
	o.handle("/zipped", serve(compress(t, "gzip", page+filler), "Content-Type", "text/html", "Content-Encoding", "gzip"))
	addr := freeAddr(t)
	upstream := listen(t, addr, o)
	defer func() { upstream.Close() }()
	site := func(n int) string {
		return fmt.Sprintf("http://:PORT {\nrobots {\nrefresh %dms\ngrace 1h\ncrawl_delay\nblock GPTBot\n}\nreverse_proxy %s\n}", 100+n%2, addr)
	}
	s := &soak{caddy: start(t, site(0))}
	s.get(gooru, "/private/").is(403)
	goroutines := s.goroutines()

	end := time.Now().Add(*soakFor)
	var clients sync.WaitGroup
	for seed := range uint64(8) {
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); time.Now().Before(end) && !t.Failed(); {
				s.visit(random.IntN(7))
			}
		})
	}
	for n := 1; time.Now().Before(end) && !t.Failed(); n++ {
		time.Sleep(time.Second)
		if n%3 == 0 {
			upstream.Close()
		}
		s.reload(site(n))
		if n%3 == 0 {
			time.Sleep(300 * time.Millisecond)
			upstream = listen(t, addr, o)
		}
	}
	clients.Wait()

	t.Logf("%d served, %d refused, %d lost to outages and reloads", s.served.Load(), s.refused.Load(), s.lost.Load())
	if s.served.Load() < 100 || s.refused.Load() < 100 {
		t.Error("too little traffic to show anything")
	}
	// Idle connections have goroutines of their own.
	s.client.CloseIdleConnections()
	upstream.Close()
	s.reload(site(0))
	s.get(gooru, "/private/").is(403)
	defer func() {
		if t.Failed() {
			t.Log(s.admin.get("", "/debug/pprof/goroutine?debug=1").body)
		}
	}()
	expect.Eventually(t, fmt.Sprint("a return to ", goroutines, " goroutines"), func() bool { return s.goroutines() <= goroutines+5 })
}

func listen(t *testing.T, addr string, handler http.Handler) *http.Server {
	l, err := net.Listen("tcp", addr)
	expect.NoError(t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }() // until it is closed
	return server
}

func (s *soak) goroutines() float64 {
	return s.number(`total (\d+)`, s.admin.get("", "/debug/pprof/goroutine?debug=1").body)
}

func (s *soak) visit(kind int) {
	switch kind {
	case 0:
		s.wantPage(s.get(browser, "/private/"), page)
	case 1:
		s.wantPage(s.get(curl, "/private/"), page)
	case 2:
		s.wantPage(s.get(googlebot, "/"), stripped)
	case 3:
		s.wantPage(s.get(googlebot, "/zipped", "Accept-Encoding", "gzip"), stripped+filler)
	case 4:
		s.wantRefusal(s.get(gooru, "/private/"))
	case 5:
		s.wantRefusal(s.get(gptBot, "/"))
	default:
		s.hangUp()
	}
}

// wantPage accepts an honest failure, but no other status and no other page.
func (s *soak) wantPage(r reply, body string) {
	if r.header.Get("Content-Encoding") == "gzip" {
		// Only the transfer may say that a page is cut, so an error of the decoder's is not kept.
		var plain strings.Builder
		if unzipped, err := gzip.NewReader(strings.NewReader(r.body)); err == nil {
			_, _ = io.Copy(&plain, unzipped)
		}
		r.body = plain.String()
	}
	if r.status == http.StatusBadGateway || r.err != nil && strings.HasPrefix(body, r.body) {
		s.lost.Add(1)
		return
	}
	r.equals(body)
	s.served.Add(1)
}

func (s *soak) wantRefusal(r reply) {
	if r.err != nil && r.status == 0 { // a reload closed the connection
		s.lost.Add(1)
		return
	}
	r.is(http.StatusForbidden)
	s.refused.Add(1)
}

func (s *soak) hangUp() {
	conn, err := net.Dial("tcp", s.addr)
	if err != nil {
		return
	}
	defer conn.Close()
	write(conn, "GET /zipped HTTP/1.1\r\nHost: "+s.addr+"\r\nAccept-Encoding: gzip\r\nUser-Agent: "+googlebot+"\r\n\r\n")
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = conn.Read(make([]byte, 100)) // whatever comes, it then leaves
}
