package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestReplay(t *testing.T) {
	enterFolder(t)
	for _, tt := range []callCase{
		{"a refusal makes the status 1", call{args: "--robots robots.txt access.log"}, 1, `"refused": 1,`},
		{"none leaves it 0", call{args: "--robots empty access.log"}, 0, "empty is empty"},
		{"no log means standard input", call{args: "--robots robots.txt", stdin: testLog}, 1, `"name": "stdin"`},
		{"logs add up", call{args: "--robots robots.txt access.log -", stdin: testLog}, 1, `"refused": 2,`},
		{"a rotated, empty log is passed over", call{args: "--robots robots.txt empty access.log"}, 1, `"refused": 1,`},
		{"the site's own rules will do", call{args: "access.log", config: ownRules}, 1, `"rules": "rules"`},
		{"--robots says that it overrides them", call{args: "--robots robots.txt access.log", config: func(s *Site) { s.RulesName = "mended.txt" }}, 1, `enforces \"mended.txt\", not robots.txt`},
		{"--since leaves out what is older", call{args: "--robots robots.txt --since 7d access.log"}, 0, `"earlier": 1,`},
		{"--host needs no config", call{args: "--robots robots.txt --host a.example access.log"}, 1, `"host": "a.example"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.call.args = "replay --json " + tt.call.args
			out := tt.call.run(t)
			out.expect(t, tt.status, tt.want)
			if out.stderr != "" {
				t.Errorf("standard error has %q", out.stderr)
			}
		})
	}
}

func TestReplayThatCannotRunChangesNoFile(t *testing.T) {
	enterFolder(t)
	for _, tt := range []struct{ name, args, want string }{
		{"every log is empty", "empty", "no requests"},
		{"a log is missing", "access.log nope.log", `no file "nope.log"`},
		{"a log is given twice", "access.log access.log", "twice"},
		{"--since is no time", "--since soon access.log", "an age such as 24h"},
		{"--watch has no JSON", "--watch --json access.log", "--json"},
		{"a log is unreadable", "--html empty robots.txt", "no readable request"},
		{"the report is a log", "--html ./access.log access.log", "one of the inputs"},
		{"the report is the rules", "--html robots.txt access.log", "one of the inputs"},
		{"the report's name was left out", "--html access.log empty", "not an earlier report"},
		{"the report is a page of the site", "--html page.html access.log", "not an earlier report"},
		{"the report is a folder", "--html . access.log", "not a file"},
		{"the report's folder is missing", "--html nope/r.html access.log", "no folder nope"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			call{args: "replay --robots robots.txt " + tt.args}.run(t).expectFailure(t, tt.want)
			for name, want := range map[string]string{"access.log": testLog, "robots.txt": testRules, "page.html": testPage, "empty": ""} {
				if string(must(os.ReadFile(name))) != want {
					t.Errorf("%s changed", name)
				}
			}
		})
	}
}

func TestReplayReplacesAnEarlierReport(t *testing.T) {
	enterFolder(t)
	for _, client := range []string{"GPTBot", "CCBot"} {
		log := strings.ReplaceAll(testLog, "GPTBot", client)
		call{args: "replay --robots robots.txt --html report.html", stdin: log}.run(t).expect(t, statusFound, client)
		if page := string(must(os.ReadFile("report.html"))); !strings.Contains(page, client) {
			t.Errorf("got %s", page)
		}
	}
}

func TestAFailedWriteLeavesTheOldReportAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	full := errors.New("disk full")
	err := writeWhole(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return full
	})
	if text, files := string(must(os.ReadFile(path))), must(os.ReadDir(dir)); !errors.Is(err, full) || text != "old" || len(files) != 1 {
		t.Errorf("got %v, %q, %v", err, text, files)
	}
}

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
