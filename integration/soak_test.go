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
	served, refused, pressed, lost atomic.Int64
}

func TestSoak(t *testing.T) {
	o := newOrigin(t, noPrivate+"Crawl-delay: 0.000001\n")
	o.handle("/zipped", serve(compress(t, "gzip", page+filler), "Content-Type", "text/html", "Content-Encoding", "gzip"))
	o.handle("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(10 * time.Millisecond) // so that others wait for its place
		write(w, page)
	})
	addr := freeAddr(t)
	upstream := listen(t, addr, o)
	defer func() { upstream.Close() }()
	site := func(n int) string {
		return fmt.Sprintf("http://:PORT {\nrobots {\nrefresh %dms\ngrace 1h\ncrawl_delay\nblock GPTBot\n%s\ncapacity %d\n}\nreverse_proxy %s\n}",
			100+n%2, keyedChallenge, 1+n%2, addr)
	}
	s := &soak{caddy: start(t, site(0))}
	s.get(gooru, "/private/").is(403)
	goroutines := s.goroutines()

	end := time.Now().Add(*soakFor)
	var clients sync.WaitGroup
	for seed := range uint64(8) {
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); time.Now().Before(end) && !t.Failed(); {
				s.visit(random.IntN(9))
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

	waited := s.metric(`caddy_robots_wait_seconds_count{site="` + s.addr + `"}`)
	t.Logf("%d served, %d refused, %d pressed, %v waited, %d lost to outages and reloads",
		s.served.Load(), s.refused.Load(), s.pressed.Load(), waited, s.lost.Load())
	if s.served.Load() < 100 || s.refused.Load() < 100 || s.pressed.Load() < 10 || waited < 10 {
		t.Error("too little traffic to show anything")
	}
	s.admin.awaitPlaces(0, 0)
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
		s.pressAndRead()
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
	case 6:
		s.wantRefusal(s.get(browser, "/private/"))
	case 7:
		s.wantPage(s.get(curl, "/slow"), page)
	default:
		s.hangUp()
	}
}

func (s *soak) pressAndRead() {
	person := s.visitor()
	asked := person.open("/private/")
	if s.isLost(asked) {
		return
	}
	asked.is(http.StatusForbidden).has(challengeTitle)
	pressed := person.ask(http.MethodPost, "/private/", pressBody, "Content-Type", formType)
	if s.isLost(pressed) {
		return
	}
	pressed.is(http.StatusSeeOther)
	s.pressed.Add(1)
	s.wantPage(person.open("/private/"), page)
}

// isLost reports whether a reload closed the connection, and counts it.
func (s *soak) isLost(r reply) bool {
	lost := r.err != nil && r.status == 0
	if lost {
		s.lost.Add(1)
	}
	return lost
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
	if s.isLost(r) {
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
