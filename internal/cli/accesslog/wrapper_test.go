package accesslog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const criTime = "2026-09-10T00:00:00.123456789Z"

func prefix(text string) func(string) string { return func(line string) string { return text + line } }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // it escapes < and & as Docker does
	return string(quoted)
}

func dockerJSON(text string) string {
	return `{"log":` + quote(text) + `,"stream":"stdout","time":"` + criTime + `"}`
}

// inParts cuts a line after its first space and in its middle.
func inParts(line string) (a, b, c string) {
	i := min(strings.IndexByte(line, ' ')+1, len(line)/3)
	return line[:i], line[i : len(line)/2], line[len(line)/2:]
}

// wrappings put a line in each wrapper. Their times are a day after the sample's.
var wrappings = map[string]func(line string) string{
	"journalctl":                 prefix("Sep 10 00:00:00 box.example caddy[811]: "),
	"journalctl in French":       prefix("sept. 10 00:00:00 box caddy[811]: "),
	"journalctl --no-hostname":   prefix("Sep 10 00:00:00 caddy[811]: "),
	"journalctl short-precise":   prefix("Sep 10 00:00:00.123456 box caddy[811]: "),
	"journalctl short-iso":       prefix("2026-09-10T00:00:00+0000 box caddy[811]: "),
	"journalctl short-full":      prefix("Thu 2026-09-10 00:00:00 UTC box caddy[811]: "),
	"journalctl with-unit":       prefix("Thu 2026-09-10 00:00:00 CEST box caddy.service[811]: "),
	"journalctl short-unix":      prefix("1788998400.123456 box caddy[811]: "),
	"journalctl short-monotonic": prefix("[  123.456789] box caddy[811]: "),
	"journalctl short-delta":     prefix("[  123.456789 <    0.000120 >] box caddy[811]: "),
	"journalctl verbose":         prefix("Thu 2026-09-10 00:00:00.123456 UTC [s=1f;i=2a;b=3c]\n    _PID=811\n    MESSAGE="),
	"journalctl json": func(line string) string {
		return `{"__REALTIME_TIMESTAMP":"1788998400123456","MESSAGE":` + quote(line) + `,"_PID":"811"}`
	},
	"journalctl json, as bytes": func(line string) string {
		return `{"MESSAGE":` + strings.ReplaceAll(fmt.Sprintf("%d", []byte(line)), " ", ",") + `}`
	},
	"journalctl json-sse": func(line string) string { return `data: {"MESSAGE":` + quote(line) + "}\n" },

	"a priority":               prefix("<6>"),
	"RFC 3164":                 prefix("<190>Sep  9 23:59:59 box.example nginx: "),
	"RFC 3164 from an address": prefix("Sep  9 23:59:59 198.51.100.9 nginx: "),
	"BusyBox":                  prefix("Sep  9 23:59:59 box local7.info nginx: "),
	"RFC 5424":                 prefix("<190>1 2026-09-10T00:00:00.003Z box.example nginx 811 - - "),
	"RFC 5424 with data":       prefix(`<190>1 2026-09-10T00:00:00+02:00 box.example nginx - ID47 [a@1 b="c\"] d"][e ip="198.51.100.9"] ` + "\uFEFF"),
	"RFC 5424 over TCP":        prefix("241 <190>1 - box.example nginx - - - "),
	"rsyslog": func(line string) string {
		return "2026-09-10T00:00:00.123456+02:00 box.example docker/1a2b[9]: " + strings.NewReplacer("\t", "#011", "\x1b", "#033").Replace(line)
	},

	"docker logs -t":                prefix(criTime + " "),
	"docker compose":                prefix("web-1  | "),
	"docker compose -t":             prefix("web_1  | " + criTime + " "),
	"docker compose, coloured":      prefix("\x1b[36mweb-1  | \x1b[0m"),
	"docker-compose, coloured":      prefix("\x1b[36;1mshop.web_1 |\x1b[0m "),
	"docker service logs -t":        prefix(criTime + " web.1.x4k2@node.example    | "),
	"json-file":                     func(line string) string { return dockerJSON(line + "\n") },
	"json-file from a terminal":     func(line string) string { return dockerJSON(line + "\r\n") },
	"json-file through a shipper":   dockerJSON,
	"json-file around a priority":   func(line string) string { return dockerJSON("<6>" + line + "\n") },
	"kubectl --prefix --timestamps": prefix("[pod/web-7d4b/nginx] " + criTime + " "),
	"CRI":                           prefix(criTime + " stdout F "),
	"CRI in parts": func(line string) string {
		a, b, c := inParts(line)
		return criTime + " stdout P " + a + "\n" + criTime + " stderr F \n" + criTime + " stdout P " + b + "\n" + criTime + " stdout F " + c
	},

	"grep":                   prefix("/var/log/nginx/access.log.2.gz:"),
	"Compose under systemd":  prefix("Sep 10 00:00:00 box docker[9]: web-1  | " + criTime + " <6>"),
	"syslog inside of a pod": prefix("[pod/web-7d4b/log] <190>Sep 10 00:00:00 box nginx: "),
}

func TestAnyRecordComesInAnyWrapper(t *testing.T) {
	for record, log := range map[string]string{
		"combined": combinedLine, "vhost_combined": "shop.example:443 " + combinedLine, "IPv6": edit(combinedLine, "192.0.2.7", "2001:db8::"),
		"Caddy": caddyLine, "console": consoleLine, "IIS": iisLog, "CloudFront": cloudFrontFields + cloudFrontLine,
		"ALB": albLine, "Classic": edit(albLine, "h2 ", ""), "Traefik": traefikLine, "Logpush": logpushLine, "Nginx Proxy Manager": proxyManagerLine,
	} {
		want, _, err := readAll(log)
		if err != nil {
			t.Fatal(err)
		}
		for wrapper, wrap := range wrappings {
			t.Run(record+"/"+wrapper, func(t *testing.T) {
				var wrapped string
				for line := range strings.SplitSeq(log, "\n") {
					wrapped += wrap(line) + "\n"
				}
				if got, stats, err := readAll(wrapped); err != nil || !slices.Equal(got, want) || stats.Unreadable > 0 {
					t.Errorf("%s got %+v, %+v, %v\nwant %+v", wrapped, got, stats.Skips, err, want)
				}
			})
		}
	}
}

func TestWhatWrappersDoToARecord(t *testing.T) {
	const journal = "Sep 10 00:00:00 box caddy[811]: "
	long := edit(caddyLine, "/a?b", "/"+strings.Repeat("a", 20_000))
	a, b, c := inParts(caddyLine)
	checkReadings(t, []reading{
		{"journalctl turns tabs into spaces", journal + strings.ReplaceAll(consoleLine, "\t", "        "), nil},
		{"a wrapper dates a record with no time", "2026-09-09T12:00:00Z " + edit(caddyLine, `"ts":1788955200.25,`, ""), nil},
		{"Docker splits a long line", dockerJSON(long[:16384]) + "\n" + dockerJSON(long[16384:]+"\n"), uri("/" + strings.Repeat("a", 20_000))},
		{"Docker's parts may be short", dockerJSON(a+b) + "\n" + dockerJSON(c+"\n"), nil},
		{"JSON needs no known prefix", "web-7d4b caddy " + caddyLine, nil},
	})
}

func TestPartsThatMakeNoLineAreReported(t *testing.T) {
	part := criTime + " stdout P " + strings.Repeat("x", 16<<10) + "\n"
	for want, log := range map[outcome]string{unjoined: part, tooLong: strings.Repeat(part, 70) + criTime + " stdout F x"} {
		if _, stats, _ := readAll(combinedLine + "\n" + log); len(stats.Skips) != 1 || stats.Skips[0].Cause != causes[want] {
			t.Errorf("got %+v, want a line that %s", stats.Skips, causes[want])
		}
	}
}
