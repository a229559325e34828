package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature/signaturetest"
)

const (
	keysPath   = "/.well-known/http-message-signatures-directory"
	signedHost = "shop.test"
	agentRules = "User-agent: ExampleAgent\nDisallow: /private/\n"
)

var oldKey, newKey = signaturetest.NewKey("old"), signaturetest.NewKey("new")

// An agent signs its requests, and publishes its keys on loopback.
type agent struct {
	*origin
	url string
}

func newAgent(t *testing.T) agent {
	o := newOrigin(t, "")
	a := agent{o, "http://" + o.addr}
	a.publishKey(oldKey)
	return a
}

func (a agent) publishKey(k signaturetest.Key) {
	a.handle(keysPath, serve(signaturetest.Directory(k.JWK())))
}

// site returns a site that knows the agent, and tells in a header whom it saw.
func (a agent) site(options string, o *origin) string {
	return fmt.Sprintf(`http://:PORT {
header >Seen "{http.robots.client}/{http.robots.verification}"
robots {
client ExampleAgent {
category assistant
signs %s
}
%s
}
reverse_proxy %s
}`, a.url, options, o.addr)
}

// signed returns the headers of a request whose signature covers the host and the lines.
func signed(k signaturetest.Key, params, agentHeader string, lines ...string) []string {
	input, value := k.Sign(params, append(lines, `"@authority": `+signedHost)...)
	return []string{"Host", signedHost, "Signature-Agent", agentHeader, "Signature-Input", input, "Signature", value}
}

// signsWith returns headers in which Signature-Agent is a string, which the signature covers too.
func (a agent) signsWith(k signaturetest.Key, params string, lines ...string) []string {
	name := `"` + a.url + `"`
	return signed(k, params, name, append(lines, `"signature-agent": `+name)...)
}

func (a agent) signs(k signaturetest.Key) []string { return a.signsWith(k, k.Params(time.Now())) }

// awaitKeys waits for the download that a request with an unknown key starts.
// Until then the agent passes as a person, who may see what it may not.
func (a agent) awaitKeys(c *caddy, k signaturetest.Key) {
	c.t.Helper()
	expect.Eventually(c.t, "the key", func() bool { return c.get(browser, "/private/", a.signs(k)...).status == 403 })
}

func TestSignatureNamesTheClient(t *testing.T) {
	t.Parallel()
	a, stranger := newAgent(t), newAgent(t)
	c := start(t, a.site("verify", newOrigin(t, agentRules)))
	asPerson := c.get(browser, "/private/", "Host", signedHost).equals(page).header.Get("Seen")
	if len(a.requests(keysPath)) > 0 {
		t.Error("the directory was fetched before any request was signed")
	}
	a.awaitKeys(c, oldKey)

	name, now := `"`+a.url+`"`, oldKey.Params(time.Now())
	for _, headers := range [][]string{a.signs(oldKey), signed(oldKey, now, "g="+name, `"signature-agent";key="g": `+name)} {
		c.get(browser, "/", "Host", signedHost).with("Seen", asPerson) // which the next request must not be taken for
		c.get(browser, "/", headers...).is(200).with("Seen", "ExampleAgent/verified")
		c.get(browser, "/private/", headers...).is(403).has("ExampleAgent", "line 2")
	}
	const target = "/private/a%2Fb%7e?q=%20"
	c.get(browser, target, a.signsWith(oldKey, now, `"@method": GET`, `"@target-uri": http://`+signedHost+target)...).is(403)

	for what, headers := range map[string][]string{
		"forged":            a.signsWith(newKey, now),
		"of no agent":       signed(oldKey, now, name),
		"expired":           a.signsWith(oldKey, oldKey.Params(time.Now().Add(-time.Hour))),
		"for another page":  a.signsWith(oldKey, now, `"@path": /other`),
		"by an unknown key": a.signs(newKey),
		"by a stranger":     stranger.signs(oldKey),
		"oversized":         a.signsWith(oldKey, now+`;nonce="`+strings.Repeat("n", 20<<10)+`"`),
		"malformed":         {"Host", signedHost, "Signature-Agent", name, "Signature-Input", "((", "Signature", ":"},
	} {
		t.Run(what, func(t *testing.T) {
			e := c.endpoint
			e.t = t
			e.get(browser, "/private/", headers...).equals(page).with("Seen", asPerson)
		})
	}
	if len(stranger.requests(keysPath)) > 0 {
		t.Error("a URL from a request was fetched")
	}
}

func TestASignerWithAPathHasItsKeysThere(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.url += "/agents/keys.json"
	tomorrows := fmt.Sprintf(`{"nbf":%d,%s`, time.Now().Add(24*time.Hour).Unix(), oldKey.JWK()[1:])
	a.handle("/agents/keys.json", serve(signaturetest.Directory(newKey.JWK(), tomorrows)))
	c := start(t, a.site("verify", newOrigin(t, agentRules)))
	a.awaitKeys(c, newKey)
	c.get(browser, "/private/", a.signs(oldKey)...).equals(page)
	if len(a.requests(keysPath)) > 0 {
		t.Error("the host's own directory was fetched")
	}
}

func TestBlockBindsASignedClientOnlyWithVerify(t *testing.T) {
	t.Parallel()
	a, o := newAgent(t), newOrigin(t, "")
	c := start(t, a.site("verify\nblock ExampleAgent", o))
	a.awaitKeys(c, oldKey)
	c.get(browser, "/", a.signs(oldKey)...).is(403).has("ExampleAgent")
	c.wantMetric(`caddy_robots_verifications_total{client="ExampleAgent",outcome="verified"}`, 2)
	c.get(browser, "/robots.txt", a.signs(oldKey)...).is(200).has("User-agent: ExampleAgent")
	c.get(browser, "/", "Host", signedHost).equals(page)

	c.reload(a.site("block ExampleAgent", o))
	c.get(browser, "/", a.signs(oldKey)...).equals(page)
}

func TestKeysRotateAndSurviveOutagesAndRestarts(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	site, s := a.site("verify", newOrigin(t, agentRules)), setup{dir: t.TempDir()}
	c := s.start(t, site)
	a.awaitKeys(c, oldKey)

	a.publishKey(newKey)
	a.awaitKeys(c, newKey)
	c.wantLog(2, "downloaded a key directory") // each is stored before it is logged
	a.handle(keysPath, answer(http.StatusServiceUnavailable, ""))
	c.get(browser, "/private/", a.signs(oldKey)...).equals(page)
	c.get(browser, "/private/", a.signs(newKey)...).is(403)
	c.stop()

	c = s.start(t, site)
	c.get(browser, "/private/", a.signs(newKey)...).is(403)
	expect.Eventually(t, "a failed download", func() bool {
		c.get(browser, "/private/", a.signs(oldKey)...).equals(page)
		return len(c.logLines("cannot download a key directory", "503")) > 0
	})
	c.get(browser, "/private/", a.signs(newKey)...).is(403)

	// With no stored copy either, the site still serves.
	start(t, site).get(browser, "/private/", a.signs(newKey)...).equals(page)
}

func TestFloodOfForgeriesDoesNotHideTheAgent(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	c := setup{global: behindProxy}.start(t, a.site("verify", newOrigin(t, agentRules)))
	a.awaitKeys(c, oldKey)
	forged := append(a.signsWith(newKey, oldKey.Params(time.Now())), from(falseAddr)...)
	for round := range 20 {
		for range 100 {
			c.get(browser, "/private/", forged...).is(200)
		}
		fresh := a.signsWith(oldKey, fmt.Sprintf(`%s;nonce="%d"`, oldKey.Params(time.Now()), round))
		c.get(browser, "/private/", append(fresh, from(realAddr)...)...).is(403)
	}
}
