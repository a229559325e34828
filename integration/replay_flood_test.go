package integration

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// queueCounts are the totals that both the status and the report give.
type queueCounts struct {
	Waited      int
	TurnedAway  int     `json:"turned_away"`
	WaitSeconds float64 `json:"wait_seconds"`
}

type floodParty struct {
	Who             string
	Requests, Asked int
	TurnedAway      int `json:"turned_away"`
}

// The origin finishes no slow page until the test lets it, so who finds a place does not depend on the machine's speed.
func TestTheReportTheStatusAndTheClientsAgreeOnAFlood(t *testing.T) {
	t.Parallel()
	const scrapers, inLine, overflow = 150, 100, 3
	o, log := newOrigin(t, noPrivate), filepath.Join(t.TempDir(), "access.log")
	release := o.holdAt(t, "/slow")
	c := setup{global: behindProxy}.start(t, fmt.Sprintf("http://:PORT {\nlog {\noutput file %q\n}\nrobots {\n%s\n}\nreverse_proxy %s\n}", log, onePlace, o.addr))
	c.get(fooBot, "/private/").is(http.StatusForbidden)
	send := func(n int, agent, path string, headers ...string) <-chan reply {
		replies := make(chan reply, n)
		for i := range n {
			from := append(stranger(), headers...)
			go func() { replies <- c.get(agent, fmt.Sprint(path, "?page=", i), from...) }()
		}
		return replies
	}

	// A script takes its class's place. Another hangs up in line, which turns nobody away.
	slowScript := send(1, curl, "/slow")
	c.admin.awaitPlaces(1, 0)
	hangUp := c.begin(http.MethodGet, "/impatient", stranger()...)
	c.admin.awaitPlaces(1, 1)
	hangUp()
	c.admin.awaitPlaces(1, 0)

	// A scraper takes the new browsers' place, so all the others are asked. So is a newcomer, who presses.
	slowScraper := send(1, browser, "/slow", chromeNavigation...)
	c.admin.awaitPlaces(2, 0)
	asked := send(scrapers, browser, "/diff", chromeNavigation...)
	for range scrapers {
		(<-asked).is(http.StatusTooManyRequests).has(challengeTitle)
	}
	awaitEntries(t, log, 2+scrapers)
	newcomer := c.visitor(stranger()...)
	newcomer.open("/news").is(http.StatusTooManyRequests)
	newcomer.ask(http.MethodPost, "/news", pressBody, "Content-Type", formType).is(http.StatusSeeOther)
	newcomer.open("/news").equals(page)
	c.get("UptimeRobot/2.0", "/", stranger()...).is(http.StatusOK)
	awaitEntries(t, log, 6+scrapers)

	// A search engine overfills its class. On a slow machine more of it runs out of time, and the counts must still agree.
	slowEngine := send(1, googlebot, "/slow")
	expect.Eventually(t, "the third slow page", func() bool { return len(o.requests("/slow?page=0")) == 3 })
	crawled, engineRefused := send(inLine+overflow, googlebot, "/news"), 0
	for i := range inLine + overflow {
		if i == overflow {
			release()
		}
		if r := <-crawled; r.status == http.StatusTooManyRequests {
			engineRefused++
		} else {
			r.is(http.StatusOK)
		}
	}
	for _, slow := range []<-chan reply{slowScript, slowScraper, slowEngine} {
		(<-slow).is(http.StatusOK)
	}
	requests := 9 + scrapers + inLine + overflow
	awaitEntries(t, log, requests)

	var status struct {
		Capacity [1]struct {
			queueCounts
			Floods []struct {
				TurnedAway    int `json:"turned_away"`
				SearchEngines int `json:"search_engines_turned_away"`
			}
		}
	}
	statusJSON, _ := run(t, c.dir, "robots", "status", "--json", "--address", c.admin.addr)
	expect.NoError(t, json.Unmarshal([]byte(statusJSON), &status))
	var report struct {
		queueCounts
		Requests int
		Floods   []struct {
			Who, Family, Header string
			Stopped             int
			Parties             []floodParty
		}
	}
	expect.NoError(t, json.Unmarshal([]byte(c.askService("--json")), &report))
	server, turnedAway := status.Capacity[0], scrapers+1+engineRefused
	if len(server.Floods) != 1 || len(report.Floods) != 1 || report.Requests != requests || engineRefused < overflow {
		t.Fatalf("of %d requests, %d of the search engine's got 429.\nThe status has %+v\nThe report has %+v", requests, engineRefused, server, report)
	}

	if flood := server.Floods[0]; server.TurnedAway != turnedAway || flood.TurnedAway != turnedAway || flood.SearchEngines != engineRefused {
		t.Errorf("%d clients got 429, %d of them as a search engine, but the status has %+v", turnedAway, engineRefused, server)
	}
	if report.TurnedAway != turnedAway || report.Waited != server.Waited || math.Abs(report.WaitSeconds-server.WaitSeconds) > 0.01 {
		t.Errorf("%d clients got 429 and the status has %+v, but the report has %+v", turnedAway, server.queueCounts, report.queueCounts)
	}
	flood, parties := report.Floods[0], map[string]floodParty{}
	for _, p := range flood.Parties {
		parties[p.Who] = p
	}
	if flood.Who != "new browsers" || flood.Family != "/diff?page=*" || flood.Header != browser || flood.Stopped != scrapers+1 ||
		parties["new browsers"].Asked != scrapers+1 || parties["search engines"].TurnedAway != engineRefused ||
		parties["newcomers who pressed"] != (floodParty{"newcomers who pressed", 2, 1, 0}) || parties["monitors"] != (floodParty{"monitors", 1, 0, 0}) {
		t.Errorf("%d browsers were asked and %d of the search engine's requests got 429, but the report has %+v", scrapers+1, engineRefused, flood)
	}
	if text := c.askService(); !strings.Contains(text, "1 flood hurt search engines.") {
		t.Errorf("the report says:\n%s", text)
	}
}
