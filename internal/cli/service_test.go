package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

func TestReplayAsksTheServiceForEachHostsRules(t *testing.T) {
	enterFolder(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("X-Forwarded-Proto") + "://" + r.Host {
		case "https://a.example":
			fmt.Fprint(w, "User-agent: *\nDisallow: /a\n")
		case "http://b.example":
			http.Redirect(w, r, "https://www.b.example/robots.txt", http.StatusMovedPermanently)
		case "https://www.b.example":
			fmt.Fprint(w, "User-agent: *\nDisallow: /b\n")
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	service := &Service{Logs: []string{"access.log"}, Site: func(host string) (Site, error) {
		site := Site{Policy: policy.Default(), Listen: server.Listener.Addr().String()}
		if host == "own.example" {
			site.Rules, site.RulesName = []byte("User-agent: *\nDisallow: /\n"), "rules"
		}
		if host == "unserved.example" {
			return Site{}, errors.New("no such host")
		}
		return site, nil
	}}
	var log strings.Builder
	for _, url := range []string{"https a.example", "http b.example", "http own.example", "http down.example", "http unserved.example"} {
		scheme, host, _ := strings.Cut(url, " ")
		for _, path := range []string{"/a", "/b"} {
			fmt.Fprintf(&log, `{"logger":"http.log.access","ts":1788955200,"request":{"method":"GET","host":%q,"uri":%q,"headers":{"User-Agent":["GPTBot/1.2"],"X-Forwarded-Proto":[%q]}}}`+"\n", host, path, scheme)
		}
	}
	if err := os.WriteFile("access.log", []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}

	call{args: "replay", service: service}.run(t).expect(t, statusFound, "4 of 10 requests", "2 Disallow: /a 1 ", "2 Disallow: /b 1 ", "2 Disallow: / 2 ",
		"http://down.example/robots.txt answered 502", "No rules could be had for the hosts of 4 requests")
	call{args: "replay --host b.example", service: service}.run(t).expect(t, statusFound, "1 of 2 requests")
	call{args: "replay --host own.example -", stdin: testLog, service: service}.run(t).expect(t, statusFound, "1 of 1 request")
	call{args: "replay --robots empty", stdin: testLog, service: service}.run(t).expect(t, 0, "Replay of stdin against empty")
	call{args: "replay", service: &Service{}}.run(t).expectFailure(t, "to no file")
}

func TestTheServicesRotatedLogsAreFound(t *testing.T) {
	t.Chdir(t.TempDir())
	since := time.Now().Add(-time.Hour)
	const old, recent, packing = "access-2026-01-01T00-00-00.000-time.log.gz", "access-2026-01-02T00-00-00.000-size.log.gz", "access-2026-01-03T00-00-00.000-size.log"
	for _, name := range []string{old, recent, packing, packing + ".gz", "access.log", "access-other.log"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chtimes(old, time.Time{}, since.Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	if got := (Service{Logs: []string{"access.log"}}).logsSince(since); !slices.Equal(got, []string{recent, packing, "access.log"}) {
		t.Errorf("got %q", got)
	}
}
