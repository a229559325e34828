package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A wholeRequest has all its headers, and goes to a site with the given robots.txt and options.
type wholeRequest struct {
	Why, Robots, Options, Method, Path string
	Headers                            map[string]string
	Expect                             string // "pass" or "challenge"
}

// checkWholeRequests gives each robots.txt and its options a host of their own, in one server.
func checkWholeRequests(t *testing.T, rows []wholeRequest) {
	t.Helper()
	type site struct{ robots, options string }
	hosts := map[site]string{}
	var sites strings.Builder
	for _, row := range rows {
		if s := (site{row.Robots, row.Options}); hosts[s] == "" {
			hosts[s] = fmt.Sprint(len(hosts), ".test")
			// The added line gives every site a URL that shows when its rules and its key are there.
			o := newOrigin(t, row.Robots+"\nUser-agent: *\nDisallow: /ready\n")
			fmt.Fprintf(&sites, "http://%s:PORT {\nrobots {\n%s\n}\nreverse_proxy %s\n}\n", hosts[s], row.Options, o.addr)
		}
	}
	c := start(t, sites.String())
	for _, host := range hosts {
		expect.Eventually(t, "the challenge on "+host, func() bool { return c.visitor("Host", host).open("/ready").status == http.StatusForbidden })
	}
	for _, row := range rows {
		t.Run(row.Why, func(t *testing.T) {
			headers := []string{"Host", hosts[site{row.Robots, row.Options}]}
			for name, value := range row.Headers {
				if name != "User-Agent" {
					headers = append(headers, name, value)
				}
			}
			got := c.send(row.Method, row.Headers["User-Agent"], row.Path, "", headers...)
			got.t = t
			switch row.Expect {
			case "pass":
				got.is(http.StatusOK)
			case "challenge":
				if cookies := got.is(http.StatusForbidden).header.Get("Set-Cookie"); !strings.HasPrefix(cookies, "caddy-robots-probe") {
					t.Errorf("%s got a refusal, and no challenge", got.asked)
				}
			default:
				t.Errorf("the row expects %q", row.Expect)
			}
		})
	}
}

func TestLabelledChallengeRequests(t *testing.T) {
	t.Parallel()
	checkWholeRequests(t, corpus.Rows[wholeRequest](t, "challenge-requests.jsonl"))
}

// The headers here are model-written, after the shapes that real ones have.
func TestWhoMeetsTheChallenge(t *testing.T) {
	t.Parallel()
	const (
		phone    = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36"
		iOSView  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"
		explorer = "Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; Trident/7.0; "
	)
	headless, androidView := strings.Replace(browser, "Chrome", "HeadlessChrome", 1), strings.Replace(phone, "K)", "K; wv)", 1)
	html, anything := []string{"Accept", "text/html,*/*;q=0.8", "Accept-Language", "en"}, []string{"Accept", "*/*"}
	var rows []wholeRequest
	add := func(outcome, why, path, agent string, headers ...string) {
		row := wholeRequest{why, noPrivate, "challenge {\nstrict\n}", http.MethodGet, "/private/" + path, map[string]string{"User-Agent": agent}, outcome}
		for pair := range slices.Chunk(headers, 2) {
			row.Headers[pair[0]] = pair[1]
		}
		rows = append(rows, row)
	}

	for why, agent := range map[string]string{
		"a listed link checker":           browser + " linkinator/6.1",
		"an unlisted link checker":        browser + " LanternLinkVerifier/1.0",
		"a link checker as a phone":       phone + " LanternLinkChecker/1.0",
		"a monitor with no version":       browser + " Zabbix",
		"an unlisted monitor":             browser + " LanternStatus/1.0",
		"a monitor on a headless browser": headless + " Lantern",
		"Word":                            "Microsoft Office Word 2014",
		"Outlook":                         explorer + "Microsoft Outlook 16.0.5; ms-office; MSOffice 16)",
		"a named download manager":        browser + " JDownloader/2",
		"a named calendar client":         browser + " DAVx5/4.3",
	} {
		add("pass", why, "a", agent, html...)
	}
	for why, agent := range map[string]string{
		"inside Telegram":     androidView + " Telegram-Android/11.0",
		"inside a QR scanner": androidView + " QRScanner/2.0",
		"inside LinkedIn":     iOSView + " [LinkedInApp]/9.29",
		"inside a feed app":   iOSView + " NetNewsWire/6.1",
		"inside Slack":        browser + " Slack/4.39 Electron/30.0",
		"inside Steam":        browser + " Valve Steam Client",
		"a vendor's browser":  browser + " Avast/126.0",
	} {
		add("challenge", why, "a", agent, html...)
	}

	add("pass", "htmx", "a", browser, append(html, "HX-Request", "true")...)
	add("pass", "a resumed download", "a.zip", browser, append(html, "Range", "bytes=4096-")...)
	add("pass", "a calendar in XML", "a", browser, "Accept", "application/calendar+xml")
	add("pass", "a stored file", "a.iso", browser, anything...)
	add("challenge", "an archive", "main.tar.zst", browser, anything...)
	add("challenge", "a view of TypeScript", "blame/a.ts", browser, anything...)
	add("challenge", "a generated Opera", "a", "Opera/8.56.(Windows CE; ber-MA) Presto/2.9.161 Version/10.00", anything...)
	add("challenge", "a generated MSIE", "a", "Mozilla/5.0 (compatible; MSIE 9.0; Windows 98; Win 9x 4.90; Trident/3.0)", anything...)
	checkWholeRequests(t, rows)
}
