package replay_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

const (
	firefox   = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	googlebot = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	bingbot   = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
	gptbot    = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"
	foobot    = "FooBot/1.0"

	robotsTxt  = "User-agent: *\nDisallow: /private/\nDisallow: /cgi-bin/\n\nUser-agent: GPTBot\nDisallow: /\n"
	apacheTime = "02/Jan/2006:15:04:05 -0700"
)

var noon = time.Date(2026, 9, 9, 12, 0, 0, 0, time.UTC) // a Wednesday

// get is a combined log's line for a response of 100 bytes.
func get(agent, path string) string { return getAt(noon, agent, path) }

func getAt(t time.Time, agent, path string) string {
	return fmt.Sprintf("192.0.2.7 - - [%s] \"GET %s HTTP/1.1\" 200 100 \"-\" \"%s\"\n", t.Format(apacheTime), path, agent)
}

func newReplay(p *policy.Policy, host string) *replay.Replay {
	return replay.New(site.NewFixed(p, []byte(robotsTxt)), replay.Options{Host: host})
}

// summarise reads each log in turn, as a.log, b.log and so on.
func summarise(t *testing.T, r *replay.Replay, logs ...string) replay.Summary {
	t.Helper()
	for i, log := range logs {
		if err := r.Read(string(rune('a'+i))+".log", strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
	}
	return r.Summary()
}

func run(t *testing.T, logs ...string) replay.Summary {
	t.Helper()
	return summarise(t, newReplay(policy.Default(), ""), logs...)
}

func TestRequestIsJudgedByThePolicy(t *testing.T) {
	var (
		one     = replay.Cost{Requests: 1, Bytes: 100}
		allowed = replay.Counts{Cost: one}
		exempt  = replay.Counts{Cost: one, Violations: 1}
		refused = replay.Counts{Cost: one, Violations: 1, Refused: 1, BytesSaved: 100}
	)
	tests := []struct {
		name, line, exempt string
		want               replay.Counts
	}{
		{"a person is never refused", get(firefox, "/private/"), "", allowed},
		{"no header is a person", get("-", "/private/"), "", allowed},
		{"a fetcher is not bound by *", get("curl/8.5.0", "/private/"), "", allowed},
		{"a crawler is bound by *", get(googlebot, "/private/"), "", refused},
		{"another spelling is refused", get(googlebot, "/a/../private/"), "", refused},
		{"robots.txt is open", get(gptbot, "/robots.txt"), "", allowed},
		{"a callback is no crawler", strings.Replace(get(foobot, "/private/"), "GET", "POST", 1), "", allowed},
		{"an exempt client violates but is not refused", get(gptbot, "/"), "GPTBot", exempt},
		{"so does an exempt address", get(gptbot, "/"), "192.0.2.0/24", exempt},
		{"another address is refused", get(gptbot, "/"), "198.51.100.0/24", refused},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p := policy.Default()
			var err error
			if p.Exempt, err = policy.ParseExemptions(p.Catalog, false, strings.Fields(tt.exempt)...); err != nil {
				t.Fatal(err)
			}
			if got := summarise(t, newReplay(p, ""), tt.line).Counts; got != tt.want {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
		})
	}
}

func TestOneHeaderIsJudgedAgainForEachMethod(t *testing.T) {
	read := get(foobot, "/private/")
	post := strings.Replace(read, "GET", "POST", 1)
	if s := run(t, read+post+read+post+post); s.Refused != 2 || len(s.Clients) != 2 {
		t.Errorf("refused %d, of clients %+v; want the 2 GETs, as a client apart", s.Refused, s.Clients)
	}
}

func TestClientsLinesAndDoubtsAreRankedAcrossLogs(t *testing.T) {
	s := run(t,
		strings.Repeat(get(gptbot, "/"), 4)+get(firefox, "/")+get(bingbot, "/"),
		get(foobot, "/cgi-bin/a")+get(foobot, "/private/")+get(googlebot, "/")+get(googlebot, "/private/x"))

	counts := func(requests, refused int64) replay.Counts {
		return replay.Counts{Cost: replay.Cost{Requests: requests, Bytes: 100 * requests}, Violations: refused, Refused: refused, BytesSaved: 100 * refused}
	}
	clients := []replay.Client{
		{Name: "GPTBot", Category: "ai-training", Catalogued: true, Judged: true, Counts: counts(4, 4)},
		{Name: "FooBot", Category: "other", Judged: true, Counts: counts(2, 2)},
		{Name: "Googlebot", Category: "search", Catalogued: true, Judged: true, Counts: counts(2, 1)},
		{Name: "bingbot", Category: "search", Catalogued: true, Judged: true, Counts: counts(1, 0)},
	}
	if !slices.Equal(s.Clients, clients) || s.Counts != counts(10, 7) || s.Robots != 9 {
		t.Errorf("got %+v with %d from robots, and clients %+v", s.Counts, s.Robots, s.Clients)
	}
	lines := []replay.Line{
		{Line: 6, Rule: "Disallow: /", Violations: 4, Refused: 4, BytesSaved: 400, Clients: []string{"GPTBot"}},
		{Line: 2, Rule: "Disallow: /private/", Violations: 2, Refused: 2, BytesSaved: 200, Clients: []string{"FooBot", "Googlebot"}},
		{Line: 3, Rule: "Disallow: /cgi-bin/", Violations: 1, Refused: 1, BytesSaved: 100, Clients: []string{"FooBot"}},
	}
	if !reflect.DeepEqual(s.Lines, lines) {
		t.Errorf("lines = %+v", s.Lines)
	}
	if len(s.Doubtful) != 2 || s.Doubtful[0].Header != googlebot || s.Doubtful[1].Header != foobot {
		t.Errorf("doubtful = %+v, want Googlebot and then FooBot", s.Doubtful)
	}
}

func TestExamples(t *testing.T) {
	tests := []struct{ name, paths, want string }{
		{"a path is listed once", "/private/a /private/a", "/private/a"},
		{"three are enough", "/private/a /private/b /private/c /private/d", "/private/a /private/b /private/c"},
		{"another line displaces a repeat", "/private/a /private/b /private/c /cgi-bin/d", "/private/a /private/b /cgi-bin/d"},
		{"odd bytes are percent-escaped", `/private/\xff\x1b`, "/private/%FF%1B"},
		{"a long path is cut", "/private/" + strings.Repeat("a", 999), "/private/" + strings.Repeat("a", 231) + "..."},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var log string
			for path := range strings.FieldsSeq(tt.paths) {
				log += get(foobot, path)
			}
			var got []string
			for _, e := range run(t, log).Doubtful[0].Examples {
				got = append(got, e.Path)
			}
			if !slices.Equal(got, strings.Fields(tt.want)) {
				t.Errorf("got %q, want %s", got, tt.want)
			}
		})
	}
}

func TestHost(t *testing.T) {
	tests := []struct {
		name, logged, only string
		want               int64
	}{
		{"case, port and a final dot do not matter", "Example.COM.:443", "example.com", 1},
		{"nor does the option's port", "example.com", "example.com:8443", 1},
		{"an IPv6 address keeps its colons", "[2001:db8::1]:80", "[2001:db8::1]", 1},
		{"a subdomain is another host", "www.example.com", "example.com", 0},
		{"a word with no dot may be any field", "edge-3", "example.com", 1},
		{"unless the hosts have no dot", "wiki", "intranet", 0},
		{"a line that names none is judged", "", "example.com", 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := summarise(t, newReplay(policy.Default(), tt.only), tt.logged+" "+get(gptbot, "/"))
			if s.Refused != tt.want || s.OtherHosts != 1-tt.want {
				t.Errorf("refused %d and left out %d, want %d refused", s.Refused, s.OtherHosts, tt.want)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	ok := get(gptbot, "/")
	tests := []struct {
		name, rules, host string
		logs              []string
		want              string
	}{
		{"a sound log has none", robotsTxt, "", []string{ok}, ""},
		{"the first unreadable line is named", robotsTxt, "", []string{ok, ok + "?\n", "?\n" + ok}, "2 lines could not be read. The first, b.log:2, is not in a known log format: ?"},
		{"with its likely cause", robotsTxt, "", []string{ok + "Sep  9 12:00:00 box cron[1]: done\n"}, "is a program's message, not a request: Sep  9"},
		{"several hosts", robotsTxt, "", []string{"a.example " + ok + "b.example " + ok + "b.example " + ok}, "several hosts (b.example, a.example)"},
		{"a host that never appears", robotsTxt, "example.com", []string{"www.example.com " + ok}, "The logs name www.example.com."},
		{"a host that cannot be told", robotsTxt, "example.com", []string{ok}, "no host for 1 request"},
		{"no header anywhere", robotsTxt, "", []string{get("-", "/")}, "No request has a User-Agent"},
		{"no sizes", robotsTxt, "", []string{"#Fields: date time cs-uri-stem cs(User-Agent)\n2026-09-09 12:00:00 / GPTBot/1.2"}, "sc-bytes"},
		{"no date", robotsTxt, "", []string{strings.Replace(ok, "Sep", "wrz", 1)}, "leaves out 1 request"},
		{"no rules", "", "", []string{ok}, "has no rules"},
		{"a page for rules", "<!DOCTYPE html><html>Not found", "", []string{ok}, "is a web page"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := replay.New(site.NewFixed(policy.Default(), []byte(tt.rules)), replay.Options{Host: tt.host})
			got := summarise(t, r, tt.logs...).Warnings
			if len(got) != min(len(tt.want), 1) || !strings.Contains(strings.Join(got, ""), tt.want) {
				t.Errorf("got %q, want only %q", got, tt.want)
			}
		})
	}
}

func TestLogTextIsPrintable(t *testing.T) {
	const hostile = `\x1b[2J\x07\x7f\xc2\x9b\xe2\x80\xae\xff\n`
	r := newReplay(policy.Default(), "")
	log := "\x1b\u202e " + get("Foo"+hostile+"Bot/1.0 (FooBot; +http://foo.example/"+hostile+")", "/private/"+hostile) + "b.example " + get(firefox, "/") + "?" + "\x1b]0;\u202e\xff\n"
	if err := r.Read("\x1b\u202e\xff.log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	s := r.Summary()
	for _, c := range fmt.Sprint(s) {
		if !strconv.IsPrint(c) || c == '\uFFFD' {
			t.Fatalf("the summary holds %q: %q", c, fmt.Sprint(s))
		}
	}
	if want := `\x1b[2J\a\x7f\u009b\u202e\xff\n`; !strings.Contains(s.Doubtful[0].Header, want) {
		t.Errorf("header = %s, want %s in it", s.Doubtful[0].Header, want)
	}
}

func TestEmptyLogCanBeToldFromABadOne(t *testing.T) {
	for log, want := range map[string]bool{"": true, "# nothing yet\n": true, "?\n": false} {
		err := newReplay(policy.Default(), "").Read("a.log", strings.NewReader(log))
		if err == nil || errors.Is(err, accesslog.ErrEmpty) != want {
			t.Errorf("Read(%q) = %v, want ErrEmpty: %t", log, err, want)
		}
	}
}

func TestJSONListsAreNeverNull(t *testing.T) {
	data, err := json.Marshal(newReplay(policy.Default(), "").Summary())
	if err != nil || strings.Contains(string(data), "null") {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestOrderOfLinesDoesNotChangeTheRanking(t *testing.T) {
	var lines []string
	for i := range 50 {
		lines = append(lines, from(nthAddress(i), get(fmt.Sprintf("Site%dBot/1.0", i), []string{"/private/", "/cgi-bin/"}[i%2])))
	}
	forward := run(t, strings.Join(lines, ""))
	slices.Reverse(lines)
	if backward := run(t, strings.Join(lines, "")); !reflect.DeepEqual(forward, backward) {
		t.Errorf("forward %+v\nbackward %+v", forward, backward)
	}
}

func TestSampleLogShowsBothKindsOfDoubt(t *testing.T) {
	log, logErr := os.ReadFile("../../../example/access.log")
	file, fileErr := os.ReadFile("../../../example/robots.txt")
	if err := errors.Join(logErr, fileErr); err != nil {
		t.Fatal(err)
	}
	s := summarise(t, replay.New(site.NewFixed(policy.Default(), file), replay.Options{}), string(log))
	if len(s.Warnings) > 0 || len(s.Doubtful) != 2 || s.Doubtful[0].Category != "search" || s.Doubtful[1].Catalogued {
		t.Errorf("warnings %q, doubtful %+v", s.Warnings, s.Doubtful)
	}
}
