package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

func serveSite(t *testing.T) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, testRules) })
	mux.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, testRules, must(strconv.Atoi(r.PathValue("code"))))
	})
	mux.HandleFunc("/hops/{n}", func(w http.ResponseWriter, r *http.Request) {
		next := "/robots.txt"
		if n := must(strconv.Atoi(r.PathValue("n"))); n > 1 {
			next = "/hops/" + strconv.Itoa(n-1)
		}
		http.Redirect(w, r, next, http.StatusFound)
	})
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, testRules)
	})
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("#\n", maxInput/2+1))
	})
	mux.Handle("/moved", http.RedirectHandler("/archive/", http.StatusFound))
	mux.HandleFunc("/archive/", func(w http.ResponseWriter, r *http.Request) {
		if crawler.Default().Identify(r.UserAgent()).Kind() != crawler.Person {
			t.Errorf("%q is not a person's header", r.UserAgent())
		}
		w.Header().Set("X-Robots-Tag", "nofollow")
		_, _ = io.WriteString(w, testPage)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestURLs(t *testing.T) {
	site := serveSite(t)
	for _, tt := range []struct {
		name, command, path string
		status              int
		want                string
	}{
		{"a bare site means its robots.txt", "lint", "", 0, "/robots.txt has 2 rules"},
		{"with a slash too", "lint", "/", 0, "/robots.txt has 2 rules"},
		{"404 means no rules", "lint", "/status/404", 0, "404 Not Found, so the site has no rules"},
		{"and its body is not read", "explain /private/ --agent GPTBot --robots", "/status/404", 0, "404 Not Found"},
		{"429 cannot run", "lint", "/status/429", 2, "429 Too Many Requests"},
		{"5xx cannot run", "lint", "/status/503", 2, "503 Service Unavailable"},
		{"five redirects are followed", "lint", "/hops/5", 0, "has 2 rules"},
		{"six are not", "lint", "/hops/6", 2, "more than 5 times"},
		{"a cut-off body cannot run", "lint", "/cut", 2, "cannot read"},
		{"a huge robots.txt is a finding", "lint", "/huge", 1, "over 500 KiB"},
		{"a huge page cannot run", "preview", "/huge", 2, "too large"},
		{"a missing page cannot run", "preview", "/status/404", 2, "no page to show"},
		{"a page is judged where it ends up, with its header", "preview", "/moved", 0, "Effective noindex, nofollow"},
		{"a page says that no rules were checked", "preview", "/moved", 0, "add --robots"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := call{args: tt.command + " " + site + tt.path, config: noindexArchive}.run(t)
			if tt.status == statusFailed {
				out.expectFailure(t, tt.want)
			} else {
				out.expect(t, tt.status, tt.want)
			}
		})
	}
}

func TestAURLsPasswordIsNotPrinted(t *testing.T) {
	call{args: "lint " + strings.Replace(serveSite(t), "//", "//me:secret@", 1)}.run(t).expect(t, 0, "//me:xxxxx@")
}
