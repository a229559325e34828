package integration

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A firefox is a headless browser that is driven over WebDriver BiDi, one call at a time.
// Every name leads to 127.0.0.1, and those outside .test go to a proxy that refuses them.
type firefox struct {
	conn      *websocket.Conn
	calls     int
	downloads string
}

func startFirefox(t *testing.T) *firefox {
	path, home, b := program(t, "firefox-esr", "firefox-esr"), t.TempDir(), &firefox{downloads: t.TempDir()}
	proxy := httptest.NewServer(answer(http.StatusForbidden, ""))
	t.Cleanup(proxy.Close)
	proxyPort := proxy.Listener.Addr().(*net.TCPAddr).Port
	var prefs strings.Builder
	for name, value := range (fields{
		"network.dns.forceResolve": "127.0.0.1", "network.trr.mode": 5, "network.dns.native_https_query": false,
		"network.proxy.type": 1, "network.proxy.no_proxies_on": ".test", "network.proxy.failover_direct": false, "network.proxy.allow_bypass": false,
		"network.proxy.http": "127.0.0.1", "network.proxy.http_port": proxyPort, "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": proxyPort,
		"network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false,
		"dom.security.https_first": false, "dom.ipc.processPrelaunch.enabled": false,
		"browser.download.folderList": 2, "browser.download.dir": b.downloads, "browser.download.alwaysOpenPanel": false,
	}) {
		fmt.Fprintf(&prefs, "user_pref(%q, %#v);\n", name, value)
	}
	writeFile(t, home+"/profile/user.js", prefs.String())

	addr := newEndpoint(t)
	origin := "http://" + addr.addr
	cmd := isolated(context.WithoutCancel(t.Context()), home, path,
		"--headless", "--no-remote", "--profile", home+"/profile", "--remote-debugging-port", addr.port(), "--remote-allow-origins", origin)
	cmd.Env = append(cmd.Env, "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1", "MOZ_CRASHREPORTER_DISABLE=1")
	p := spawn(t, cmd)
	p.waitLog("WebDriver BiDi listening")
	var err error
	b.conn, err = websocket.Dial("ws://"+addr.addr+"/session", "", origin)
	expect.NoError(t, err)
	t.Cleanup(func() {
		// If it were killed, its children would go on writing to the profile.
		_, _ = b.call("browser.close", fields{}) // it may go before it answers
		select {
		case <-p.exited:
		case <-time.After(time.Minute):
		}
		_ = b.conn.Close()
	})
	_, err = b.call("session.new", fields{"capabilities": fields{"alwaysMatch": fields{"acceptInsecureCerts": true}}})
	expect.NoError(t, err)
	return b
}

// A bidiResult has the fields that these tests read of any result.
type bidiResult struct {
	UserContext, Context string
	Result               struct{ Value string }
	ExceptionDetails     struct{ Text string }
}

func (b *firefox) call(method string, params fields) (bidiResult, error) {
	b.calls++
	_ = b.conn.SetDeadline(time.Now().Add(2 * time.Minute)) // without one, the test's own applies
	err := websocket.JSON.Send(b.conn, fields{"id": b.calls, "method": method, "params": params})
	// There is no subscription to events, so the next message is the answer.
	var answer struct {
		Result         bidiResult
		Error, Message string
	}
	if err == nil {
		err = websocket.JSON.Receive(b.conn, &answer)
	}
	switch {
	case err != nil:
		return answer.Result, fmt.Errorf("%s: %w", method, err)
	case answer.Error != "":
		return answer.Result, fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
	}
	return answer.Result, nil
}

type firefoxTab struct {
	t                *testing.T
	browser          *firefox
	profile, context string
}

// newTab opens a tab with cookies of its own.
func (b *firefox) newTab(t *testing.T) tab {
	t.Helper()
	root := firefoxTab{t: t, browser: b}
	root.profile = root.do("browser.createUserContext", fields{}).UserContext
	t.Cleanup(func() { root.do("browser.removeUserContext", fields{"userContext": root.profile}) })
	return tab{root.sibling(), t, b.downloads}
}

func (f firefoxTab) sibling() driver {
	f.context = f.do("browsingContext.create", fields{"type": "tab", "userContext": f.profile}).Context
	return f
}

func (f firefoxTab) do(method string, params fields) bidiResult {
	f.t.Helper()
	result, err := f.browser.call(method, params)
	expect.NoError(f.t, err)
	return result
}

func (f firefoxTab) evaluate(script string) (string, error) {
	answer, err := f.browser.call("script.evaluate", fields{
		"expression": script, "target": fields{"context": f.context}, "awaitPromise": true, "userActivation": true,
	})
	return answer.Result.Value + answer.ExceptionDetails.Text, err
}

func (f firefoxTab) enter(url string) {
	f.do("browsingContext.navigate", fields{"context": f.context, "url": url})
}

func (f firefoxTab) reload() { f.do("browsingContext.reload", fields{"context": f.context}) }

func (f firefoxTab) tabAndEnter() {
	const tabKey, enterKey = "\ue004", "\ue006"
	keys := []fields{{"type": "keyDown", "value": tabKey}, {"type": "keyUp", "value": tabKey}, {"type": "keyDown", "value": enterKey}}
	f.do("browsingContext.activate", fields{"context": f.context})
	f.do("input.performActions", fields{"context": f.context, "actions": []fields{{"type": "key", "id": rand.Text(), "actions": keys}}})
}
