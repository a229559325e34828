package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// handled is Caddy's entry for a disallowed URL. The outcome is the status, our action, our cause, and perhaps "observed".
func handled(agent, outcome string) string {
	words := strings.Fields(outcome)
	return fmt.Sprintf(`{"logger":"http.log.access","ts":1788955200,"request":{"client_ip":"192.0.2.7","method":"GET","uri":"/private/","headers":{"User-Agent":[%q]}},`+
		`"size":100,"status":%s,"robots":{"action":%q,"cause":%q,"disallowed":true,"observed":%t}}`+"\n", agent, words[0], words[1], words[2], len(words) > 3)
}

func TestOurOwnLogIsTakenAtItsWord(t *testing.T) {
	for outcome, want := range map[string]string{
		"403 challenge challenged":          "asked",
		"403 challenge busy":                "asked busy",
		"429 throttle busy":                 "busy",
		"403 decline prefetch":              "",
		"303 allow pressed":                 "pressed",
		"200 allow pressed":                 "pressed unbound",
		"200 allow remembered":              "unbound",
		"200 allow exempt":                  "unbound",
		"200 allow permitted":               "unasked unbound",
		"200 allow retried":                 "unasked unbound",
		"200 allow unbound":                 "unasked unbound",
		"200 challenge challenged observed": "would-ask unbound",
	} {
		s := run(t, handled(firefox, outcome))
		c, got := s.Challenges, ""
		for i, n := range []int64{c.Asked, c.Pressed, c.Unasked, c.Busy, c.WouldAsk, s.Unbound.Requests} {
			got += strings.Repeat([]string{"asked ", "pressed ", "unasked ", "busy ", "would-ask ", "unbound "}[i], int(n))
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s counts as %q, want %q", outcome, got, want)
		}
	}
}

func TestNothingIsSuggestedForASwarmThatIsHeld(t *testing.T) {
	const passed, asked = "200 allow unbound", "403 challenge challenged"
	for outcomes, held := range map[[2]string]bool{{passed, asked}: true, {asked, passed}: false} {
		var log strings.Builder
		for i := range 400 {
			log.WriteString(strings.NewReplacer("192.0.2.7", nthAddress(i), "/private/", fmt.Sprint("/private/diff?from=", i, "&to=", i), "1788955200", fmt.Sprint(1788955200+i)).
				Replace(handled(firefox, outcomes[i/200])))
		}
		if s := run(t, log.String()); len(s.Swarms) != 1 || s.Swarms[0].Stopped != 200 || s.Swarms[0].Held != held || (s.Config == "") != held {
			t.Errorf("%q gave %+v", outcomes, s.Swarms)
		}
	}
}

func TestARemedyQuotesANameWithSpaces(t *testing.T) {
	s := run(t, handled(firefox, "403 challenge challenged")+handled("Amazon CloudFront", "200 allow unbound"))
	if got := s.Challenges.Through; len(got) != 1 || !strings.HasSuffix(got[0].Remedy, `treat_as_crawler "Amazon CloudFront"`) {
		t.Errorf("got %+v", got)
	}
}

func TestWhoStillGetsThrough(t *testing.T) {
	clicked := strings.Replace(handled(firefox, "200 allow unbound"), `"headers":{`, `"headers":{"Referer":["https://a.example/"],`, 1)
	s := run(t, strings.Repeat(handled(firefox, "403 challenge challenged"), 50)+
		strings.Repeat(handled("curl/8.5.0", "200 allow unbound"), 4)+clicked+clicked+handled(firefox, "200 allow retried"))
	if c := s.Challenges; c.Asked != 50 || c.Unasked != 7 || s.Unbound.Requests != 7 || len(c.Through) != 3 || strings.Contains(s.Unbound.Remedy, "remedy") {
		t.Fatalf("got %+v and %+v", c, s.Unbound)
	}
	for i, want := range []string{"treat_as_crawler curl", "strict", "capacity"} {
		if leak := s.Challenges.Through[i]; !strings.Contains(leak.Remedy, want) {
			t.Errorf("got %+v, want %s for a remedy", leak, want)
		}
	}
}

func TestALeakOutsideTheChallengesPatternsBlamesThem(t *testing.T) {
	for written, want := range map[string]string{"/diff": "patterns", "/private/": "capacity"} {
		pattern, _ := matcher.NewPattern(written, false)
		r := configured(func(p *policy.Policy) { p.Challenge = &policy.Challenge{Patterns: []matcher.Pattern{pattern}} })
		if got := summarise(t, r, handled(firefox, "200 allow unbound")).Challenges.Through; len(got) != 1 || !strings.Contains(got[0].Remedy, want) {
			t.Errorf("with challenge %s: got %+v, want %s for a remedy", written, got, want)
		}
	}
}
