package accesslog

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/printable"
)

const (
	stamp        = "[09/Sep/2026:14:00:00 +0200]"
	combinedLine = `192.0.2.7 - - ` + stamp + ` "GET /a?b HTTP/1.1" 200 512 "-" "FooBot/1.0 (+http://foo.example/)"`
	iisFields    = "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-bytes\n"
	iisLog       = iisFields + "2026-09-09 12:00:00 GET /a b 192.0.2.7 FooBot/1.0+(+http://foo.example/) 512"
	caddyFields  = `"request":{"remote_ip":"192.0.2.7","method":"GET","uri":"/a?b",` +
		`"headers":{"Accept":["\"}]\\"],"User-Agent":["FooBot/1.0 (+http://foo.example/)"]},"tls":{"version":772}},` +
		`"size":512,"status":200,"resp_headers":{"User-Agent":["wrong"]}}`
	caddyLine   = `{"level":"info","ts":1788955200.25,"logger":"http.log.access.log0","msg":"handled request",` + caddyFields
	envoyLine   = `[2026-09-09T12:00:00.310Z] "GET /a?b HTTP/2" 200 - 0 512 226 100 "192.0.2.7" "FooBot/1.0" "cc21d9b0" "shop.example" "10.0.2.1:80"`
	s3Line      = `79a5 bucket ` + stamp + ` 192.0.2.7 - 3E57 REST.GET.OBJECT a "GET /a?b HTTP/1.1" 200 - 512 512 7 6 "-" "FooBot/1.0" -`
	consoleLine = "2026/09/09 12:00:00.250\t\x1b[34mINFO\x1b[0m\thttp.log.access\thandled request\t{" + caddyFields
)

// sample is the request that all those logs hold.
var sample = Request{
	Time:   time.Date(2026, 9, 9, 12, 0, 0, 0, time.UTC),
	Method: "GET", URI: "/a?b", UserAgent: "FooBot/1.0 (+http://foo.example/)", Size: 512,
	Addr: netip.MustParseAddr("192.0.2.7"), Duration: NoDuration,
}

func readAll(log string) ([]Request, Stats, error) {
	var requests []Request
	var stats Stats
	err := Read("a.log", strings.NewReader(log), &stats, func(r *Request) {
		r.Time, r.Referer, r.RefererURL = r.Time.UTC().Truncate(time.Second), RefererUnlogged, "" // TestReferer reads those
		requests = append(requests, *r)
	})
	return requests, stats, err
}

// edit replaces pairs of strings, each of which must be there.
func edit(s string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(s, pairs[i]) {
			panic("no " + pairs[i] + " in " + s)
		}
		s = strings.Replace(s, pairs[i], pairs[i+1], 1)
	}
	return s
}

// A change is how a request differs from the sample.
type change = func(*Request)

func host(s string) change  { return func(r *Request) { r.Host = s } }
func uri(s string) change   { return func(r *Request) { r.URI = s } }
func agent(s string) change { return func(r *Request) { r.UserAgent = s } }
func size(n int64) change   { return func(r *Request) { r.Size = n } }
func took(ms int) change {
	return func(r *Request) { r.Duration = time.Duration(ms) * time.Millisecond }
}
func addr(s string) change { return func(r *Request) { r.Addr, _ = netip.ParseAddr(s) } }

func all(changes ...change) change {
	return func(r *Request) {
		for _, c := range changes {
			c(r)
		}
	}
}

func redirected(r *Request) { r.Redirected = true }

var shop = host("shop.example")

// A reading is a log of one request.
type reading struct {
	name, log string
	differs   change
}

func checkReadings(t *testing.T, tests []reading) {
	t.Helper()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want := sample
			if tt.differs != nil {
				tt.differs(&want)
			}
			if got, stats, err := readAll(tt.log); err != nil || len(got) != 1 || got[0] != want || stats.Unreadable > 0 {
				t.Errorf("%s\n got %+v, %+v, %v\nwant %+v", tt.log, got, stats.Skips, err, want)
			}
		})
	}
}

func TestFields(t *testing.T) {
	const iisAgent, epoch = "FooBot/1.0+(+http://foo.example/)", "1788955200.25"
	duration := func(text string) string { return edit(caddyLine, `"size"`, `"duration":`+text+`,"size"`) }
	checkReadings(t, []reading{
		{"combined", combinedLine, nil},
		{"combined: a virtual host in front", "example.com:443 " + combinedLine, host("example.com:443")},
		{"combined: syslog in front is no host", "Sep  9 14:00:00 web nginx[12]: " + combinedLine, nil},
		{"combined: a list of addresses starts with the client", edit(combinedLine, "192.0.2.7", "192.0.2.7, 198.51.100.1"), nil},
		{"combined: a user with spaces", edit(combinedLine, "- - ", "- Ann Lee "), nil},
		{"combined: fields at the end", combinedLine + ` "198.51.100.1" rt=0.003`, took(3)},
		{"combined: nginx's ISO time", edit(combinedLine, stamp, "[2026-09-09T14:00:00+02:00]"), nil},
		{"combined: a bad time costs only the time", edit(combinedLine, "Sep", "wrz"), func(r *Request) { r.Time = time.Time{} }},
		{"combined: Apache's escapes", edit(combinedLine, sample.UserAgent, `a \"b\"\t\\`), agent("a \"b\"\t\\")},
		{"combined: nginx's escapes", edit(combinedLine, "/a?b", `/\xC5\xbc\x22`), uri(`/ż"`)},
		{"combined: a stray backslash stays", edit(combinedLine, "/a?b", `/a\q\x2`), uri(`/a\q\x2`)},
		{"combined: a quote in the referer does not shift the agent", edit(combinedLine, `"-"`, `"x\" \"Googlebot"`), nil},
		{"combined: a dash is no agent", edit(combinedLine, sample.UserAgent, "-"), agent("")},
		{"combined: a dash is no bytes", edit(combinedLine, "512", "-"), size(0)},
		{"combined: a redirect", edit(combinedLine, " 200 ", " 302 "), redirected},
		{"combined: absolute form", edit(combinedLine, "/a?b", "HTTP://example.com/a?b"), host("example.com")},
		{"combined: absolute form with no path", edit(combinedLine, "/a?b", "http://h?b"), func(r *Request) { r.Host, r.URI = "h", "/?b" }},
		{"combined: a space in the target", edit(combinedLine, "/a?b", "/a b"), uri("/a b")},
		{"combined: HTTP/0.9", edit(combinedLine, " HTTP/1.1", ""), nil},
		{"combined: after an IIS log with as many fields", "#Fields: a b c d e f g h i j k l cs(User-Agent)\n" + combinedLine, nil},

		{"IIS", iisLog, nil},
		{"IIS: the last #Fields counts", "#Fields: time c-ip\n" + iisLog, nil},
		{"IIS: #Date dates lines that have only a time", "#Date: 2026-09-09 00:00:00\n" + edit(iisLog, "date ", "", "2026-09-09 ", ""), nil},
		{"IIS: a dash is no query", edit(iisLog, "/a b", "/a -"), uri("/a")},
		{"IIS: the stem is escaped again, the query is not", edit(iisLog, "/a b", "/5%+off?# q=a+%20"), uri("/5%25%20off%3F%23?q=a+%20")},
		{"IIS: a plus after a space is real", edit(iisLog, iisAgent, "X+(Y;++http://a/;+http://b/)"), agent("X (Y; +http://a/; http://b/)")},
		{"IIS: a host", edit(iisLog, "sc-bytes", "sc-bytes cs-host") + " example.com", host("example.com")},
		{"IIS: no size by default", edit(iisLog, "sc-bytes", "time-taken"), all(size(NoSize), took(512))},

		{"Caddy", caddyLine, nil},
		{"Caddy: console", consoleLine, nil},
		{"Caddy: white space", strings.NewReplacer(`":`, `" : `, `,"`, `, "`).Replace(caddyLine), nil},
		{"Caddy: no logger", edit(caddyLine, `"logger":"http.log.access.log0",`, ""), nil},
		{"Caddy: client_ip outranks remote_ip", edit(caddyLine, `"remote_ip"`, `"client_ip"`, `"method"`, `"remote_ip":"::1","method"`), nil},
		{"Caddy: a host", edit(caddyLine, `"method"`, `"host":"example.com","method"`), host("example.com")},
		{"Caddy: escapes", edit(caddyLine, "/a?b", `\/a?b\u0026\"`), uri(`/a?b&"`)},
		{"Caddy: the first of two headers", edit(caddyLine, `example/)"]`, `example/)","Googlebot"]`), nil},
		{"Caddy: a header whose name ends alike", edit(caddyLine, `"Accept"`, `"X-User-Agent"`), nil},
		{"Caddy: a value that imitates the header", edit(caddyLine, `"Accept":["`, `"Accept":[",\"User-Agent\":[\"Googlebot`), nil},
		{
			"Caddy: our own fields",
			edit(caddyLine, `"status":200`, `"robots":{"action":"allow","cause":"pressed","observed":true,"disallowed":true},"status":303`),
			func(r *Request) {
				r.Handled, r.Redirected = Handled{Action: "allow", Cause: "pressed", Disallowed: true, Observed: true}, true
			},
		},
		{"Caddy: no such header", edit(caddyLine, "User-Agent", "From"), agent("")},
		{"Caddy: a size rewritten as a float", edit(caddyLine, "512", "512.0"), nil},
		{"Caddy: milliseconds", edit(caddyLine, epoch, "1788955200250.5"), nil},
		{"Caddy: nanoseconds", edit(caddyLine, epoch, "1788955200250000000"), nil},
		{"Caddy: an exponent", edit(caddyLine, epoch, "1.78895520025e+09"), nil},
		{"Caddy: iso8601", edit(caddyLine, epoch, `"2026-09-09T14:00:00.250+0200"`), nil},
		{"Caddy: rfc3339", edit(caddyLine, epoch, `"2026-09-09T12:00:00Z"`), nil},
		{"Caddy: wall", edit(caddyLine, epoch, `"2026/09/09 12:00:00"`), nil},
		{"Caddy: common_log", edit(caddyLine, epoch, `"09/Sep/2026:14:00:00 +0200"`), nil},
		{"Caddy: seconds", duration("0.25"), took(250)},
		{"Caddy: a short time has an exponent", duration("5e-03"), took(5)},
		{"Caddy: a duration with its unit", duration(`"1.5s"`), took(1500)},
		{"Caddy: a whole number has no known unit", duration("250"), nil},
		{"Caddy: console with an ISO time", edit(consoleLine, "2026/09/09 12:00:00.250", "2026-09-09T14:00:00.250+0200"), nil},
		{"Caddy: console with Unix time", edit(consoleLine, "2026/09/09 12:00:00.250", "1.78895520025e+09"), nil},
		{"Caddy: console with Apache's time", edit(consoleLine, "2026/09/09 12:00:00.250", "09/Sep/2026:14:00:00 +0200"), nil},
	})
}

func TestLinesThatAreNotJudged(t *testing.T) {
	const request, journal = "GET /a?b HTTP/1.1", "Sep 09 12:00:00 box "
	tests := []struct {
		name, log string
		want      outcome
	}{
		{"a comment", "# made up", isComment},
		{"a boot", "-- Boot 5d3c1b6e0f0a4c0e9c2a7d8e6f5b4a39 --", isMarker},
		{"the journal's start", "-- Logs begin at Wed 2026-09-09 00:00:00 UTC. --", isMarker},
		{"a field of journalctl's verbose form", "    _SYSTEMD_UNIT=caddy.service", isMarker},
		{"tail's heading", "==> access.log <==", isMarker},
		{"Caddy's other entries", `{"level":"info","ts":1,"msg":"serving initial configuration"}`, isOtherEntry},
		{"Caddy's error entry repeats a request", edit(caddyLine, "access", "error"), isOtherEntry},
		{"and so on the console", edit(consoleLine, "access", "error"), isOtherEntry},
		{"Traefik's other entries", `{"level":"info","time":"2026-09-09T12:00:00Z","message":"Starting provider"}`, isOtherEntry},
		{"a connection that sent nothing", edit(combinedLine, request, "-"), isPathless},
		{"and so in nginx", edit(combinedLine, request, ""), isPathless},
		{"and so at a load balancer", edit(albLine, "GET https://shop.example:443/a?b HTTP/2.0", "- https://shop.example:443- -"), isPathless},
		{"TLS on port 80", edit(combinedLine, request, `\x16\x03\x01`), isPathless},
		{"OPTIONS *", edit(combinedLine, request, "OPTIONS * HTTP/1.0"), isPathless},
		{"CONNECT", edit(combinedLine, request, "CONNECT example.com:443 HTTP/1.1"), isPathless},
		{"prose", "Attaching to web-1", unknownFormat},
		{"Apache's error log", "[Wed Sep 09 14:00:00 2026] [core:error] AH00126: Invalid URI", isError},
		{"nginx's error log repeats a request", `2026/09/09 12:00:00 [error] 29#29: *1 open() "/a" failed (2: No such file), client: 192.0.2.7, request: "GET /a HTTP/1.1", host: "shop.example"`, isError},
		{"another program in the journal", journal + "systemd[1]: Started caddy.service - Caddy.", isMessage},
		{"a request of another format in the journal", journal + "app[1]: GET /a 200 3 ms", unknownFormat},
		{"a message that journalctl withheld", journal + "caddy[811]: [1.2K blob data]", journalBlob},
		{"and so in JSON", `{"__REALTIME_TIMESTAMP":"1788955200250000","MESSAGE":null}`, journalBlob},
		{"a line cut in the agent", combinedLine[:len(combinedLine)-5], brokenCombined},
		{"a line cut in the request", combinedLine[:50], brokenCombined},
		{"a size that is no number", edit(combinedLine, "512", "0.003"), brokenCombined},
		{"Envoy", envoyLine, unclearSize},
		{"Envoy with flags", edit(envoyLine, "200 -", "503 UH"), unclearSize},
		{"Envoy with no response", edit(envoyLine, "200 -", "0 DC"), unclearSize},
		{"Istio", edit(envoyLine, "200 -", `200 - via_upstream - "-"`), unclearSize},
		{"S3", s3Line, unclearSize},
		{"S3 with an error", edit(s3Line, "200 - 512 512", "404 NoSuchKey 243 -"), unclearSize},
		{"a referer is not taken for the agent", edit(combinedLine, ` "-"`, ""), noAgent},
		{"cut JSON", caddyLine[:len(caddyLine)-1], brokenJSON},
		{"cut JSON of another server", traefikLine[:len(traefikLine)-9], brokenJSON},
		{"JSON laid out for reading", "{", prettyJSON},
		{"two entries on a line", caddyLine + caddyLine, brokenJSON},
		{"a request in JSON of another kind is not passed over", `{"level":"info","req":{"method":"GET","url":"/"}}`, foreignJSON},
		{"too few IIS fields", edit(iisLog, " 512", ""), wrongFieldCount},
		{"too many IIS fields", iisLog + " 1", wrongFieldCount},
		{"IIS with no path", edit(iisLog, "cs-uri-stem", "s-port"), noPath},
		{"a huge line", combinedLine + strings.Repeat(" x", maxLine), tooLong},
		{"wrappers without end", strings.Repeat("<6>", 100_000) + combinedLine, unknownFormat},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			lines := strings.Split(tt.log, "\n")
			example := strings.TrimSpace(withoutColours(lines[len(lines)-1]))
			if len(example) > maxExample {
				example = example[:maxExample] + "..."
			}
			skip := Skip{Cause: causes[tt.want], Unreadable: tt.want >= unknownFormat, Lines: 1, Line: int64(len(lines)), Example: printable.Text(example)}
			want := Stats{Lines: skip.Line + 1, Requests: 1, Skips: []Skip{skip}}
			if tt.want == isPathless {
				want.Pathless = 1
			} else if skip.Unreadable {
				want.Unreadable, want.FirstUnreadable = 1, skip.Line
			}
			if _, got, err := readAll(tt.log + "\n" + combinedLine); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}
