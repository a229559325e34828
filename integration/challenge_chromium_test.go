package integration

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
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

// A chromiumTab is a driver that also takes any call of the DevTools protocol.
type chromiumTab struct {
	t                       *testing.T
	browser                 *chromium
	profile, agent, session string
}

// newTab opens a tab with cookies of its own. It sends the given User-Agent, or Chromium's own for "".
func (b *chromium) newTab(t *testing.T, agent string) tab {
	t.Helper()
	root, downloads := chromiumTab{t: t, browser: b, agent: agent}, t.TempDir()
	root.profile = root.do("Target.createBrowserContext", fields{}).BrowserContextID
	t.Cleanup(func() { root.do("Target.disposeBrowserContext", fields{"browserContextId": root.profile}) })
	root.do("Browser.setDownloadBehavior", fields{"behavior": "allow", "browserContextId": root.profile, "downloadPath": downloads})
	return tab{root.sibling(), t, downloads}
}

func (c chromiumTab) sibling() driver {
	c.session = ""
	target := c.do("Target.createTarget", fields{"url": "about:blank", "browserContextId": c.profile}).TargetID
	c.session = c.do("Target.attachToTarget", fields{"targetId": target, "flatten": true}).SessionID
	c.do("Emulation.setUserAgentOverride", fields{"userAgent": c.agent})
	return c
}

func (c chromiumTab) do(method string, params fields) devToolsResult {
	c.t.Helper()
	result, err := c.browser.call(c.session, method, params)
	expect.NoError(c.t, err)
	return result
}

// do makes a call that only Chromium takes.
func (p tab) do(method string, params fields) {
	p.t.Helper()
	p.driver.(chromiumTab).do(method, params)
}

// evaluate works with JavaScript off too.
func (c chromiumTab) evaluate(script string) (string, error) {
	answer, err := c.browser.call(c.session, "Runtime.evaluate", fields{"expression": script, "awaitPromise": true, "userGesture": true})
	return answer.Result.Value + answer.Result.Description, err
}

func (c chromiumTab) enter(url string) { c.do("Page.navigate", fields{"url": url}) }
func (c chromiumTab) reload()          { c.do("Page.reload", fields{}) }

func (c chromiumTab) tabAndEnter() {
	c.do("Page.bringToFront", fields{})
	c.do("Input.dispatchKeyEvent", fields{"type": "rawKeyDown", "key": "Tab", "windowsVirtualKeyCode": 9})
	c.do("Input.dispatchKeyEvent", fields{"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"})
}
