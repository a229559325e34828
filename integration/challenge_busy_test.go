package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// startBusySite is a phpSite's origin with one place, as busy.test with a challenge and as full.test with none.
// Its /slow holds that place until it is released.
func startBusySite(t *testing.T) (s phpSite, release func()) {
	o := newOrigin(t, "")
	s = startPHPSite(t, "reverse_proxy /slow "+o.addr, map[string]string{
		"busy.test": "robots {\n" + keyedChallenge + "\ncapacity 1 busy\n}\nimport origin",
		"full.test": "robots {\ncapacity 1 full\n}\nimport origin",
	})
	return s, o.holdAt(t, "/slow")
}

func TestAnEditorDoesNotNoticeABusySpell(t *testing.T) {
	t.Parallel()
	browsers := map[string]func(*testing.T) tab{
		"Chromium": func(t *testing.T) tab { return startChromium(t).newTab(t, browser) },
		"Firefox":  func(t *testing.T) tab { return startFirefox(t).newTab(t) },
	}
	for name, newTab := range browsers {
		t.Run(name, func(t *testing.T) {
			s, _ := startBusySite(t)
			form := s.url("https", "busy.test", "/edit") // PHP sends a session's pages with no-store
			p := newTab(t).open(form)
			p.eval("document.querySelector('textarea').focus(); String(document.execCommand('insertText', false, 'a draft'))")
			s.beBusy("Host", "busy.test")
			p.savesForm()
			p.run("history.back()").isAt(form).shows("GET:/edit")
			if name == "Chromium" { // Firefox keeps no text of a page that came with no-store, whoever sends it
				p.await("document.querySelector('textarea').value == 'a draft'")
			}
			p.savesForm()
			p.open(s.url("https", "busy.test", "/saved")).shows("GET:/saved")
		})
	}
}

func TestTheWaitingPageTriesAgainInChromium(t *testing.T) {
	t.Parallel()
	s, release := startBusySite(t)
	p := startChromium(t).newTab(t, "Mozilla/5.0 (X11; Linux x86_64) Chrome/1.0 Safari/537.36").open(s.url("https", "full.test", "/login"))
	p.open(s.url("https", "other.test", "/")) // first, or a late request for the icon could make the next client known
	// With another header, the same browser is a new client, and keeps its strict cookie.
	p.do("Emulation.setUserAgentOverride", fields{"userAgent": browser, "acceptLanguage": "pl"})
	p.do("Emulation.setDeviceMetricsOverride", fields{"width": 320, "height": 568, "deviceScaleFactor": 1, "mobile": true})
	defer s.beginAs(browser, http.MethodGet, "/slow", append(stranger(), "Host", "full.test", "Accept", "text/html")...)()
	s.admin.awaitPlaces(1, 0)

	p.follow(s.url("https", "full.test", "/delete")).shows("Witryna jest przeciążona", "Spróbuj ponownie teraz")
	if got := p.eval("[document.documentElement.scrollWidth, document.links[0].offsetHeight >= 44].join()"); got != "320,true" {
		t.Errorf("the width, and whether the link suits a finger: %s", got)
	}
	release()
	p.await("document.title == 'Origin'")
	p.shows("GET:/delete", "from=cross-site", "strict=no") // another site chose that URL
}

func TestADownloadLinkWorksInWebKit(t *testing.T) {
	t.Parallel()
	xvfb, driver := program(t, "Xvfb", "xvfb"), program(t, "WebKitWebDriver", "webkit2gtk-driver")
	s, home, api := startPHPSite(t, "log"), t.TempDir(), newEndpoint(t)
	screen := spawn(t, isolated(context.WithoutCancel(t.Context()), home, xvfb, "-displayfd", "1", "-nolisten", "tcp"))
	var display []string
	expect.Eventually(t, "a display", func() bool {
		display = regexp.MustCompile(`(?m)^(\d+)\n`).FindStringSubmatch(screen.log())
		return display != nil
	})
	cmd := isolated(context.WithoutCancel(t.Context()), home, driver, "--host=127.0.0.1", "--port="+api.port())
	cmd.Env = append(cmd.Env, "DISPLAY=:"+display[1], "WEBKIT_DISABLE_COMPOSITING_MODE=1", "NO_AT_BRIDGE=1")
	spawn(t, cmd)
	waitListening(t, api.addr)

	var started struct{ Value struct{ SessionID string } }
	answer := api.send(http.MethodPost, "", "/session", `{"capabilities": {"alwaysMatch": {"acceptInsecureCerts": true}}}`).is(http.StatusOK)
	expect.NoError(t, json.Unmarshal([]byte(answer.body), &started))
	session := "/session/" + started.Value.SessionID
	defer api.send(http.MethodDelete, "", session, "")

	api.send(http.MethodPost, "", session+"/url", fmt.Sprintf(`{"url": %q}`, s.url("https", "localhost", "/"))).is(http.StatusOK)
	click, err := json.Marshal(fields{"script": clickOnLink("href=/private/export download"), "args": []string{}})
	expect.NoError(t, err)
	api.send(http.MethodPost, "", session+"/execute/sync", string(click)).is(http.StatusOK)
	s.waitLog("handled request", `"uri":"/private/export"`)
	if line := s.logLines("handled request", `"uri":"/private/export"`)[0]; !strings.Contains(line, `"status":200`) {
		t.Errorf("the download got %s", line)
	}
}
