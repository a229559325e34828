package integration

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// patient is a front server's time-out, in seconds, for a test that should never meet it.
const patient = 60

func behindEachServer(t *testing.T, test func(t *testing.T, f frontServer)) {
	t.Parallel()
	for _, f := range frontServers {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

func TestBehindAServer(t *testing.T) {
	behindEachServer(t, func(t *testing.T, f frontServer) {
		s := startStack(t, f, patient, "challenge")
		s.checkWhatArrives("/protected")
		s.robots.waitLog(`"uri":"/protected?`, `"client_ip":"`+visitorAddr+`"`)
		s.checkLargeHeaders()
		s.checkCrawlers()
		s.checkPress()
		s.checkErrorsAreNotRetried()
		if f.language != "apache" { // as the guide says
			s.checkHangUp()
		}
		if f.runsPHP {
			if to := s.ask(http.MethodGet, browser, "/folder", "").is(301).header.Get("Location"); to != "/folder/" && to != "https://example.com/folder/" {
				t.Errorf("the server's own redirect leads to %s", to)
			}
		}
		s.checkFallback()
	})
}

// checkWhatArrives has a client forge every forwarded header.
func (s *stack) checkWhatArrives(path string) {
	s.origin.handle(path, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Host, " ", r.RequestURI, " ", r.Header["X-Forwarded-For"], r.Header["X-Forwarded-Proto"], r.Header["X-Forwarded-Host"])
	})
	target := path + "?a=%5B%2F%3A+b"
	s.ask(http.MethodGet, browser, target, "", "X-Forwarded-For", "203.0.113.9", "X-Forwarded-Proto", "http", "X-Forwarded-Host", "forged.test").
		is(200).has("example.com " + target + " [" + visitorAddr + "] [https]").lacks("forged")
	if s.runsPHP {
		for _, r := range s.origin.requests(target) {
			if name := r.Header.Get("Server-Name"); name != "example.com" {
				s.t.Errorf("PHP's SERVER_NAME is %q", name)
			}
		}
	}
}

// checkLargeHeaders sends more than a plain Caddy takes, in lines that nginx and Apache accept.
func (s *stack) checkLargeHeaders() {
	if s.name == "HAProxy" { // it stops at 16 KiB itself
		return
	}
	long := strings.Repeat("x", 7500)
	s.ask(http.MethodGet, browser, "/large", "", "Cookie", "a="+long, "Authorization", "Bearer "+long, "Referer", "https://example.com/"+long).equals(page)
}

func (s *stack) checkCrawlers() {
	s.ask(http.MethodGet, gooru, "/private/crawled", "").is(403).has("Disallow: /private/")
	s.wantAtOrigin("/private/crawled", 0)
	s.ask(http.MethodGet, gooru, "/robots.txt", "").equals(noPrivate)
	s.ask(http.MethodGet, gooru, "/story", "").equals(stripped)
	s.ask(http.MethodGet, browser, "/story", "").equals(page)
}

func (s *stack) checkPress() {
	const target = "/private/page?a=1"
	v := s.visitor("Host", "example.com")
	asked := v.withoutCookies().isAsked(target)
	pressed := v.press(target).is(http.StatusSeeOther)
	for _, r := range []reply{asked, pressed} {
		cookies := (&http.Response{Header: r.header}).Cookies()
		if len(cookies) == 0 || slices.ContainsFunc(cookies, func(c *http.Cookie) bool { return !c.Secure }) {
			s.t.Errorf("%s: want Secure cookies, got %q", r.asked, r.header["Set-Cookie"])
		}
	}
	next, err := s.request(http.MethodGet, browser, "", "").URL.JoinPath("/private/page").Parse(pressed.header.Get("Location"))
	if err != nil || next.Host != s.addr || next.RequestURI() != target {
		s.t.Errorf("the press leads to %q", pressed.header.Get("Location"))
	}
	s.wantAtOrigin(target, 0)
	v.open(target).equals(page)
	v.open("/private/another").equals(page)
}

// checkErrorsAreNotRetried shows that no status makes the front server go round us, then or later.
func (s *stack) checkErrorsAreNotRetried() {
	for _, status := range []int{403, 429, 500, 502, 503, 504} {
		path := fmt.Sprint("/status/", status)
		s.origin.handle(path, answer(status, "no"))
		s.ask(http.MethodGet, curl, path, "").is(status)
		s.wantAtOrigin(path, 1)
		s.ask(http.MethodGet, gooru, "/private/", "").is(403)
	}
}

func (s *stack) checkHangUp() {
	release := s.origin.holdAt(s.t, "/abandoned")
	defer release()
	hangUp := s.begin(http.MethodPost, "/abandoned", "Host", "example.com")
	s.awaitAtOrigin("/abandoned", 1)
	hangUp()
	s.robots.waitLog("handled request", `"uri":"/abandoned"`)
}

func (s *stack) checkFallback() {
	release := s.origin.holdAt(s.t, "/save")
	defer release()
	answered := make(chan reply)
	go func() { answered <- s.ask(http.MethodPost, browser, "/save", "text=1") }()
	s.awaitAtOrigin("/save", 1)
	s.robots.kill()
	if r := <-answered; r.err == nil { // Apache hangs up in turn
		r.is(http.StatusBadGateway)
	}
	s.wantAtOrigin("/save", 1)

	if s.name == "Traefik" { // as the guide says, the others lose no request
		expect.Eventually(s.t, "the next health check", func() bool { return s.ask(http.MethodGet, browser, "/", "").status == 200 })
	}
	s.origin.handle("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	s.ask(http.MethodPost, browser, "/echo", "text=2").equals("text=2")
	s.wantAtOrigin("/echo", 1)
	s.ask(http.MethodGet, gooru, "/private/", "").equals(page)
	s.checkWhatArrives("/unprotected")

	s.startRobots()
	s.awaitRefusals()
}

func TestBehindAServerCapacityHolds(t *testing.T) {
	behindEachServer(t, func(t *testing.T, f frontServer) {
		s := startStack(t, f, patient, "challenge", "capacity 4")
		release := s.origin.holdAt(t, "/slow")
		for held := 0; ; held++ { // each scraper hangs up once it is at the application, until one has to wait
			hangUp := s.scraper().begin(http.MethodGet, "/slow", "Host", "example.com")
			expect.Eventually(t, "the scraper", func() bool { return len(s.origin.requests("/slow"))+s.admin.places()[0].Waiting > held })
			if len(s.origin.requests("/slow")) == held {
				defer hangUp()
				release()
				s.awaitAtOrigin("/slow", held+1)
				return
			}
			hangUp()
			if held == 4 {
				t.Fatal("five requests are at the application")
			}
		}
	})
}

func TestBehindAServerASlowAnswerIsNoFailure(t *testing.T) {
	behindEachServer(t, func(t *testing.T, f frontServer) {
		if f.runsPHP {
			t.Skip("the front server's half is the same as without PHP")
		}
		s := startStack(t, f, 2)
		defer s.origin.holdAt(s.t, "/slow")()
		if r := s.ask(http.MethodGet, curl, "/slow", ""); r.status != http.StatusGatewayTimeout && r.status != http.StatusBadGateway {
			t.Errorf("got %d (error: %v), want the front server to give up", r.status, r.err)
		}
		s.awaitAtOrigin("/slow", 1)
		s.wantAtOrigin("/slow", 1)
		s.ask(http.MethodGet, gooru, "/private/after", "")
		s.wantAtOrigin("/private/after", 0)
	})
}

// HAProxy passes every name on, so only Caddy decides what arrives.
func TestBehindAServerOddHeaderNamesPassOnceListed(t *testing.T) {
	t.Parallel()
	haproxy := frontServers[slices.IndexFunc(frontServers, func(f frontServer) bool { return f.name == "HAProxy" })]
	sent := []string{"Api-Key", "Api-User-Agent", "api_key", "app.version", "X_Forwarded_For", "X.Forwarded.Proto", "X-Forwarded_Host"}
	for want, options := range map[string][]string{
		"Api-Key Api-User-Agent":             nil,
		"Api-User-Agent api_key app.version": {"expected_underscore_headers api_key", "expected_dot_headers app.version"},
	} {
		s := startStack(t, haproxy, patient, options...)
		s.origin.handle("/api", func(w http.ResponseWriter, r *http.Request) {
			arrived := slices.DeleteFunc(slices.Clone(sent), func(name string) bool { return r.Header.Get(name) == "" })
			write(w, strings.Join(arrived, " "))
		})
		var headers []string
		for _, name := range sent {
			headers = append(headers, name, "1")
		}
		s.ask(http.MethodGet, curl, "/api", "", headers...).equals(want)
	}
}

func (s *stack) awaitAtOrigin(target string, n int) {
	s.t.Helper()
	expect.Eventually(s.t, "the application to get "+target, func() bool { return len(s.origin.requests(target)) >= n })
}

func (s *stack) wantAtOrigin(target string, n int) {
	s.t.Helper()
	if got := len(s.origin.requests(target)); got != n {
		s.t.Errorf("the application got %s %d times, want %d", target, got, n)
	}
}
