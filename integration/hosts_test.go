package integration

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

func TestEverySpellingOfAHostIsOneHost(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "", o)
	c.get(gooru, "/private/", "Host", "shop.example").is(403)
	o.handle("/robots.txt", answer(503, ""))
	for _, host := range []string{"shop.example:80", "shop.example.", "SHOP.example.:80", "shop.example:1234"} {
		c.get(gooru, "/private/", "Host", host).is(403)
	}
}

func TestAHandlerInANamedRouteSeesTheHostThatTheClientSent(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	for _, address := range []string{"http://shop.test:PORT", "http://:PORT"} {
		c := start(t, "&(guarded) {\nrobots\n}\n"+address+" {\nrequest_header Host legacy.internal\ninvoke guarded\nreverse_proxy "+o.addr+"\n}")
		c.get(gooru, "/private/", "Host", "shop.test").is(403)
		c.get(gooru, "/", "Host", "shop.test").equals(stripped)
		c.wantLog(0, `"warn"`, "http.handlers.robots")
	}
}

func TestExemptSaysWhatItTookAMatcherFor(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	front(t, "exempt cookie mw_session", o).wantLog(1, `"warn"`, "for the names of clients", `["cookie","mw_session"]`)
	front(t, "exempt ClubCalBot", o).wantLog(0, "for the names of clients")
}

func TestRedirectsToAnotherSiteWithStrictSNI(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/secret", serve("User-agent: *\nDisallow: /the-secret\n"))
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		if path, ok := map[string]string{"alias.test": "/robots.txt", "prying.test": "/secret"}[r.Host]; ok {
			redirect("https://named.test"+path)(w, r)
			return
		}
		write(w, noPrivate)
	})
	c := setup{global: "servers {\nstrict_sni_host on\n}"}.start(t,
		"alias.test:PORT, prying.test:PORT, named.test:PORT {\ntls internal\nrobots\nreverse_proxy "+o.addr+"\n}")
	as := func(host string) endpoint {
		c.waitLog("certificate obtained successfully", host)
		e := newEndpoint(t)
		e.scheme, e.addr = "https", c.addr
		e.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{ServerName: host, InsecureSkipVerify: true}
		expect.Eventually(t, "the certificate to be in use", func() bool { return e.get(browser, "/", "Host", host).err == nil })
		return e
	}
	as("alias.test").get(gooru, "/private/", "Host", "alias.test").is(403)
	as("prying.test").get(gooru, "/the-secret", "Host", "prying.test").is(200)
	if n := len(o.requests("/secret")); n != 0 {
		t.Errorf("a redirect led %d fetches to another site's page", n)
	}
}

func TestASiteThatIsWrittenWithAFinalDot(t *testing.T) {
	t.Parallel()
	c := start(t, strings.Replace(proxySite("", newOrigin(t, noPrivate)), ":PORT", "shop.example.:PORT", 1))
	c.get(gooru, "/private/", "Host", "shop.example.").is(403)
}

func TestTheHostThatTheClientSentDecides(t *testing.T) {
	t.Parallel()
	site := func(host, robotsTxt string) string {
		return "http://" + host + ":PORT {\nrequest_header Host legacy.internal\nrobots {\nblock GPTBot\n}\nreverse_proxy " + newOrigin(t, robotsTxt).addr + "\n}\n"
	}
	c := start(t, site("a.test", noPrivate)+site("b.test", ""))
	c.get(gooru, "/private/", "Host", "b.test").is(200)
	c.get(gooru, "/private/", "Host", "a.test").is(403)
	c.get(gooru, "/robots.txt", "Host", "a.test").is(200).has(noPrivate, "GPTBot")
	c.get(gooru, "/private/", "Host", "other.test").equals("") // the first site's matcher is as it was
	if hosts := c.status(); len(hosts) != 2 || hosts[0].Host != "a.test" {
		t.Errorf("the status has %+v", hosts)
	}
}

func TestMadeUpPortsDoNotMultiplyFetches(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, keyedChallenge, o)
	for port := range 300 {
		c.visitor("Host", fmt.Sprint("shop.example:", 1+port)).open("/")
	}
	c.get(gooru, "/private/", "Host", "shop.example:999").is(403)
	if n := o.ownFetches(); n > 3 {
		t.Errorf("%d fetches", n)
	}
}
