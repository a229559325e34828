package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const testStatus = `{"enforcing": 2, "observing": 1, "hosts": [
	{"host": "a.test", "scheme": "https", "source": "origin", "result": "found", "rules": 3, "age_seconds": 12.5,
	 "refusals": [{"client": "FooBot", "action": "refuse", "cause": "impostor", "count": 2},
	              {"client": "GPTBot", "action": "refuse", "line": 6, "rule": "Disallow: /", "count": 1041, "observed": true, "outdated": true}],
	 "challenges": {"asked": 90, "pressed": 2},
	 "grace": [{"began": "2026-03-01T09:00:00Z", "ends": "2026-03-02T09:00:00Z"}]},
	{"host": "b.test:8080", "scheme": "http", "source": "origin", "result": "failed", "last_error": "\u001b[2J answered 503", "rules": 1,
	 "age_seconds": 3725, "shut_out": ["Googlebot"], "diagnostics": [{"line": 1, "message": "fine", "advice": true}]}]}`

func TestStatusText(t *testing.T) {
	r := statusResult{now: time.Date(2026, 3, 1, 10, 30, 0, 0, time.UTC)}
	expect.NoError(t, json.Unmarshal([]byte(testStatus), &r.Status))
	var text bytes.Buffer
	out := table{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	r.writeText(&out)
	expect.NoError(t, out.w.Flush())
	want := `Handlers: 2 enforcing, 1 only observing.
2 hosts, 1 with problems.

Problems
  HOST                PROBLEM
  http://b.test:8080  the last good copy stands: \x1b[2J answered 503
  http://b.test:8080  robots.txt shuts out Googlebot

Hosts
  HOST                SOURCE  LAST FETCH  RULES  AGE
  http://b.test:8080  origin  failed      1      1h2m
  https://a.test      origin  found       3      12s

Top refusals
  COUNT  HOST            CLIENT  ACTION        WHY
  1,041  https://a.test  GPTBot  would refuse  line 6: Disallow: / (of an earlier file)
  2      https://a.test  FooBot  refuse        impostor

Challenges
  HOST            ASKED  PRESSED  UNASKED  ONLY OBSERVED
  https://a.test  90     2        0        0

Grace periods
`
	if rest, ok := strings.CutPrefix(text.String(), want); !ok || !strings.Contains(rest, "1h30m ago") || !strings.Contains(rest, "(in 22h30m)") {
		t.Errorf("got\n%s\nwant\n%s", &text, want)
	}
}

func TestStatusCommand(t *testing.T) {
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"status":                      {1, "2 hosts"},
		"status --host A.test.":       {0, "1 host, none with problems"},
		"status --host b.test --json": {1, `"last_error": "\u001b[2J answered 503"`},
		"status --host c.test":        {0, "No host is listed"},
		"status --address site":       {2, "not a robots status"},
		"status localhost:2019":       {2, "--address"},
	} {
		if got := (call{args: args}).run(t); got.status != want.status || !strings.Contains(got.stdout+got.stderr, want.says) {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestJSONCannotDriveATerminal(t *testing.T) {
	const text = "a\u009b\u202e\u2066\x7f\U000e0041ż"
	var out bytes.Buffer
	expect.NoError(t, writeJSON(&out, text))
	var back string
	if expect.NoError(t, json.Unmarshal(out.Bytes(), &back)); back != text || out.String() != `"a\u009b\u202e\u2066\u007f\udb40\udc41ż"`+"\n" {
		t.Errorf("got %+q", &out)
	}
}
