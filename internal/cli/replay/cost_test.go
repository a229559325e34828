package replay_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

func from(addr, line string) string { return strings.Replace(line, "192.0.2.7", addr, 1) }

// nthAddress gives each number a /64 of its own.
func nthAddress(n int) string { return fmt.Sprintf("2001:db8:%x:%x::1", n>>16, n&0xffff) }

// taking adds nginx's $request_time to a line.
func taking(seconds, line string) string {
	return strings.TrimSuffix(line, "\n") + " " + seconds + "\n"
}

func TestEverySampleOfAFormatGivesTheSameFigures(t *testing.T) {
	for name := range strings.FieldsSeq(`alb cloudflare-logpush cloudfront docker-json-file docker-timestamps
		host-after-address journalctl nginx-proxy-manager timings-before-request traefik`) {
		t.Run(name, func(t *testing.T) {
			r := replay.New(site.NewFixed(policy.Default(), []byte("User-agent: *\nDisallow: /private/")), replay.Options{Host: "shop.example"})
			if err := r.Read(name, corpus.Open(t, "logs/"+name+".log")); err != nil {
				t.Fatal(err)
			}
			s := r.Summary()
			if s.Requests != 3 || s.Refused != 1 || s.Bytes != 1536 || len(s.Skipped) > 0 || s.From.Format(time.DateTime) != "2026-11-03 10:00:00" {
				t.Errorf("got %+v from %v, and skipped %+v", s.Counts, s.From, s.Skipped)
			}
			if rows := s.Unbound.Addresses.Rows; len(rows) != 1 || rows[0].Address != "192.0.2.8" {
				t.Errorf("unbound addresses = %+v", rows)
			}
		})
	}
}

func TestWhichRequestsAreDisallowedAndUnbound(t *testing.T) {
	tests := []struct {
		name, rules, line string
		want              int64
	}{
		{"a browser's header", robotsTxt, get(firefox, "/private/"), 1},
		{"no header", robotsTxt, get("-", "/private/"), 1},
		{"a tool", robotsTxt, get("curl/8.5.0", "/private/"), 1},
		{"another spelling", robotsTxt, get(firefox, "//private/"), 1},
		{"not an allowed URL", robotsTxt, get(firefox, "/"), 0},
		{"not a refused crawler", robotsTxt, get(googlebot, "/private/"), 0},
		{"not a client whose own group allows it", robotsTxt + "\nUser-agent: curl\nAllow: /\n", get("curl/8.5.0", "/private/"), 0},
		{"not robots.txt", "User-agent: *\nDisallow: /\n", get(firefox, "/robots.txt"), 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := replay.New(site.NewFixed(policy.Default(), []byte(tt.rules)), replay.Options{})
			if got := summarise(t, r, tt.line).Unbound.Requests; got != tt.want {
				t.Errorf("got %d, want %d", got, tt.want)
			}
		})
	}
}

func TestUnboundRequestsGoByAddressAndByIPv6Network(t *testing.T) {
	scrape := taking("0.500", get(firefox, "/cgi-bin/a"))
	u := run(t, from("2001:db8::1", scrape)+from("2001:db8::ffff:2", scrape)+from("2001:db8:0:1::1", scrape)+
		scrape+from("::ffff:192.0.2.7", scrape)+scrape+from("client.example", get("curl/8.5.0", "/private/"))).Unbound

	var got []string
	for _, a := range u.Addresses.Rows {
		got = append(got, fmt.Sprint(a.Address, " ", a.Requests, " ", a.Bytes, " ", a.ServerTime.Seconds(), " ", a.Client, " ", a.Path))
	}
	want := []string{"192.0.2.7 3 300 1.5 person /cgi-bin/a", "2001:db8::/64 2 200 1 person /cgi-bin/a", "2001:db8:0:1::/64 1 100 0.5 person /cgi-bin/a"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if u.Requests != 7 || u.People != 6 || u.Distinct != 3 || u.Addresses.Approximate || u.Lines[0].Line != 3 || u.Lines[0].Requests != 6 {
		t.Errorf("got %+v", u)
	}
}

func TestBusyAddressesAndURLsStandOutFromThoseUsedOnce(t *testing.T) {
	const lines = 120_000
	random := rand.New(rand.NewPCG(1, 2))
	truth := map[string]int64{}
	var log strings.Builder
	for i := range lines {
		n := i + 10
		if roll := random.IntN(1000); roll < 3 && (roll < 2 || i > lines/2) { // the third comes late
			n = roll
		}
		path := fmt.Sprint("/private/", n)
		truth[path]++
		log.WriteString(from(nthAddress(n), get(firefox, path)))
	}
	s := run(t, log.String())

	if u := s.Unbound; u.Requests != lines || math.Abs(float64(u.Distinct)/float64(len(truth))-1) > 0.01 || !u.Addresses.Approximate {
		t.Errorf("got %d requests from %d addresses, want %d from about %d", u.Requests, u.Distinct, lines, len(truth))
	}
	for i, row := range s.URLs.Rows {
		missed := truth[row.Path] - row.Requests
		if missed < 0 || missed > s.URLs.MaxMissed || missed > 0 && !row.Approximate || i < 3 != (truth[row.Path] > 1) {
			t.Errorf("row %d is %+v; it had %d requests, and at most %d may be missed", i, row, truth[row.Path], s.URLs.MaxMissed)
		}
	}
	if late := s.Addresses.Rows[2]; late.Address != "2001:db8:0:2::/64" || !late.Approximate {
		t.Errorf("the third address is %+v", late)
	}
}

func TestCostByClientAndCategory(t *testing.T) {
	s := run(t, taking("0.250", get(gptbot, "/robots.txt"))+taking("1.000", get(gptbot, "/"))+taking("0.500", get("ChatGPT-User/1.0", "/"))+
		taking("2.000", get(firefox, "/"))+get(googlebot, "/robots.txt")+get("curl/8.5.0", "/robots.txt"))

	var got []string
	for _, c := range s.Clients {
		got = append(got, fmt.Sprint(c.Name, " ", c.ServerTime.Seconds(), " ", c.RobotsTxtReads, " ", c.Judged))
	}
	if want := []string{"GPTBot 1.25 1 true", "ChatGPT-User 0.5 0 false", "Googlebot 0 1 true", "curl 0 1 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if s.Timed != 4 || s.ServerTime.Seconds() != 3.75 || len(s.Categories) != 5 || s.Categories[0].Name != "ai-training" {
		t.Errorf("got %+v, of which %d timed, in %+v", s.Counts, s.Timed, s.Categories)
	}
	const ai = `{"requests":3,"bytes":300,"server_seconds":1.75,"violations":1,"refused":1,"bytes_saved":100,"turned_away":0,"waited":0,"wait_seconds":0}`
	if data, err := json.Marshal(s.AI); string(data) != ai {
		t.Errorf("the AI share is %s, %v", data, err)
	}
}

func TestWhichRefusalsAreDoubtful(t *testing.T) {
	const (
		rules = "User-agent: *\nDisallow: /private/\nDisallow: /private/*.pdf\nDisallow: /*?sort=\n\nUser-agent: NamedBot\nDisallow: /\n"
		gooru = "Gooru-WebSpider/1.0"
	)
	tests := []struct{ name, agent, paths, want string }{
		{"a search engine", googlebot, "/private/", "search"},
		{"an unknown bot may work for somebody", foobot, "/private/", "catalogue"},
		{"an unknown search engine", "FooSearchCrawler/1.0", "/private/", "catalogue"},
		{"not one that the owner named", "NamedBot/1.0", "/", ""},
		{"not one that says that it crawls", "ShopSpider/1.0", "/private/", ""},
		{"not Scrapy, which reads wildcards", "Scrapy/2.11.2 (+https://scrapy.org)", "/private/ /a?sort=1", ""},
		{"nor what is built on it", "Scrapybot/1.0", "/a?sort=1", ""},
		{"nor on Nutch", "NutchCVS/0.7", "/private/", ""},
		{"a search engine that documents no wildcards", gooru, "/a?sort=1", "search wildcard"},
		{"another crawler that documents none", "HTTrack/3.49", "/a?sort=1", "wildcard"},
		{"not if it breaks plain rules too", "HTTrack/3.49", "/a?sort=1 /private/", ""},
		{"nor if a plain rule covers the URL", "HTTrack/3.49", "/private/a.pdf", ""},
		{"nor if it documents them", "AhrefsBot/7.0", "/a?sort=1", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var log string
			for path := range strings.FieldsSeq(tt.paths) {
				log += get(tt.agent, path)
			}
			s := summarise(t, replay.New(site.NewFixed(policy.Default(), []byte(rules)), replay.Options{}), log)
			var got []string
			for _, word := range []string{"search", "catalogue", "wildcard"} {
				if len(s.Doubtful) > 0 && strings.Contains(s.Doubtful[0].Why, word) {
					got = append(got, word)
				}
			}
			if s.Refused != s.Requests || strings.Join(got, " ") != tt.want {
				t.Errorf("refused %d of %d, with the doubts %+v; want %q", s.Refused, s.Requests, s.Doubtful, tt.want)
			}
		})
	}
}

func TestSince(t *testing.T) {
	r := replay.New(site.NewFixed(policy.Default(), []byte(robotsTxt)), replay.Options{Since: noon})
	s := summarise(t, r, getAt(noon.Add(-time.Second), gptbot, "/")+get(gptbot, "/")+strings.Replace(get(gptbot, "/"), "Sep", "wrz", 1))
	if s.Requests != 2 || s.Earlier != 1 || !s.From.Equal(noon) || !strings.Contains(s.Warnings[0], "--since cannot be applied to 1 request") {
		t.Errorf("judged %d from %v, left out %d, and warned %q", s.Requests, s.From, s.Earlier, s.Warnings)
	}
}
