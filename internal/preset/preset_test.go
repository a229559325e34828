package preset

import (
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestEveryFileIsOneRecordOfDisallowLines(t *testing.T) {
	for _, name := range Names() {
		rules, err := Rules(name)
		expect.NoError(t, err)
		if len(rules.Records()) != 1 || rules.Len() == 0 || len(rules.Diagnostics()) > 0 {
			t.Errorf("%s has %d records and %d rules: %v", name, len(rules.Records()), rules.Len(), rules.Diagnostics())
		}
		for l := range rules.Lines() {
			switch {
			case l.Number == 1 && l.Key != matcher.Comment:
				t.Errorf("%s does not start with a comment that says what it closes", name)
			case l.Key == matcher.Blank, l.Key == matcher.Comment, l.Key == matcher.Disallow, l.Text == "User-agent: *":
			default:
				t.Errorf("%s: line %d would not be published: %s", name, l.Number, l.Text)
			}
		}
	}
}

func TestAnUnknownNameGetsTheKnownOnes(t *testing.T) {
	for _, name := range []string{"", "drupal", "mediawki", "../data/cgit", "cgit.txt"} {
		if _, err := Patterns(name); err == nil || !strings.Contains(err.Error(), strings.Join(Names(), ", ")) {
			t.Errorf("%q: got %v", name, err)
		}
	}
	_, err := Patterns("MediaWiki")
	expect.NoError(t, err)
}
