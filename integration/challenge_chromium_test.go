package integration

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A chromium is a headless browser that is driven over the DevTools protocol, one call at a time.
// It can reach only 127.0.0.1, which is also where each name under .test leads.
type chromium struct {
	commands, answers *os.File
	reader            *bufio.Reader
	calls             int
}

// fields is a JSON object.
type fields map[string]any

func startChromium(t *testing.T) *chromium {
	path, home := program(t, "chromium", "chromium"), t.TempDir()
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + home, "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--disable-extensions", "--log-level=3",
		"--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--ignore-certificate-errors",
		"--allow-pre-commit-input", // or a key that comes before the first paint is dropped
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	itsInput, commands, err := os.Pipe()
	expect.NoError(t, err)
	defer itsInput.Close()
	answers, itsOutput, err := os.Pipe()
	expect.NoError(t, err)
	defer itsOutput.Close()
	cmd := isolated(context.WithoutCancel(t.Context()), home, path, args...)
	cmd.ExtraFiles = []*os.File{itsInput, itsOutput}
	p := spawn(t, cmd)
	t.Cleanup(func() {
		// It quits when its input ends. If it were killed, its children would go on writing to the profile.
		_ = commands.Close()
		select {
		case <-p.exited:
		case <-time.After(time.Minute):
		}
		_ = answers.Close()
	})
	return &chromium{commands: commands, answers: answers, reader: bufio.NewReader(answers)}
}

// A devToolsResult has the fields that these tests read of any result.
type devToolsResult struct {
	BrowserContextID, TargetID, SessionID, Data string
	Result                                      struct{ Value, Description string }
}

func (b *chromium) call(session, method string, params fields) (devToolsResult, error) {
	b.calls++
	command := fields{"id": b.calls, "method": method, "params": params}
	if session != "" {
		command["sessionId"] = session
	}
	data, _ := json.Marshal(command) // it holds only strings, numbers and truth values
	write(b.commands, string(data)+"\x00")
	_ = b.answers.SetReadDeadline(time.Now().Add(2 * time.Minute)) // without one, the test's own applies
	for {
		var answer struct {
			ID     int
			Result devToolsResult
			Error  *struct{ Message string }
		}
		data, err := b.reader.ReadBytes(0)
		if err == nil {
			err = json.Unmarshal(data[:len(data)-1], &answer)
		}
		switch {
		case err != nil:
			return answer.Result, fmt.Errorf("%s: %w", method, err)
		case answer.ID != b.calls: // an event
		case answer.Error != nil:
			return answer.Result, fmt.Errorf("%s: %s", method, answer.Error.Message)
		default:
			return answer.Result, nil
		}
	}
}

// A tab has cookies of its own.
type tab struct {
	t       *testing.T
	browser *chromium
	session string
}

// newTab opens a tab that sends the given User-Agent, or Chromium's own for "".
func (b *chromium) newTab(t *testing.T, agent string) tab {
	t.Helper()
	root := tab{t: t, browser: b}
	profile := root.do("Target.createBrowserContext", fields{}).BrowserContextID
	t.Cleanup(func() { root.do("Target.disposeBrowserContext", fields{"browserContextId": profile}) })
	target := root.do("Target.createTarget", fields{"url": "about:blank", "browserContextId": profile}).TargetID
	p := tab{t, b, root.do("Target.attachToTarget", fields{"targetId": target, "flatten": true}).SessionID}
	p.do("Emulation.setUserAgentOverride", fields{"userAgent": agent})
	return p
}

func (p tab) do(method string, params fields) devToolsResult {
	p.t.Helper()
	result, err := p.browser.call(p.session, method, params)
	expect.NoError(p.t, err)
	return result
}

// eval returns a script's last value, which is a string, or else what it threw. It works with JavaScript off too.
func (p tab) eval(script string) string {
	p.t.Helper()
	result := p.do("Runtime.evaluate", fields{"expression": script, "replMode": true, "userGesture": true}).Result
	return result.Value + result.Description
}

// navigate does something that leads to a new page, and waits until that has loaded.
func (p tab) navigate(act func()) tab {
	p.t.Helper()
	mark := fmt.Sprintf("'%d'", p.browser.calls)
	p.eval("document.mark = " + mark)
	act()
	p.await("document.mark != " + mark + " && document.readyState == 'complete'")
	return p
}

func (p tab) await(condition string) {
	p.t.Helper()
	expect.Eventually(p.t, condition, func() bool {
		// A call fails while one page gives way to the next.
		result, _ := p.browser.call(p.session, "Runtime.evaluate", fields{"expression": "String(" + condition + ")"})
		return result.Result.Value == "true"
	})
}

// open goes to a URL as if it were typed.
func (p tab) open(url string) tab {
	p.t.Helper()
	return p.navigate(func() { p.do("Page.navigate", fields{"url": url}) })
}

// run runs a script that leads to a new page.
func (p tab) run(script string) tab {
	p.t.Helper()
	return p.navigate(func() { p.eval(script) })
}

func (p tab) click(selector string) tab {
	p.t.Helper()
	return p.run(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

// press presses the challenge's button by keyboard alone.
func (p tab) press() tab {
	p.t.Helper()
	return p.isAsked().navigate(func() {
		p.do("Input.dispatchKeyEvent", fields{"type": "rawKeyDown", "key": "Tab", "windowsVirtualKeyCode": 9})
		p.do("Input.dispatchKeyEvent", fields{"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"})
	})
}

func (p tab) isAsked() tab {
	p.t.Helper()
	return p.shows(challengeTitle)
}

// shows ends the test unless the page's text has every part.
func (p tab) shows(parts ...string) tab {
	p.t.Helper()
	if text := p.eval("document.body.innerText") + "\n"; !containsAll(text, parts) {
		p.t.Fatalf("want %q at %s, which shows: %s", parts, p.eval("location.href"), clip(strings.Join(strings.Fields(text), " ")))
	}
	return p
}

func (p tab) isAt(url string) tab {
	p.t.Helper()
	if got := p.eval("location.href"); got != url {
		p.t.Errorf("the browser is at %s, want %s", got, url)
	}
	return p
}
