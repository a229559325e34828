package cli

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 11, 10, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"24h":                       "2026-11-09 10:00:00",
		"7d":                        "2026-11-03 10:00:00",
		"1.5h":                      "2026-11-10 08:30:00",
		"2 days ago":                "",
		"-7d":                       "",
		"-24h":                      "",
		"today":                     "2026-11-09 22:00:00",
		"yesterday":                 "2026-11-08 22:00:00",
		"2026-11-03":                "2026-11-02 22:00:00",
		"2026-11-03 10:00":          "2026-11-03 08:00:00",
		"2026-11-03T10:00:00Z":      "2026-11-03 10:00:00",
		"2026-11-03T10:00:00-05:00": "2026-11-03 15:00:00",
		"7":                         "",
		"1w":                        "",
		"-":                         "",
		"03/11/2026":                "",
		"2026-13-01":                "",
	} {
		got, err := parseSince(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format(time.DateTime) != want {
			t.Errorf("%q: got %v, %v; want %q", text, got.UTC(), err, want)
		}
	}
}
