package caddymodule

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// snippets returns the manual's code blocks in a language, of which there is at least one.
func snippets(t *testing.T, language string) map[string]string {
	t.Helper()
	pages, err := filepath.Glob("../docs/*.md")
	expect.NoError(t, err)
	fence := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```")
	found := make(map[string]string)
	for _, page := range append(pages, "../README.md") {
		for _, match := range fence.FindAllStringSubmatch(strings.ReplaceAll(readFile(t, page), "\r\n", "\n"), -1) {
			found[match[1]] = page
		}
	}
	if len(found) == 0 {
		t.Fatalf("the manual has no %s block", language)
	}
	return found
}

func TestEveryCaddyfileInTheManualAdapts(t *testing.T) {
	for snippet, page := range snippets(t, "caddyfile") {
		if _, err := adapt(snippet); err != nil {
			t.Errorf("%s: %v\n%s", page, err, snippet)
		}
	}
}

func TestEveryHandlerInTheManualCompiles(t *testing.T) {
	handlers := 0
	for snippet, page := range snippets(t, "json") {
		if !strings.Contains(snippet, `"handler": "robots"`) {
			continue
		}
		handlers++
		h, err := decodeHandler(json.RawMessage(snippet))
		if err == nil {
			_, err = h.compile()
		}
		if err != nil {
			t.Errorf("%s: %v\n%s", page, err, snippet)
		}
	}
	if handlers == 0 {
		t.Error("the manual shows no handler as JSON")
	}
}

func TestTheManualNamesEveryFieldAndMetric(t *testing.T) {
	reference := readFile(t, "../docs/configuration.md")
	for _, name := range fieldNames(reflect.TypeFor[Handler](), "") {
		if !strings.Contains(reference, `"`+name+`"`) && !strings.Contains(reference, "`"+name+"`") {
			t.Errorf("configuration.md lacks the field %s", name)
		}
	}
	monitoring := readFile(t, "../docs/monitoring.md")
	descs := make(chan *prometheus.Desc, 100)
	metrics.Describe(descs)
	close(descs)
	for desc := range descs {
		if name := regexp.MustCompile(`caddy_robots_\w+`).FindString(desc.String()); !strings.Contains(monitoring, "`"+name) {
			t.Errorf("monitoring.md lacks the metric %s", name)
		}
	}
}
