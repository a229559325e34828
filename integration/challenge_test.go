package integration

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// ownRules spares a test the fetch of robots.txt, for which no person waits.
const ownRules = inlineRules + "\n" + keyedChallenge

// echo answers with the request, in the words that these tests compare.
func echo(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("Cache-Control", "public, max-age=600")
	write(w, fmt.Sprintf("%s %s from %s%s body %q %v", r.Method, r.RequestURI, r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"), body, err))
}

func echoed(uri string) string { return "GET " + uri + ` from cross-site body "" <nil>` }

func newEchoOrigin(t *testing.T, paths ...string) *origin {
	o := newOrigin(t, noPrivate)
	for _, path := range paths {
		o.handle(path, echo)
	}
	return o
}

func TestAPressLeadsToThePageWhateverStandsAround(t *testing.T) {
	t.Parallel()
	o := newEchoOrigin(t, "/private/a", "/a", "/old/private/a")
	robots, proxy := "robots {\n"+ownRules+"\n}\n", "reverse_proxy "+o.addr+"\n"
	const uri = "/private/a?b=%2f&c"
	tests := []struct{ name, site, originURI string }{
		{"plain", robots + proxy, uri},
		{"rewrite", "rewrite * /old{uri}\n" + robots + proxy, "/old" + uri},
		{"handle_path", "handle_path /private/* {\n" + robots + proxy + "}", "/a?b=%2f&c"},
		{"matcher", strings.Replace(robots, "robots", "robots /private/*", 1) + proxy, uri},
		{"methods", "@read method GET\n" + robots + "handle @read {\n" + proxy + "}\nerror 405", uri},
		{"errors", strings.Replace(robots, "{", "{\nuse_error_handler", 1) + proxy + "handle_errors {\nrespond sorry\n}", uri},
		{"header", "header {\nX-Frame-Options DENY\n-Server\n}\n" + robots + proxy, uri},
		{"nested", robots + "handle {\n" + robots + proxy + "}", uri},
	}
	var sites string
	for i, tt := range tests {
		sites += fmt.Sprintf("http://site%d.test:PORT {\n%s\n}\n", i, tt.site)
	}
	c := start(t, sites)
	for i, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			v := c.visitor("Host", fmt.Sprintf("site%d.test", i))
			v.t = t
			v.withoutCookies().press(uri).equals(echoed(tt.originURI)).with("Cache-Control", "no-store").with("Set-Cookie", "")
			v.press(uri).is(303).with("Location", "./a?b=%2f&c").with("Cache-Control", "no-store")
			v.open(uri).is(200).has("GET " + tt.originURI)
		})
	}
}

func TestAPressWithoutCookies(t *testing.T) {
	t.Parallel()
	o := newEchoOrigin(t, "/private/secret")
	o.handle("/private/big", serve(page+filler, "Content-Type", "text/html"))
	o.handle("/private/moved", answer(308, "", "Location", "/new"))
	hash, _ := run(t, t.TempDir(), "hash-password", "--plaintext", "b", "--bcrypt-cost", "4")
	c := start(t, strings.Replace(proxySite(ownRules, o), "robots {", `encode
		@guarded {
			method GET
			path /private/secret
		}
		basic_auth @guarded {
			a `+hash+`
		}
		robots {`, 1))
	v := c.visitor().withoutCookies()

	v.press("/private/moved").is(303).with("Location", "/new")
	gunzip(t, c.visitor("Accept-Encoding", "gzip").ask(http.MethodPost, "/private/big", pressBody, "Content-Type", formType)).equals(page + filler)
	// Authentication that applies only to a GET still applies.
	v.ask(http.MethodPost, "/private/secret", pressBody, "Content-Type", formType).is(401)
	v.ask(http.MethodPost, "/private/secret", pressBody, "Content-Type", formType, "Authorization", "Basic YTpi").equals(echoed("/private/secret"))
	// A crawler gains nothing by pressing.
	c.send(http.MethodPost, gooru, "/private/big", pressBody, "Content-Type", formType).is(403).lacks(challengeTitle)

	conn, err := net.Dial("tcp", c.addr)
	expect.NoError(t, err)
	defer conn.Close()
	write(conn, "POST /private/a HTTP/1.0\r\nUser-Agent: "+browser+"\r\nContent-Type: "+formType+"\r\nContent-Length: 23\r\n\r\n"+pressBody)
	if got, _ := io.ReadAll(conn); !strings.HasPrefix(string(got), "HTTP/1.0 200") || !strings.HasSuffix(string(got), "\r\n\r\n"+page) {
		t.Errorf("over HTTP/1.0 it got %s", got)
	}
	c.getHTTP10(browser, "/private/a").has("HTTP/1.0 403", challengeTitle)
}

func TestOtherPostsPassTheChallengeWhole(t *testing.T) {
	t.Parallel()
	c := front(t, ownRules, newEchoOrigin(t, "/private/a"))
	for _, body := range []string{"a=1", strings.ToUpper(pressBody), pressBody + "&a=" + strings.Repeat("b", 1<<20)} {
		for _, length := range []int64{int64(len(body)), -1} {
			req := c.request(http.MethodPost, browser, "/private/a", body, "Content-Type", formType, "Sec-Fetch-Site", "same-origin")
			req.ContentLength = length
			resp, err := c.client.Do(req)
			expect.NoError(t, err)
			got, _ := io.ReadAll(resp.Body)
			expect.NoError(t, resp.Body.Close())
			if string(got) != fmt.Sprintf("POST /private/a from same-origin body %q <nil>", body) {
				t.Errorf("with length %d: %s", length, clip(string(got)))
			}
		}
	}
}

func TestOddURLsAndTheChallenge(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\ntemplates\nhandle {\nrobots {\n"+strings.Replace(ownRules, "/private/", "/", 1)+"\n}\nrespond ok\n}\n}")
	for uri, want := range map[string]string{
		"//other.test/":              "./",
		`/\other.test`:               "./%5Cother.test",
		"http://site.test//other/?a": "./?a",
	} {
		c.visitor().press(uri).is(303).with("Location", want)
	}
	c.visitor().isAsked("/?{{print`run`}}").has("print")
}

func TestChallengeCookiesBehindAProxy(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	for global, want := range map[string]string{"": "caddy-robots-pass", "servers {\ntrusted_proxies static 127.0.0.1/32\n}": "__Host-caddy-robots-pass"} {
		v := setup{global: global}.start(t, proxySite(ownRules, o)).visitor("X-Forwarded-Proto", "https", "X-Forwarded-Host", "site.test")
		v.press("/private/").is(303).with("Location", "./")
		if v.open("/private/").equals(page); v.jar[want] == "" {
			t.Errorf("want %s in %v", want, v.jar)
		}
	}
}

func TestChallengeBehindVarnish(t *testing.T) {
	t.Parallel()
	varnishd := program(t, "varnishd", "varnish")
	o := newEchoOrigin(t, "/control", "/private/a", "/private/lossy")
	c := start(t, strings.Replace(proxySite(ownRules, o), "robots {", "header Surrogate-Control max-age=600\nrobots {", 1))
	// Many sites drop the cookies of a GET, so that more is cached.
	dir := folder(t, map[string]string{"site.vcl": `vcl 4.1; backend caddy { .host = "` + c.addr + `"; }
		sub vcl_recv { if (req.method == "GET" && req.url ~ "lossy") { unset req.http.Cookie; } }`})
	varnish := newEndpoint(t)
	spawn(t, exec.Command(varnishd, "-F", "-j", "none", "-T", "none", "-n", t.TempDir(), "-s", "malloc,16m", "-a", varnish.addr, "-f", dir+"/site.vcl"))
	expect.Eventually(t, "Varnish", func() bool { return varnish.get(browser, "/control").status == http.StatusOK })
	if varnish.get(browser, "/control"); len(o.requests("/control")) != 1 {
		t.Fatal("Varnish does not cache, so this test would show nothing")
	}

	for range 2 { // the second visitor gets nothing of the first's
		v := varnish.visitor()
		v.press("/private/a").is(303)
		v.open("/private/a").is(200)
		v.withoutCookies().press("/private/a").equals(echoed("/private/a"))
	}
	c.wantChallenges(t, challengeCounts{}, challengeCounts{4, 4})
	varnish.get(curl, "/private/a").is(200).with("Set-Cookie", "")

	v := varnish.visitor()
	v.press("/private/lossy").is(303)
	v.press("/private/lossy").equals(echoed("/private/lossy"))
	v.press("/private/lossy?2").equals(echoed("/private/lossy?2"))
	c.wantLog(1, "passes keep failing")
}

// awaitKey waits for the key, since a visitor waits only a second for a slow storage.
func (c *caddy) awaitKey() *caddy {
	c.t.Helper()
	expect.Eventually(c.t, "the key", func() bool { return c.visitor().open("/private/").status == http.StatusForbidden })
	return c
}

func TestAPassOutlivesReloadsAndServers(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	site, shared := proxySite(inlineRules+"\nchallenge", o), setup{global: "storage file_system " + t.TempDir()}
	a, b := shared.start(t, site), shared.start(t, site)
	v := a.awaitKey().visitor()
	v.press("/private/").is(303)
	v.at(b.awaitKey().endpoint).open("/private/").equals(page)
	a.reload(site)
	v.open("/private/").equals(page)
	a.stop()
	b.stop()
	v.at(shared.start(t, site).awaitKey().endpoint).open("/private/").equals(page)

	// Servers that share only a secret agree with each other, and not with those.
	keyed := setup{env: []string{"KEY=s3cret"}}.start(t, proxySite(inlineRules+"\nchallenge {\nsecret {env.KEY}\n}", o))
	v.at(keyed.endpoint).press("/private/b").is(303)
	v.at(front(t, ownRules, o).endpoint).open("/private/").equals(page)
}

// The binary of commit 568878c made this key, and then these cookies with "remember 876000h".
func TestAPassAndAKeyOutliveAnUpgrade(t *testing.T) {
	t.Parallel()
	const (
		key  = `{"version":1,"secret":"4KLPKYSA5SNTLERT56N476Y4SZSCAPY6FZEAZIYCBZQY62ONEQZZ"}`
		pass = "MTc5ODUyMDI3MnxjMmwwWlM1MFpYTjBJRFE1TlRJeE1qQXlOekkzTURZPXx64UXJDUwIvaLC-nf5amTRGSJ3un0M1BW5njnK4YwuaA=="
	)
	dir := folder(t, map[string]string{"caddy/robots/challenge/key.json": key})
	v := setup{dir: dir}.start(t, proxySite(inlineRules+"\nchallenge", newOrigin(t, noPrivate))).awaitKey().visitor("Host", "site.test")
	v.jar = map[string]string{"caddy-robots-pass": pass, "caddy-robots-pressed": "58YK:1798520272.", "caddy-robots-probe": "-out."}
	v.open("/private/a").equals(page)
	// The older cookies that stay behind do not spoil the next press.
	delete(v.jar, "caddy-robots-pass")
	v.press("/private/a").is(303)
	v.open("/private/a").equals(page)
}

func TestTheSiteServesWhenStorageFailsTheChallenge(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"caddy/robots": "a file where the folder belongs"})
	site := proxySite(inlineRules+"\nchallenge", newOrigin(t, noPrivate))
	c := setup{dir: dir}.start(t, site)
	c.visitor().open("/private/").equals(page)
	c.get(gooru, "/private/").is(403)
	c.wantLog(1, "nobody is challenged", "not a directory")

	expect.NoError(t, os.Remove(dir+"/caddy/robots"))
	c.reload(site)
	c.awaitKey()
}

func TestWhatOperatorsSeeOfTheChallenge(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	site := func(options string) string {
		return strings.Replace(proxySite(options, o), "robots {", "log\nheader >Seen {http.robots.action}|{http.robots.cause}|{http.robots.line}\nrobots {", 1)
	}
	const labels = `{action="challenge",category="person",client=""}`
	c := start(t, site(ownRules+"\nmode observe"))
	v := c.visitor()
	v.open("/private/").equals(page).with("Seen", "challenge|challenged|2").with("Set-Cookie", "")
	c.wantLog(1, "would have challenged")

	c.reload(site(ownRules))
	v.isAsked("/private/").with("Seen", "challenge|challenged|2")
	clear(v.jar) // or the next would be a second try
	v.press("/private/").with("Seen", "allow|pressed|0")
	v.open("/private/").with("Seen", "allow|remembered|2")
	v.withoutCookies().press("/private/bare").is(200)
	c.wantLog(1, "handled request", `"POST"`, "/private/bare", `"status":200`, `"cause":"pressed"`)
	c.wantLog(7, "handled request") // the GET that stands in for a press is not among them
	c.wantLog(3, "handled request", `"status":403`, `"action":"challenge","cause":"challenged","rule":"Disallow: /private/","line":2`)
	c.wantMetric("caddy_robots_requests_total"+labels, 4)
	c.wantMetric("caddy_robots_observed_total"+labels, 1)
	c.wantMetric("caddy_robots_presses_total", 2)
	c.admin.get("", "/robots/status").has(`"asked"`, `"observed"`)
	c.wantChallenges(t, challengeCounts{}, challengeCounts{3, 2})

	out, status := run(t, c.dir, "robots", "explain", "--config", "Caddyfile", "--agent", browser, "/private/")
	if status != 1 || !containsAll(out, []string{"challenge", "Disallow: /private/"}) {
		t.Errorf("explain exited %d:\n%s", status, out)
	}

	c.reload(site(ownRules + "\nchallenge off"))
	c.visitor().open("/private/").equals(page)
}

func TestExampleShowsTheChallenge(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../README.md")
	expect.NoError(t, err)
	if !strings.Contains(string(manual), "curl -A Chrome/126 localhost:8080/private/") {
		t.Fatal("the manual shows another call")
	}
	c := startExample(t)
	c.get(browser, "/", "Host", "localhost").has("shed rota")
	expect.Eventually(t, "the challenge", func() bool {
		return c.get("Chrome/126", "/private/", "Host", "localhost").status == http.StatusForbidden
	})
	v := c.visitor("Host", "localhost")
	v.press("/private/").is(303)
	v.open("/private/").is(200).has("<H1>Members")
}

func TestEarlierHandlersActOnceOnAPressThatIsAnsweredInPlace(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	const earlier = "@get method GET\nrequest_header +X-Hop 1\nrequest_header @get +X-Get 1\nrequest_header Host legacy.internal\nrobots {"
	c := start(t, strings.NewReplacer("robots {", earlier, ":PORT", "site.test:PORT").Replace(proxySite(ownRules, o)))
	c.visitor("Host", "site.test").withoutCookies().press("/private/a").equals(page)
	if r := o.requests("/private/a")[0]; len(r.Header["X-Hop"]) != 1 || len(r.Header["X-Get"]) != 1 || r.Host != "legacy.internal" {
		t.Errorf("the origin got %s with %v", r.Host, r.Header)
	}
}

func TestTheOwnersOwnPage(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"ask.html": "<h1>" + challengeTitle + " to the railway</h1>{form}", "bare.html": "<h1>Keep out</h1>"})
	site := proxySite(inlineRules+"\nchallenge {\nsecret s3cret\npage ask.html\n}", newOrigin(t, noPrivate))
	c := setup{dir: dir}.start(t, site)
	v := c.visitor()
	v.isAsked("/private/a").has("to the railway", `<form method="post"`)
	v.press("/private/b").is(303)
	v.open("/private/b").equals(page)

	writeFile(t, dir+"/Bad", strings.Replace(c.caddyfile(site), "ask.html", "bare.html", 1))
	if out, status := run(t, dir, "validate", "--adapter", "caddyfile", "--config", "Bad"); status == 0 || !strings.Contains(out, "bare.html lacks {form}") {
		t.Errorf("validate exited %d:\n%s", status, out)
	}
}
