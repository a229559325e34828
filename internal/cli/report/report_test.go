package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

const robotsTxt = "User-agent: *\nDisallow: /private/\n"

// get is a combined log's line.
func get(agent, path string, size int) string {
	return fmt.Sprintf(`192.0.2.7 - - [09/Sep/2026:12:00:00 +0000] "GET %s HTTP/1.1" 200 %d "-" "%s"`+"\n", path, size, agent)
}

func summarise(t *testing.T, p *policy.Policy, rules, log string) replay.Summary {
	t.Helper()
	r := replay.New(site.NewFixed(p, []byte(rules)), replay.Options{RulesName: "example/robots.txt"})
	if err := r.Read("example/access.log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return r.Summary()
}

func render(t *testing.T, write func(io.Writer, replay.Summary) error, s replay.Summary) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b, s); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func sampleSummary(t *testing.T) replay.Summary {
	t.Helper()
	return summarise(t, policy.Default(), readFile(t, "../../../example/robots.txt"), readFile(t, "../../../example/access.log"))
}

func exempting(t *testing.T, who string) *policy.Policy {
	t.Helper()
	p := policy.Default()
	var err error
	if p.Exempt, err = policy.ParseExemptions(p.Catalog, false, who); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestManualShowsTheRealOutput(t *testing.T) {
	start, _, _ := strings.Cut(render(t, Text, sampleSummary(t)), "\nDOUBTFUL REFUSALS")
	if !strings.Contains(readFile(t, "../../../docs/replay.md"), start) {
		t.Errorf("docs/replay.md does not hold the start of the sample's report:\n%s", start)
	}
}

func TestBothReportsSay(t *testing.T) {
	summary := func(log string) replay.Summary { return summarise(t, policy.Default(), robotsTxt, log) }
	var crowd string
	for i := range 600 {
		crowd += strings.Repeat(get(fmt.Sprintf("Site%dBot/1.0", i), "/private/", 1), 2)
	}
	var scan strings.Builder
	for i := range 11_000 {
		scan.WriteString(get("-", fmt.Sprint("/", i), 1))
	}
	var busy, names, swarm string
	for i := range 300 {
		busy += strings.Repeat(strings.Replace(get("-", "/", 1), "192.0.2.7", fmt.Sprintf("2001:db8:%x::1", i), 1), 2)
		names += get(fmt.Sprintf("Site%dBot/1.0", i), "/private/", 1)
		swarm += strings.Replace(get("Mozilla/5.0 Chrome/114.0", fmt.Sprint("/wiki/", i, "/", i), 1), "192.0.2.7", fmt.Sprintf("2001:db8:%x::1", i), 1)
	}
	const asked = `{"logger":"http.log.access","request":{"uri":"/private/","headers":{}},"robots":{"action":"challenge","cause":"busy"}}` + "\n"
	leaked := strings.Replace(asked, `"challenge","cause":"busy"`, `"allow","cause":"retried","disallowed":true`, 1)
	flood := func(agent, action string) string {
		return strings.Repeat(fmt.Sprintf(`{"logger":"http.log.access","ts":1788955200,"request":{"uri":"/diff?to=7","headers":{"User-Agent":[%q]}},`+
			`"robots":{"action":%q,"cause":"busy","visitor":"new","waited":2}}`+"\n", agent, action), 34)
	}
	scrapers := flood("Mozilla/5.0 Chrome/114.0", "challenge")
	tests := []struct {
		name       string
		summary    replay.Summary
		want, omit string
	}{
		{"that there was nothing to judge", replay.Summary{}, "no requests to judge", "NaN"},
		{"that nothing is refused", summary(get("GPTBot/1.2", "/", 1)), "Nothing would be refused, of 1 request.", "Mostly by"},
		{"that nothing is doubtful", summary(get("GPTBot/1.2", "/private/", 1)), "None: robots.txt refuses no search engine", doubtAdvice},
		{"no saving where no size is known", summary(get("GPTBot/1.2", "/private/", 0)), "would be refused.", "saving"},
		{"what they cannot know", summary(get("-", "/", 1)), "verify, grace and crawl_delay", "Mostly by"},
		{"which line was unreadable", summary(get("-", "/", 1) + "?"), "example/access.log:2", "Mostly by"},
		{"which sound line held no request", summary("-- Boot 1 --\n" + get("curl/8.5.0", "/", 1)), "example/access.log:1, is a note by journalctl or tail: -- Boot 1 --", "Warning"},
		{"that no group binds a client", summary(get("curl/8.5.0", "/private/", 1)), "not judged", "Mostly by"},
		{"what helps against a disguised scraper", summary(get("-", "/private/", 1)), "the challenge option", "approximate"},
		{"the AI share", summary(get("GPTBot/1.2", "/", 1) + get("-", "/", 3)), "made 50% of requests, and took 1 B (25% of all bytes).", "challenge"},
		{"when a count is approximate", summary(scan.String()), "so this is approximate", "Mostly by"},
		{"who took the most bytes", summary(busy + get("-", "/", 4e9)), "192.0.2.7", "A swarm"},
		{"that names are made up", summary(names), "(other names)", "Site99Bot</bdi>"},
		{"that content stays open", summary(swarm), "can do without", "disallow /"},
		{"what the challenge did", summary(asked + asked + leaked), "2 requests asked, 0 pressed and 1 unasked. It turned away 2 requests", "The remedy"},
		{"who still gets through", summary(asked + leaked), "browsers that tried again", "The remedy"},
		{"that a flood hurt nobody", summary(scrapers), "1 flood hurt nobody that the site knows.", "(hurt)"},
		{"that there is then nothing to do", summary(scrapers), " Nothing.", "raise"},
		{"how much of it was kept out", summary(scrapers), "Caddy kept 34 of its 34", "(hurt)"},
		{"who was hurt", summary(scrapers + flood("Googlebot/2.1", "throttle")), "1 flood hurt search engines.", " Nothing."},
		{"how many got through", summary(asked + leaked), "1 request got through", "The remedy"},
		{"a name in Japanese", summary(get("日本語Bot/1.0", "/private/", 1)), "日本語Bot", `\u65e5`},
		{"that a list is cut", summary(crowd), "more: --json lists them", "Site99Bot"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for _, got := range []string{render(t, Text, tt.summary), render(t, HTML, tt.summary)} {
				if !strings.Contains(got, tt.want) || strings.Contains(got, tt.omit) {
					t.Errorf("want %q and no %q in:\n%s", tt.want, tt.omit, got)
				}
			}
		})
	}
}

func TestTextSetsRefusalsApartFromExemptViolations(t *testing.T) {
	s := summarise(t, exempting(t, "GPTBot"), robotsTxt, get("GPTBot/1.2", "/private/", 1))
	const want = "" +
		"  Client  Category     Requests  Sent  Violations  Refused  Saved  Read robots.txt\n" +
		"  GPTBot  ai-training         1   1 B           1        0    0 B               no\n"
	if got := render(t, Text, s); !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestLogTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = `\x1b]0;title\x07\x1b[2J\r\xc2\x9b\xe2\x80\xae\xff`
	s := summarise(t, policy.Default(), robotsTxt, get("FooBot/1.0 ("+hostile+")", "/private/"+hostile, 1))
	got := render(t, Text, s)
	if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) || r == '\uFFFD' }) || !strings.Contains(got, `\x1b[2J`) {
		t.Errorf("got %q", got)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for name, write := range map[string]func(io.Writer, replay.Summary) error{"Text": Text, "HTML": HTML} {
		if err := write(w, replay.Summary{}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s = %v", name, err)
		}
	}
}

func TestScreenFitsTheTerminal(t *testing.T) {
	s := sampleSummary(t)
	for _, size := range [][2]int{{80, 22}, {200, 100}, {20, 5}, {1, 0}} {
		lines := Screen(s, size[0], size[1])
		if len(lines) > size[1] || slices.ContainsFunc(lines, func(line string) bool { return len([]rune(line)) > size[0] }) {
			t.Errorf("%v: got %d lines:\n%s", size, len(lines), strings.Join(lines, "\n"))
		}
	}
	if got := strings.Join(Screen(s, 80, 22), "\n"); !strings.Contains(got, "A swarm: ") || !strings.Contains(got, "192.0.2.250") || !strings.Contains(got, "GPTBot") {
		t.Errorf("a small terminal lacks the scraper or the refused clients:\n%s", got)
	}
}

func TestDuration(t *testing.T) {
	for micros, want := range map[replay.ServerTime]string{0: "0 ms", 20: "<1 ms", 12_400: "12 ms", 999_900: "1.0 s", 90e6: "1.5 min", 5000 * 3600e6: "5,000.0 h"} {
		if got := duration(micros); got != want {
			t.Errorf("duration(%d) = %s, want %s", micros, got, want)
		}
	}
}

func TestAnEstimateIsRounded(t *testing.T) {
	for n, want := range map[int64]string{0: "next to no requests", 7: "about 7 requests", 41_563: "about 42,000 requests"} {
		if got := about(true, n, "request"); got != want {
			t.Errorf("about(%d) = %s, want %s", n, got, want)
		}
	}
}

func TestPercent(t *testing.T) {
	for part, want := range map[int64]string{0: "0%", 1: "under 0.1%", 1234: "12.3%", 9999: "over 99.9%", 10_000: "100%"} {
		if got := percent(part, 10_000); got != want {
			t.Errorf("percent(%d, 10000) = %s, want %s", part, got, want)
		}
	}
}

func TestChartStacksToARoundScale(t *testing.T) {
	timeline := replay.Timeline{Step: replay.Day, Periods: []replay.Period{{Refused: 1000, People: 2500}, {Refused: 1}}}
	c := newChart("", timeline, refusedSeries, allowedSeries, peopleSeries)
	got := fmt.Sprint(c.Scale, c.Bars[0].Segments, c.Bars[1].Segments)
	if want := "[4,000 2,000 0] [{refused 750 250} {people 125 625}] [{refused 990 10}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
