package integration

import (
	"slices"
	"strings"
	"testing"
)

func TestRobotMatcher(t *testing.T) {
	t.Parallel()
	c := start(t, `http://:PORT {
		@any robot
		@ai robot ai-training Intranet
		@cel expression robot('tool', 'googlebot') && method('GET')
		@celAny expression robot()
		header @any Any yes
		header @ai Ai yes
		header @cel Cel yes
		header @celAny Cel-Any yes
		robots {
			client Intranet {
				match "Acme Indexer"
			}
		}
		respond ok
	}`)
	for agent, want := range map[string]string{browser: "", gptBot: "Any Ai Cel-Any", "Acme Indexer": "Any Ai Cel-Any", curl: "Cel", googlebot: "Any Cel Cel-Any"} {
		header := c.get(agent, "/").is(200).header
		got := slices.DeleteFunc([]string{"Any", "Ai", "Cel", "Cel-Any"}, func(name string) bool { return header.Get(name) == "" })
		if strings.Join(got, " ") != want {
			t.Errorf("%s matched %q, want %q", agent, got, want)
		}
	}
}
