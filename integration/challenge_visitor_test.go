package integration

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const (
	challengeTitle = "One more step"
	pressBody      = "caddy-robots-continue=1"
	formType       = "application/x-www-form-urlencoded"
)

// chromeNavigation is what Chrome sends for a typed URL, besides its User-Agent and its codings.
var chromeNavigation = []string{
	"Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8",
	"Accept-Language", "en-US,en;q=0.9", "Upgrade-Insecure-Requests", "1", "Priority", "u=0, i",
	"Sec-Ch-Ua", `"Chromium";v="126", "Google Chrome";v="126"`, "Sec-Ch-Ua-Mobile", "?0", "Sec-Ch-Ua-Platform", `"Windows"`,
	"Sec-Fetch-Site", "none", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-User", "?1", "Sec-Fetch-Dest", "document",
}

// keyedChallenge needs no storage, for which a visitor would wait only a moment.
const keyedChallenge = "challenge {\nsecret s3cret\n}"

// A visitor is a browser that follows no redirect. It keeps cookies unless its jar is nil.
type visitor struct {
	endpoint
	jar     map[string]string
	headers []string
}

func (e endpoint) visitor(headers ...string) visitor {
	return visitor{e, map[string]string{}, headers}
}

// at returns the same visitor at another server of the same site.
func (v visitor) at(e endpoint) visitor { return visitor{e, v.jar, v.headers} }

func (v visitor) withoutCookies() visitor { return visitor{v.endpoint, nil, v.headers} }

func (v visitor) ask(method, target, body string, headers ...string) reply {
	var cookies []string
	for name, value := range v.jar {
		cookies = append(cookies, name+"="+value)
	}
	if cookies != nil {
		headers = append(headers, "Cookie", strings.Join(cookies, "; "))
	}
	r := v.send(method, browser, target, body, slices.Concat(chromeNavigation, v.headers, headers)...)
	for _, cookie := range (&http.Response{Header: r.header}).Cookies() {
		if cookie.MaxAge < 0 {
			delete(v.jar, cookie.Name)
		} else if v.jar != nil {
			v.jar[cookie.Name] = cookie.Value
		}
	}
	return r
}

func (v visitor) open(target string) reply { return v.ask(http.MethodGet, target, "") }

func (v visitor) isAsked(target string) reply {
	v.t.Helper()
	return v.open(target).is(http.StatusForbidden).has(challengeTitle)
}

// press opens a URL, and presses the button.
func (v visitor) press(target string) reply {
	v.t.Helper()
	v.isAsked(target)
	return v.ask(http.MethodPost, target, pressBody, "Content-Type", formType, "Origin", "null")
}

// awaitRules has a crawler ask for a disallowed URL, since no person waits for the rules.
func (c *caddy) awaitRules(target string, headers ...string) {
	c.t.Helper()
	expect.Eventually(c.t, "the rules", func() bool { return c.get(fooBot, target, headers...).status == http.StatusForbidden })
}

type challengeCounts struct{ asked, pressed int }

// challengeCounts adds up the status of every host.
func (c *caddy) challengeCounts() (sum challengeCounts) {
	var status struct {
		Hosts []struct{ Challenges struct{ Asked, Pressed int } }
	}
	if err := json.Unmarshal([]byte(c.admin.get("", "/robots/status").body), &status); err != nil {
		c.t.Error(err)
	}
	for _, host := range status.Hosts {
		sum.asked += host.Challenges.Asked
		sum.pressed += host.Challenges.Pressed
	}
	return sum
}

func (c *caddy) wantChallenges(t *testing.T, before, more challengeCounts) {
	t.Helper()
	now := c.challengeCounts()
	if got := (challengeCounts{now.asked - before.asked, now.pressed - before.pressed}); got != more {
		t.Errorf("the challenges and presses are %v, want %v", got, more)
	}
}
