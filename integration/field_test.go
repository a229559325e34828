package integration

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
)

// A fieldRequest is one request to a site with the given robots.txt and options.
type fieldRequest struct {
	Why, Robots, Options, Header, Path string
	Status                             int
}

// checkFieldRequests gives each request a host of its own, in one server.
func checkFieldRequests(t *testing.T, rows []fieldRequest) {
	t.Helper()
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		row, _ := strconv.Atoi(strings.TrimSuffix(r.Host, ".test"))
		write(w, rows[row].Robots)
	})
	var sites strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&sites, "http://%d.test:PORT {\nrobots {\n%s\n}\nreverse_proxy %s\n}\n", i, row.Options, o.addr)
	}
	c := start(t, sites.String())
	for i, row := range rows {
		if got := c.get(row.Header, row.Path, "Host", fmt.Sprint(i, ".test")); got.status != row.Status {
			t.Errorf("%s: %s got %d, want %d", row.Why, got.asked, got.status, row.Status)
		}
	}
}

func TestLabelledFieldRequests(t *testing.T) {
	t.Parallel()
	checkFieldRequests(t, corpus.Rows[fieldRequest](t, "field-requests.jsonl"))
	checkFieldRequests(t, corpus.Rows[fieldRequest](t, "more-field-requests.jsonl"))
}

func TestOnlyTheRightClientIsRefused(t *testing.T) {
	t.Parallel()
	const (
		nothing = "User-agent: *\nDisallow: /\n"
		polite  = "Kettle/2.0 (+https://kettle.example)"
		wget    = "Wget/1.21.3"
		yeti    = "Mozilla/5.0 (compatible; Yeti/1.1; +https://naver.me/spd)"
		then    = "\n\nUser-agent: DotBot\nDisallow: /\n"
	)
	naming := func(name string) string { return "User-agent: " + name + "\nDisallow: /\n" }
	checkFieldRequests(t, []fieldRequest{
		{"a contact address makes no crawler", nothing, "", polite, "/a", 200},
		{"its name binds it", naming("Kettle"), "", polite, "/a", 403},
		{"so does treat_as_crawler", nothing, "treat_as_crawler tool", polite, "/a", 403},
		{"so does a client block", nothing, "client Kettle", polite, "/a", 403},
		{"* does not bind wget", nothing, "", wget, "/a", 200},
		{"unless the owner says so", nothing, "treat_as_crawler Wget curl", wget, "/a", 403},
		{"a first word binds no app", naming("Kettle Watcher"), "", polite, "/a", 200},
		{"a block covers a spelling", "", "block ai-training", "KangarooBot/1.0", "/a", 403},
		{"and a variant", "", "block ai-training", "ClaudeBot-Next/1.0", "/a", 403},
		{"and outranks the spelling's own group", "User-agent: omgilibot\nAllow: /\n", "block ai-training", "omgilibot/0.4", "/a", 403},
		{"an image proxy is no assistant", "", "block assistant", "GoogleImageProxy", "/a", 200},
		{"Host ends Yandex's record", "User-agent: Yandex\nHost: a.example" + then, "", "YandexImages/3.0", "/a", 200},
		{"Request-rate ends Seznam's", "User-agent: SeznamBot\nRequest-rate: 1/1s" + then, "", "SeznamBot/4.0", "/a", 200},
		{"but not another crawler's", "User-agent: bingbot\nRequest-rate: 1/1s" + then, "", "bingbot/2.0", "/a", 403},
		{"Yeti may fetch a style sheet", nothing, "", yeti, "/a.css", 200},
		{"but not a page", nothing, "", yeti, "/a", 403},
	})
}
