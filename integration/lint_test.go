package integration

import "testing"

func TestLintFindsMistakesOfMeaning(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name, robots string
		status       int
		want         string
	}{
		{"a joined * line", "User-agent: *\n\nUser-agent: GPTBot\nDisallow: /\n", 1, `robots.txt:4: "User-agent: *" has no rule`},
		{"a freed crawler", noPrivate + "User-agent: bingbot\nCrawl-delay: 1\n", 0, `robots.txt:3: advice: "bingbot" has a group`},
		{"a contradiction", noPrivate + "User-agent: *\nAllow: /private/\n", 1, `robots.txt:2: "Disallow: /private/" does nothing`},
		{"a lost line end", "User-agent: *\nDisallow: /aDisallow: /b\n", 1, "robots.txt:2: a line end is missing"},
		{"a regular expression", "User-agent: *\nDisallow: /p/[0-9]+\n", 1, `write "/p/*"`},
		{"a bracket", "User-agent: *\nDisallow: /s?f[\n", 0, `add "Disallow: /s?f%5B"`},
		{"a near miss", "User-agent: Claude-Bot\nDisallow: /\n", 0, `write "User-agent: ClaudeBot"`},
		{"an HTML entity", "User-agent: *\nDisallow: /*&amp;a=\n", 1, "robots.txt:2: robots.txt is not HTML"},
		{"a hidden signal", "User-agent: *\nContent-Signal: ai-train=no\nAllow: /\nUser-agent: CCBot\nAllow: /\n", 0, "robots.txt:4: advice: CCBot"},
		{"a sound file", "User-agent: *\nDisallow: /wiki/Mercury_(planet)\n", 0, "no problems"},
	} {
		out, status := run(t, folder(t, map[string]string{"robots.txt": tt.robots}), "robots", "lint", "robots.txt")
		if status != tt.status || !containsAll(out, []string{tt.want}) {
			t.Errorf("%s: got status %d, want %d and %q in:\n%s", tt.name, status, tt.status, tt.want, out)
		}
	}
}
