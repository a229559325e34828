package accesslog

import (
	"strings"
	"testing"
	"time"
)

const (
	albLine = `h2 2026-09-09T12:00:00.100000Z app/site/50dc6c495c0c9188 192.0.2.7:5000 10.0.0.2:443 0.001 0.002 0.000 200 200 100 512 ` +
		`"GET https://shop.example:443/a?b HTTP/2.0" "FooBot/1.0 (+http://foo.example/)" ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2 ` +
		`arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/site/73e2 "Root=1-58337327-72bd00b0" "other.example" "-" 1 2026-09-09T12:00:00.097000Z "forward" "-" "-"`
	proxyManagerLine = stamp + ` - 200 200 - GET https shop.example "/a?b" [Client 192.0.2.7] [Length 512] [Gzip 2.95] [Sent-to app.lan] "FooBot/1.0 (+http://foo.example/)" "https://ref.example/"`
	cloudFrontFields = "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) " +
		"cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for\n"
	cloudFrontLine = "2026-09-09\t12:00:00\tAMS1-C1\t512\t192.0.2.7\tGET\td0.cloudfront.example\t/a\t200\t-\tFooBot/1.0%20(+http://foo.example/)\tb\t-\tHit\tid==\tshop.example\thttps\t23\t0.003\t-"
	traefikLine    = `{"ClientAddr":"10.0.0.9:5000","ClientHost":"192.0.2.7","DownstreamContentSize":512,"DownstreamStatus":200,"Duration":3000000,"RequestAddr":"shop.example:443",` +
		`"RequestHost":"shop.example","RequestMethod":"GET","RequestPath":"/a?b","ServiceURL":{"Host":"10.0.0.2"},"StartLocal":"2026-09-09T14:00:00.1+02:00",` +
		`"StartUTC":"2026-09-09T12:00:00.1Z","level":"info","msg":"","request_User-Agent":"FooBot/1.0 (+http://foo.example/)","time":"2026-09-09T12:00:01Z"}`
	logpushLine = `{"ClientIP":"192.0.2.7","ClientRequestHost":"shop.example","ClientRequestMethod":"GET","ClientRequestPath":"/a","ClientRequestURI":"/a?b",` +
		`"ClientRequestUserAgent":"FooBot/1.0 (+http://foo.example/)","EdgeResponseBytes":512,"EdgeStartTimestamp":"2026-09-09T12:00:00Z","OriginResponseDurationMs":3}`
)

// layout writes the sample in a combined format, whose usual parts are named in capitals.
func layout(format string) string {
	return strings.NewReplacer("ADDR", "192.0.2.7", "TIME", stamp, "REQ", `"GET /a?b HTTP/1.1"`, "AGENT", `"`+sample.UserAgent+`"`).Replace(format)
}

func TestAnExtraFieldMayStandAnywhereInCombined(t *testing.T) {
	parts := strings.Split(`ADDR|- -|TIME|REQ|200 512|"-"|AGENT`, "|")
	var tests []reading
	for extra, differs := range map[string]change{
		"shop.example": shop, "shop.example:443": host("shop.example:443"), "10.0.0.1": nil, "0.067": took(67), "12ms": took(12),
	} {
		for _, form := range []string{"X", `"X"`, "[X]"} {
			for i := range len(parts) + 1 {
				format := strings.TrimSpace(strings.Join(parts[:i], " ") + " " + strings.Replace(form, "X", extra, 1) + " " + strings.Join(parts[i:], " "))
				tests = append(tests, reading{format, layout(format), differs})
			}
		}
	}
	checkReadings(t, tests)
}

func TestCombinedAsPeopleExtendIt(t *testing.T) {
	var tests []reading
	for _, tt := range []reading{
		{"a host for the ident", `ADDR shop.example - TIME REQ 200 512 "-" AGENT`, shop},
		{"a host and a user", `ADDR shop.example ann.lee TIME REQ 200 512 "-" AGENT`, shop},
		{"a user is no host", `ADDR - ann.lee TIME REQ 200 512 "-" AGENT`, nil},
		{"a host with no dot", `localhost:80 ADDR - - TIME REQ 200 512 "-" AGENT`, host("localhost:80")},
		{"an address for a host", `203.0.113.1:443 ADDR - - TIME REQ 200 512 "-" AGENT`, host("203.0.113.1:443")},
		{"a word that may be a host", `intranet ADDR - - TIME REQ 200 512 "-" AGENT`, func(r *Request) { r.Host, r.HostIsGuess = "intranet", true }},
		{"a domain name outranks such a word", `edge-3 ADDR - - TIME REQ 200 512 "-" AGENT "shop.example"`, shop},
		{"a host with its scheme", `ADDR - - TIME https://shop.example REQ 200 512 "-" AGENT`, shop},
		{"of two public addresses, the one in the usual place", `203.0.113.1 ADDR - - TIME REQ 200 512 "-" AGENT`, nil},
		{"and so when the other is for the ident", `ADDR 203.0.113.1 - TIME REQ 200 512 "-" AGENT`, nil},
		{"a scheme is no host", `https ADDR - - TIME REQ 200 512 "-" AGENT`, nil},
		{"a client's name is no host", `crawl.foo.example - - TIME REQ 200 512 "-" AGENT`, addr("")},
		{"a host and a client's name", `shop.example crawl.foo.example - - TIME REQ 200 512 "-" AGENT`, all(shop, addr(""))},
		{"a referer is no host", `ADDR - - TIME REQ 200 512 "ref.example" AGENT "-"`, nil},
		{"a User-Agent is no host", `ADDR - - TIME REQ 200 512 "-" "foo.example" "-"`, agent("foo.example")},
		{"an upstream is no host", `ADDR - - TIME REQ 200 512 "-" AGENT app.internal:8080 upstream=app.example TLSv1.3`, nil},
		{"a host, a proxy and timings at once", `shop.example 10.0.0.1 ADDR - - TIME 0.067 0.060 REQ 200 512 "-" AGENT`, all(shop, took(67))},
		{"the time first", `TIME shop.example ADDR - - REQ 200 512 "-" AGENT`, shop},
		{"a bare ISO time", `ADDR - - 2026-09-09T14:00:00+02:00 REQ 200 512 "-" AGENT`, nil},
		{"a time with milliseconds", `ADDR - - [09/Sep/2026:14:00:00.250 +0200] REQ 200 512 "-" AGENT`, nil},
		{"tabs", "ADDR\t-\t-\tTIME\tREQ\t200\t512\t\"-\"\tAGENT", nil},
		{"named fields", `ADDR - - TIME REQ 200 512 "-" AGENT host="shop.example" urt="0.001" rt=0.003`, all(shop, took(3))},
		{"the status before the request", `ADDR - - TIME 200 REQ 512 "-" AGENT "-"`, nil},
		{"microseconds have no unit", `ADDR - - TIME 3120 REQ 200 512 3120 "-" AGENT 3120`, nil},
		{"an empty X-Forwarded-For before the referer", `ADDR - - TIME REQ 200 512 "-" "-" AGENT`, nil},
		{"no header, and then a cache status", `ADDR - - TIME REQ 200 512 "-" "-" "MISS"`, agent("")},
		{"no header, and then a type", `ADDR - - TIME REQ 200 512 "-" "-" "text/html"`, agent("")},
		{"a proxy's address in front", `10.0.0.1 - - TIME REQ 200 512 "-" AGENT "ADDR, 10.0.0.9"`, nil},
		{"a header's own name for a key", `10.0.0.1 - - TIME REQ 200 512 "-" AGENT X-Forwarded-For="ADDR"`, nil},
		{"and so before the headers", `10.0.0.1 - - TIME REQ 200 512 X-Real-IP="ADDR" "-" AGENT Host=shop.example`, shop},
		{"no size, and numbers at the end", `ADDR - - TIME REQ 304 - "-" AGENT 1 2 3 4`, all(size(0), redirected)},
		{"a client cannot name another address", `ADDR - - TIME REQ 200 512 "-" AGENT "203.0.113.1"`, nil},
		{"a quoted list first", `"ADDR, 198.51.100.1" - - TIME REQ 200 512 "-" AGENT`, nil},
		{"a list that starts inside the client's network", `192.168.1.5, ADDR - - TIME REQ 200 512 "-" AGENT`, nil},
		{"a list that starts with no address", `unknown, ADDR - - TIME REQ 200 512 "-" AGENT`, nil},
		{"a list in parentheses", `10.0.0.1 (ADDR) - - TIME REQ 200 512 "-" AGENT`, nil},
		{"only a private address", `10.0.0.7 - - TIME REQ 200 512 "-" AGENT "-"`, addr("10.0.0.7")},
		{"IPv6", `shop.example 2001:db8::1 - - TIME REQ 200 512 "-" AGENT`, all(shop, addr("2001:db8::1"))},
		{"IPv6 with a port", `[2001:db8::1]:4711 - - TIME REQ 200 512 "-" AGENT`, addr("2001:db8::1")},
		{"IPv4 as IPv6", `::ffff:ADDR - - TIME REQ 200 512 "-" AGENT`, nil},
		{"ingress-nginx", `ADDR - - TIME REQ 200 512 "-" AGENT 310 0.003 [default-web-80] [] 10.0.0.2:80 512 0.002 200 8f2a6c1d`, took(3)},
		{"older ingress-nginx", `ADDR - [ADDR] - - TIME REQ 200 512 "-" AGENT 310 0.003 [default-web-80] 10.0.0.2:80 512 0.002 200`, took(3)},
		{"Traefik", `ADDR - - TIME REQ 200 512 "-" AGENT 17 "web@docker" "http://10.0.0.2:80" 3ms`, took(3)},
		{"Traefik with no response", `ADDR - - TIME REQ - - "-" AGENT 17 "-" "-" 0ms`, all(size(0), took(0))},
		{"Traefik with no headers", `ADDR - - TIME REQ 200 512 "-" "-" 17 "web@docker" "http://10.0.0.2:80" 3ms`, all(agent(""), took(3))},
	} {
		tests = append(tests, reading{tt.name, layout(tt.log), tt.differs})
	}
	checkReadings(t, tests)
}

func TestAHostThatIsAnAddressIsKnownByItsPlace(t *testing.T) {
	for _, format := range []string{`HOST ADDR - - TIME REQ 200 512 "-" AGENT`, `ADDR - - TIME REQ 200 512 "-" AGENT "HOST"`} {
		var log string
		for _, name := range []string{"shop.example", "203.0.113.1"} {
			log += layout(strings.Replace(format, "HOST", name, 1)) + "\n"
		}
		if got, _, _ := readAll(log); len(got) != 2 || got[1].Host != "203.0.113.1" || got[1].Addr != sample.Addr {
			t.Errorf("%s: got %+v", format, got)
		}
	}
}

func TestOtherServers(t *testing.T) {
	const quotedFields = "#Fields: date time c-ip cs-method cs-uri cs(User-Agent) cs(Referer) bytes time-taken\n"
	const logpushTime = `"2026-09-09T12:00:00Z"`
	timed, balanced := all(shop, took(3)), all(host("shop.example:443"), took(3))
	checkReadings(t, []reading{
		{"ALB", albLine, balanced},
		{"ALB: IPv6", edit(albLine, "192.0.2.7:", "2001:db8::1:"), all(balanced, addr("2001:db8::1"))},
		{"ALB: no target", edit(albLine, "10.0.0.2:443 0.001 0.002 0.000 200 200", "- -1 -1 -1 503 -"), all(balanced, func(r *Request) { r.Duration = NoDuration })},
		{"ALB: a redirect", edit(albLine, "200 200", "302 302"), all(balanced, redirected)},
		{"Classic Load Balancer", edit(albLine, "h2 ", ""), balanced},

		{"Nginx Proxy Manager", proxyManagerLine, shop},
		{"Nginx Proxy Manager: two upstreams", edit(proxyManagerLine, "- 200 200", "MISS 502, 200 200"), shop},
		{"Nginx Proxy Manager: no upstream", edit(proxyManagerLine, "- 200 200", "301", " [Sent-to app.lan]", ""), all(shop, redirected)},

		{"CloudFront", cloudFrontFields + cloudFrontLine, timed},
		{"CloudFront: a redirect", edit(cloudFrontLine, "\t200", "\t301"), all(timed, redirected)},
		{"CloudFront: no #Fields", cloudFrontLine, timed},
		{"CloudFront: no #Fields, after IIS's", iisFields + cloudFrontLine, timed},
		{"CloudFront: older logs escape twice", cloudFrontFields + edit(cloudFrontLine, "%20", "%2520"), timed},
		{"CloudFront: a URL's own escapes", edit(cloudFrontLine, "/a", "/a%2520+b%25", "\tb\t", "\tq=%253D\t"), all(timed, uri("/a%20+b%25?q=%3D"))},
		{"CloudFront: no alternate name", edit(cloudFrontLine, "shop.example", "-"), all(timed, host("d0.cloudfront.example"))},
		{"CloudFront: chosen fields", "#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query cs(User-Agent) sc-bytes\n2026-09-09\t12:00:00\t192.0.2.7\tGET\t/a\tb\tFooBot/1.0%20(+http://foo.example/)\t512", nil},
		{
			"CloudFront: JSON",
			`{"date":"2026-09-09","time":"12:00:00","sc-bytes":"512","c-ip":"192.0.2.7","cs-method":"GET","cs(Host)":"d0.cloudfront.example","cs-uri-stem":"/a",` +
				`"cs(User-Agent)":"FooBot/1.0%20(+http://foo.example/)","cs-uri-query":"b","x-host-header":"shop.example","time-taken":"0.003"}`,
			timed,
		},

		{"W3C: quoted fields", quotedFields + `2026-09-09 12:00:00 192.0.2.7 GET "/a?b" "FooBot/1.0 (+http://foo.example/)" "" 512 0.003`, took(3)},
		{"W3C: quoted and with tabs", quotedFields + "2026-09-09\t12:00:00\t192.0.2.7\tGET\t/a?b\t\"a+b \"\"c\"\" d\"\t-\t512\t3", all(took(3), agent(`a+b "c" d`))},
		{"W3C: every field quoted", quotedFields + `"2026-09-09" "12:00:00" "192.0.2.7" "GET" "/a?b" "FooBot/1.0 (+http://foo.example/)" "-" "512" "3"`, took(3)},
		{"W3C: a quoted path keeps its escapes", edit(iisLog, "/a b", `"/a%20b" -`, "FooBot/1.0+(+http://foo.example/)", `"a b"`), all(uri("/a%20b"), agent("a b"))},
		{"W3C: quoted fields before the status", "#Fields: date time c-ip cs-method cs-uri cs(User-Agent) sc-status sc-bytes\n" + `2026-09-09 12:00:00 192.0.2.7 GET "/a?b" "FooBot/1.0 (+http://foo.example/)" 200 512`, nil},
		{"IIS: a path that looks like syslog's tag", edit(iisLog, "/a b", "/Help: -"), uri("/Help:")},
		{"IIS behind a proxy", edit(iisLog, "sc-bytes", "sc-bytes X-Forwarded-For", "192.0.2.7", "10.0.0.1") + " 192.0.2.7,+10.0.0.9", nil},

		{"Traefik", traefikLine, timed},
		{"Traefik: a forwarded list", edit(traefikLine, `"192.0.2.7"`, `"192.0.2.7, 198.51.100.1"`), timed},

		{"Logpush", logpushLine, timed},
		{"Logpush: nanoseconds", edit(logpushLine, logpushTime, "1788955200250000000"), timed},
		{"Logpush: seconds", edit(logpushLine, logpushTime, "1788955200"), timed},
		{"Logpush: only a path", edit(logpushLine, `"ClientRequestURI":"/a?b",`, ""), all(timed, uri("/a"))},

		{
			"nginx's JSON",
			`{"time_local":"09/Sep/2026:14:00:00 +0200","remote_addr":"192.0.2.7","host":"shop.example","request":"GET /a?b HTTP/1.1",` +
				`"body_bytes_sent":"512","request_time":"0.003","http_user_agent":"FooBot/1.0 (+http://foo.example/)"}`,
			timed,
		},
	})
}

func TestReferer(t *testing.T) {
	for log, want := range map[string]Referer{
		combinedLine: RefererAbsent,
		edit(combinedLine, `"-"`, `"https://a.example/"`):                    RefererSent,
		layout(`ADDR - - TIME 0.003 REQ 200 512 "https://a.example/" AGENT`): RefererSent,
		caddyLine:                            RefererAbsent,
		edit(caddyLine, "Accept", "Referer"): RefererSent,
		proxyManagerLine:                     RefererSent,
		cloudFrontLine:                       RefererAbsent,
		edit(logpushLine, "{", `{"ClientRequestReferer":"https://a.example/",`): RefererSent,
		logpushLine: RefererUnlogged,
		albLine:     RefererUnlogged,
		iisLog:      RefererUnlogged,
	} {
		var got Referer
		if err := Read("a.log", strings.NewReader(log), new(Stats), func(r *Request) { got = r.Referer }); err != nil || got != want {
			t.Errorf("%s: got %d, %v, want %d", log, got, err, want)
		}
	}
}

func TestTraefikOmitsTheHeaderOfAClientThatSentNone(t *testing.T) {
	got, stats, err := readAll(edit(traefikLine, "request_User-Agent", "x") + "\n" + traefikLine)
	if err != nil || len(got) != 2 || got[0].UserAgent != "" || got[0].Duration != 3*time.Millisecond || stats.Unreadable > 0 {
		t.Errorf("got %+v, %+v, %v", got, stats, err)
	}
}

func TestAStatusMayBeOneThatHTTPDoesNotDefine(t *testing.T) {
	got, _, err := readAll(layout(`ADDR - - TIME REQ 999 512 "-" AGENT`))
	if err != nil || len(got) != 1 || got[0].Size != 512 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAClientIsNotTakenForTheHostOfAnEarlierFormat(t *testing.T) {
	const plain = `ADDR - - TIME REQ 200 512 "-" AGENT`
	got, _, err := readAll(layout("shop.example "+plain) + "\n" + layout(plain+" 0.003"))
	if err != nil || len(got) != 2 || got[1].Host != "" || got[1].Addr != got[0].Addr {
		t.Errorf("got %+v, %v", got, err)
	}
}
