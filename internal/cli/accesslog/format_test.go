package accesslog

import (
	"strings"
	"testing"
	"time"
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
	consoleLine = "2026/09/09 12:00:00.250\t\x1b[34mINFO\x1b[0m\thttp.log.access\thandled request\t{" + caddyFields
)

// sample is the request that all those logs hold.
var sample = Request{
	Time:   time.Date(2026, 9, 9, 12, 0, 0, 0, time.UTC),
	Method: "GET", URI: "/a?b", UserAgent: "FooBot/1.0 (+http://foo.example/)", Size: 512, remote: "192.0.2.7",
}

func readAll(log string) ([]Request, Stats, error) {
	var requests []Request
	stats, err := Read("a.log", strings.NewReader(log), func(r *Request) {
		r.Time = r.Time.UTC().Truncate(time.Second)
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

func TestFields(t *testing.T) {
	host := func(s string) func(*Request) { return func(r *Request) { r.Host = s } }
	uri := func(s string) func(*Request) { return func(r *Request) { r.URI = s } }
	agent := func(s string) func(*Request) { return func(r *Request) { r.UserAgent = s } }
	size := func(n int64) func(*Request) { return func(r *Request) { r.Size = n } }
	const iisAgent, epoch = "FooBot/1.0+(+http://foo.example/)", "1788955200.25"

	tests := []struct {
		name, log string
		differs   func(*Request) // from the sample
	}{
		{"combined", combinedLine, nil},
		{"combined: a virtual host in front", "example.com:443 " + combinedLine, host("example.com:443")},
		{"combined: syslog in front is no host", "Sep  9 14:00:00 web nginx[12]: " + combinedLine, nil},
		{"combined: a list of addresses starts with the client", edit(combinedLine, "192.0.2.7", "192.0.2.7, 198.51.100.1"), nil},
		{"combined: a user with spaces", edit(combinedLine, "- - ", "- Ann Lee "), nil},
		{"combined: fields at the end", combinedLine + ` "198.51.100.1" rt=0.003`, nil},
		{"combined: nginx's ISO time", edit(combinedLine, stamp, "[2026-09-09T14:00:00+02:00]"), nil},
		{"combined: a bad time costs only the time", edit(combinedLine, "Sep", "wrz"), func(r *Request) { r.Time = time.Time{} }},
		{"combined: Apache's escapes", edit(combinedLine, sample.UserAgent, `a \"b\"\t\\`), agent("a \"b\"\t\\")},
		{"combined: nginx's escapes", edit(combinedLine, "/a?b", `/\xC5\xbc\x22`), uri(`/ż"`)},
		{"combined: a stray backslash stays", edit(combinedLine, "/a?b", `/a\q\x2`), uri(`/a\q\x2`)},
		{"combined: a quote in the referer does not shift the agent", edit(combinedLine, `"-"`, `"x\" \"Googlebot"`), nil},
		{"combined: a dash is no agent", edit(combinedLine, sample.UserAgent, "-"), agent("")},
		{"combined: a dash is no bytes", edit(combinedLine, "512", "-"), size(0)},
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
		{"IIS: no size by default", edit(iisLog, "sc-bytes", "time-taken"), size(NoSize)},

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
		{"Caddy: no such header", edit(caddyLine, "User-Agent", "From"), agent("")},
		{"Caddy: a size rewritten as a float", edit(caddyLine, "512", "512.0"), nil},
		{"Caddy: milliseconds", edit(caddyLine, epoch, "1788955200250.5"), nil},
		{"Caddy: nanoseconds", edit(caddyLine, epoch, "1788955200250000000"), nil},
		{"Caddy: an exponent", edit(caddyLine, epoch, "1.78895520025e+09"), nil},
		{"Caddy: iso8601", edit(caddyLine, epoch, `"2026-09-09T14:00:00.250+0200"`), nil},
		{"Caddy: rfc3339", edit(caddyLine, epoch, `"2026-09-09T12:00:00Z"`), nil},
		{"Caddy: wall", edit(caddyLine, epoch, `"2026/09/09 12:00:00"`), nil},
		{"Caddy: common_log", edit(caddyLine, epoch, `"09/Sep/2026:14:00:00 +0200"`), nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want := sample
			if tt.differs != nil {
				tt.differs(&want)
			}
			if got, _, err := readAll(tt.log); err != nil || len(got) != 1 || got[0] != want {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

func TestLinesThatAreNotJudged(t *testing.T) {
	const request = "GET /a?b HTTP/1.1"
	tests := []struct {
		name, log string
		want      outcome
	}{
		{"a comment", "# made up", isAside},
		{"Caddy's other entries", `{"level":"info","ts":1,"msg":"serving initial configuration"}`, isAside},
		{"Caddy's error entry repeats a request", edit(caddyLine, "access", "error"), isAside},
		{"and so on the console", edit(consoleLine, "access", "error"), isAside},
		{"a connection that sent nothing", edit(combinedLine, request, "-"), isPathless},
		{"TLS on port 80", edit(combinedLine, request, `\x16\x03\x01`), isPathless},
		{"OPTIONS *", edit(combinedLine, request, "OPTIONS * HTTP/1.0"), isPathless},
		{"CONNECT", edit(combinedLine, request, "CONNECT example.com:443 HTTP/1.1"), isPathless},
		{"an error log", "[Wed Sep 09 14:00:00 2026] [core:error] AH00126: Invalid URI", unknownFormat},
		{"a line cut in the agent", combinedLine[:len(combinedLine)-5], brokenCombined},
		{"a size that is no number", edit(combinedLine, "512", "0.003"), brokenCombined},
		{"a field before the referer", edit(combinedLine, "512", "512 7"), brokenCombined},
		{"a referer is not taken for the agent", edit(combinedLine, ` "-"`, ""), noAgentCombined},
		{"cut JSON", caddyLine[:len(caddyLine)-1], brokenJSON},
		{"two entries on a line", caddyLine + caddyLine, brokenJSON},
		{"nginx's JSON", `{"request":"GET / HTTP/1.1","size":5}`, foreignJSON},
		{"too few IIS fields", edit(iisLog, " 512", ""), wrongFieldCount},
		{"too many IIS fields", iisLog + " 1", wrongFieldCount},
		{"IIS with no path", edit(iisLog, "cs-uri-stem", "s-port"), noPathW3C},
		{"a huge line", combinedLine + strings.Repeat(" x", maxLine), tooLong},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			lines := int64(strings.Count(tt.log, "\n") + 1)
			want := Stats{Lines: lines + 1, Requests: 1}
			if tt.want == isPathless {
				want.Pathless = 1
			} else if tt.want != isAside {
				want.Unreadable, want.FirstUnreadable, want.Reason = 1, lines, reasons[tt.want]
			}
			if _, got, err := readAll(tt.log + "\n" + combinedLine); err != nil || got != want {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

func TestAddr(t *testing.T) {
	for logged, want := range map[string]string{
		"2001:db8::1":      "2001:db8::1",
		"::ffff:192.0.2.7": "192.0.2.7",
		"192.0.2.7:4711":   "192.0.2.7",
		"crawl.example":    "invalid IP",
	} {
		if got := (&Request{remote: logged}).Addr().String(); got != want {
			t.Errorf("Addr of %q = %s, want %s", logged, got, want)
		}
	}
}
