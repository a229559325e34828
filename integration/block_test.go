package integration

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestBlockPublishesWhatItEnforces(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name      string
		handler   http.HandlerFunc
		noPrivate bool
	}{
		{"a plain file", serve(noPrivate), true},
		{"no file", answer(404, "<html>not found"), false},
		{"a web page as the file", serve(page), false},
		{"a compressed file", serve(compress(t, "zstd", noPrivate), "Content-Encoding", "zstd"), true},
		{"UTF-16", serve(encodeUTF16(t, noPrivate)), true},
		{"a file that allows the name", serve("User-agent: GPTBot\nAllow: /\n\n" + noPrivate), true},
		{"a group left open", serve(noPrivate + "User-agent: Googlebot"), true},
		{"a file over the limit", serve(noPrivate + strings.Repeat("# filler\n", 70_000)), true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t, "")
			o.handle("/robots.txt", tt.handler)
			c := front(t, "block ai-training", o)

			published := c.get(gptBot, "/robots.txt").is(200).has("User-agent: GPTBot\n", "User-agent: Google-Extended\n", "Google Search alone").lacks("<")
			refusal := c.get(gptBot, "/").is(403)
			c.get(googlebot, "/").is(200)
			c.get(gooru, "/private/").is(map[bool]int{true: 403, false: 200}[tt.noPrivate])

			verdict := matcher.Parse([]byte(published.body)).For(matcher.Agent{Name: "GPTBot"}).Match("/")
			refusal.has("line "+strconv.Itoa(verdict.Rule.Line)+" ", "Disallow: /")
		})
	}
}

func TestBlockPassesFailuresOnAndStillEnforces(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", answer(503, "", "Retry-After", "7"))
	c := front(t, "block GPTBot", o)
	c.get(gptBot, "/robots.txt").is(503).with("Retry-After", "7")
	c.get(gptBot, "/").is(403)

	o.publish(noPrivate)
	c.get(gptBot, "/robots.txt").is(200).has(noPrivate, "GPTBot")

	o.handle("/robots.txt", redirect("http://127.0.0.1:9/robots.txt"))
	c.get(gptBot, "/robots.txt").is(302).with("Location", "http://127.0.0.1:9/robots.txt")
	c.get(gptBot, "/").is(403)
}

func TestBlockWithOwnRulesAndExempt(t *testing.T) {
	t.Parallel()
	c := front(t, inlineRules+"\nblock GPTBot curl\nexempt /press/", newOrigin(t, ""))
	c.get(browser, "/robots.txt").is(200).has(noPrivate, "User-agent: curl")
	c.get(curl, "/").is(403)
	c.get(gptBot, "/press/a").is(200)
}

func TestBlockKeepsTheRulesThatAFilterHidesFromUs(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", func(w http.ResponseWriter, r *http.Request) {
		answer(map[bool]int{true: 200, false: 403}[r.UserAgent() == googlebot], noPrivate)(w, r)
	})
	c := front(t, "block GPTBot", o)
	c.get(googlebot, "/robots.txt").is(200).has(noPrivate, "GPTBot")
	c.get(gptBot, "/robots.txt").is(200).has("GPTBot").lacks("private")
}

func TestBlockCoversWhereTheOriginRedirectsItsFile(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, "")
	o.handle("/robots.txt", redirect("/"))
	front(t, "block GPTBot", o).get(gptBot, "/").is(403)
}
