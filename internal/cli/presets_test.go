package cli

import (
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/preset"
)

func TestPresets(t *testing.T) {
	call{args: "presets"}.run(t).expect(t, 0, preset.Names()...)
	call{args: "presets MediaWiki"}.run(t).expect(t, 0, "User-agent: * ", "Special:", "Special%3A")
	call{args: "presets --json cgit"}.run(t).expect(t, 0, `"name": "cgit"`, `"patterns": [ "/`)
	call{args: "presets drupal"}.run(t).expectFailure(t, strings.Join(preset.Names(), ", "))
	call{args: "presets cgit gitweb"}.run(t).expectFailure(t, "one name")
}
