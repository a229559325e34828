package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func redirect(to string) http.HandlerFunc { return answer(http.StatusFound, "", "Location", to) }

func encodeUTF16(t *testing.T, text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	expect.NoError(t, err)
	return encoded
}

func TestOriginAnswers(t *testing.T) {
	t.Parallel()
	const kept, replaced, none = "kept", "replaced", "none"
	const newRules = "User-agent: *\nDisallow: /new/\n"
	tests := []struct {
		name    string
		handler http.HandlerFunc
		rules   string
		warning string
	}{
		{"200 of any type", serve(newRules, "Content-Type", "application/octet-stream"), replaced, ""},
		{"203", answer(203, newRules), replaced, ""},
		{"103 before 200", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(103); write(w, newRules) }, replaced, ""},
		{"brotli unasked", serve(compress(t, "br", newRules), "Content-Encoding", "br"), replaced, ""},
		{"UTF-16 with CRLF", serve(encodeUTF16(t, strings.ReplaceAll(newRules, "\n", "\r\n"))), replaced, ""},
		{"an endless file", func(w http.ResponseWriter, r *http.Request) {
			for write(w, newRules); r.Context().Err() == nil; {
				write(w, strings.Repeat("# filler\n", 1000))
			}
		}, replaced, "over 500 KiB"},
		{"five redirects", redirect("/hop/4"), replaced, ""},
		{"an empty file", serve(""), none, ""},
		{"an HTML page", serve(page, "Content-Type", "text/html"), none, "HTML page"},
		{"six redirects", redirect("/hop/5"), none, `\"file\"`},
		{"a redirect loop", redirect("/robots.txt"), none, `\"file\"`},
		{"a redirect to another port", redirect("http://127.0.0.1:9/robots.txt"), none, "outside this server"},
		{"a redirect to another site", redirect("https://cdn.invalid/hop/0"), none, "outside this server"},
		{"a redirect to nothing under www", redirect("https://www.127.0.0.1/missing"), none, "does not serve"},
		{"404", answer(404, newRules), none, ""},
		{"401", answer(401, ""), none, "answered 401"},
		{"403", answer(403, ""), none, "answered 403"},
		{"429", answer(429, ""), kept, "answered 429"},
		{"499", answer(499, ""), kept, "answered 499"},
		{"503", answer(503, newRules), kept, "answered 503"},
		{"no answer in time", hangs, kept, ""},
		{"a cut-off chunked body", dies(newRules), kept, "cut off"},
		{"a body short of its length", dies(newRules, "Content-Length", "999"), kept, "cut off"},
		{"broken gzip", serve(compress(t, "gzip", newRules)[:20], "Content-Encoding", "x-gzip"), kept, "decoding"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t, noPrivate)
			o.handle("/missing", answer(404, ""))
			o.handle("/hop/0", serve(newRules))
			for i := 1; i <= 5; i++ {
				o.handle(fmt.Sprint("/hop/", i), redirect(fmt.Sprint(i-1)))
			}
			c := front(t, "refresh 100ms", o)
			c.get(gooru, "/private/").is(403)

			o.handle("/robots.txt", tt.handler)
			time.Sleep(150 * time.Millisecond)
			status := map[bool]int{true: 403, false: 200}
			c.get(gooru, "/private/").is(status[tt.rules == kept])
			c.get(gooru, "/new/").is(status[tt.rules == replaced])
			if tt.warning != "" {
				c.wantLog(1, `"warn"`, tt.warning)
			} else {
				c.wantLog(0, `"warn"`, "handlers.robots")
			}
		})
	}
}

func TestWithNoCopyEveryonePassesAndFetchesBackOff(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", answer(500, ""))
	c := front(t, "refresh 1ms", o)
	began := time.Now()
	for range 100 {
		c.get(gooru, "/private/").is(200)
	}
	if n, most := o.ownFetches(), 1+int(time.Since(began)/time.Second); n > most {
		t.Errorf("%d fetches, want %d at most", n, most)
	}
	c.wantLog(1, "everyone passes", "answered 500")
	o.publish(noPrivate)
	expect.Eventually(t, "the rules to apply", func() bool { return c.get(gooru, "/private/").status == 403 })
	c.wantLog(1, "available again")
}

func TestOneFetchServesAllAndPeopleNeverWait(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	release := make(chan struct{})
	o.handle("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { <-release; write(w, noPrivate) })
	c := front(t, "", o)
	c.get(browser, "/").is(200)
	if o.ownFetches() != 0 {
		t.Error("a person's request started a fetch")
	}
	var crawlers sync.WaitGroup
	for range 20 {
		// They give up waiting, since the file comes only after they have been served.
		crawlers.Go(func() { c.get(gooru, "/private/").is(200) })
	}
	crawlers.Wait()
	close(release)
	expect.Eventually(t, "the late file to apply", func() bool { return c.get(gooru, "/private/").status == 403 })
	if n := o.ownFetches(); n != 1 {
		t.Errorf("%d fetches, want 1", n)
	}
}

func TestLoosenedRulesApplyOnceAClientReadsThem(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "", o)
	c.get(gooru, "/private/").is(403)
	o.publish("")
	c.get(gooru, "/private/").is(403)
	began := time.Now()
	for range 50 {
		c.get(gooru, "/robots.txt").is(200)
		c.get(gooru, "/private/").is(200)
	}
	if n, most := o.ownFetches(), 2+int(time.Since(began)/time.Second); n > most {
		t.Errorf("%d fetches, want %d at most", n, most)
	}
}

func TestRedirectTargetIsOpen(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", redirect("/cms/robots.php?site=1"))
	o.handle("/cms/robots.php", serve("User-agent: *\nDisallow: /\n"))
	c := front(t, "", o)
	c.get(gooru, "/cms/robots.php?site=1").is(200)
	c.get(gooru, "/cms/robots.php?site=2").is(403)
}

func TestFetchCarriesNothingOfTheClient(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := start(t, strings.Replace(proxySite("", o), "robots {", "log\nrobots {", 1))
	c.get(gooru, "/private/", "Cookie", "id=1", "Authorization", "Basic eDp5", "Range", "bytes=0-1", "Host", "Site.test").is(403)
	fetch := o.requests("/robots.txt")[0]
	got := fmt.Sprint(fetch.Host, fetch.Header["Cookie"], fetch.Header["Authorization"], fetch.Header["Range"], fetch.Header["X-Forwarded-For"])
	if want := "site.test[] [] [] [192.0.2.1]"; got != want {
		t.Errorf("the fetch had %s, want %s", got, want)
	}
	c.wantLog(1, "handled request")
	c.get("caddy-robots FooBot/1.0", "/private/").is(403)
}

func TestOriginSeesTheSchemeBehindAProxy(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Forwarded-Proto") != "https" {
			http.Redirect(w, r, "https://"+r.Host+"/robots.txt", http.StatusMovedPermanently)
			return
		}
		write(w, noPrivate)
	})
	c := setup{global: behindProxy}.start(t, proxySite("", o))
	c.get(gooru, "/private/", "X-Forwarded-Proto", "https").is(403)
	if n := o.ownFetches(); n != 1 {
		t.Errorf("%d fetches, want 1", n)
	}
	c.get(gooru, "/private/").is(403) // by way of the redirect
}

func TestAnyRouteMayServeTheFile(t *testing.T) {
	t.Parallel()
	for name, routes := range map[string]string{
		"root":             "root site\nrobots\nfile_server",
		"a rewrite":        "rewrite /robots.txt /site/robots.txt\nrobots\nfile_server",
		"a sibling handle": "handle /robots.txt {\nroot site\nfile_server\n}\nhandle {\nrobots\nrespond ok\n}",
		"handle_path":      "root site\nhandle_path /private/* {\nrobots\nrespond ok\n}\nfile_server",
		"map":              "map {path} {folder} {\n/robots.txt site\ndefault .\n}\nroot {folder}\nrobots\nfile_server",
		"a robot matcher":  "root site\n@bots {\nrobot crawlers fetchers unknown\npath /robots.txt\n}\nrespond @bots 403\nrobots\nfile_server",
		"a blocked client": "root site\n@us remote_ip 127.0.0.1\nrespond @us 404\nrobots\nfile_server",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folder(t, map[string]string{"site/robots.txt": noPrivate, "robots.txt": "User-agent: *\nDisallow:"})
			setup{dir: dir}.start(t, "http://:PORT {\n"+routes+"\n}").get(gooru, "/private/a").is(403)
		})
	}
}

func TestAbortedFetchIsSurvived(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\nrobots\nhandle /robots.txt {\nabort\n}\nrespond ok\n}")
	c.get(gooru, "/private/").equals("ok")
	c.wantLog(1, "everyone passes")
}

func TestEachHostHasItsOwnRules(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		write(w, "User-agent: *\nDisallow: /"+r.Host)
	})
	c := front(t, "", o)
	var hosts sync.WaitGroup
	for i := range 100 {
		hosts.Go(func() {
			host := fmt.Sprint(i, ".test")
			expect.Eventually(t, "the rules of "+host, func() bool { return c.get(gooru, "/"+host, "Host", host).status == 403 })
			c.get(gooru, fmt.Sprint("/", i+1, ".test"), "Host", host).is(200)
		})
	}
	hosts.Wait()
}

func TestRedirectsToAnotherSiteOfTheServer(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		if to, ok := map[string]string{"alias.test": "named.test", "shop.test": "www.shop.test"}[r.Host]; ok {
			redirect("http://"+to+"/robots.txt")(w, r)
			return
		}
		write(w, noPrivate)
	})
	c := start(t, proxySite("", o)+"\n"+strings.Replace(proxySite("", o), ":PORT", "named.test:PORT", 1))
	c.get(gooru, "/private/", "Host", "alias.test").is(403)
	c.get(gooru, "/private/", "Host", "shop.test").is(403)
}

func TestRequestsWithNoUsableHostAreJudged(t *testing.T) {
	t.Parallel()
	c := front(t, "", newOrigin(t, noPrivate))
	c.get(gooru, "/private/", "Host", strings.Repeat("a", 5000)).is(403)
	c.getHTTP10(gooru, "/private/").has("HTTP/1.0 403")
}

func TestOriginSeesTheHostBehindAProxy(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "origin.test" || r.Header.Get("X-Forwarded-Host") != "www.test" {
			write(w, "User-agent: *\nDisallow: /\n")
		}
	})
	c := setup{global: behindProxy}.start(t, proxySite("", o))
	c.get(gooru, "/", "Host", "origin.test").is(403)
	c.get(gooru, "/", "Host", "origin.test", "X-Forwarded-Host", "www.test").is(200)
}

func TestAClientsOwnFetchStartsOurs(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "", o)
	c.get(gooru, "/").is(200)
	c.get(gooru, "/robots.txt").is(200)
	expect.Eventually(t, "a second fetch", func() bool { return o.ownFetches() == 2 })
}

func TestOneHostOnTwoPorts(t *testing.T) {
	t.Parallel()
	second := newEndpoint(t)
	c := start(t, proxySite("", newOrigin(t, noPrivate))+"\n"+strings.Replace(proxySite("", newOrigin(t, "")), "PORT", second.port(), 1))
	second.get(gooru, "/private/", "Host", "site.test").is(200)
	c.get(gooru, "/private/", "Host", "site.test").is(403)
}

func TestReloads(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "", o)
	c.get(gooru, "/private/").is(403)

	o.close()
	c.reload(proxySite("vary", o))
	c.get(gooru, "/private/").is(403)

	c.tryReload(proxySite("file missing.txt", o)).has("missing.txt")
	c.get(gooru, "/private/").is(403)
	c.wantMetric(`caddy_robots_requests_total{action="refuse",category="search",client="Gooru-WebSpider"}`, 3)

	c.reload(proxySite("", newOrigin(t, "")))
	c.get(gooru, "/private/").is(200)
}
