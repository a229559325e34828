package caddymodule

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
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
		h := new(Handler)
		err := json.Unmarshal([]byte(snippet), h)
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

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	expect.NoError(t, err)
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	notInAnchor := regexp.MustCompile(`[^a-z0-9_ -]`)
	for _, page := range append(pages, "../README.md") {
		for _, to := range link.FindAllStringSubmatch(readFile(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(to[1], filepath.Base(page)))
			text, err := os.ReadFile(target)
			found := slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(h []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == to[2]
			})
			if err != nil || to[2] != "" && !found {
				t.Errorf("%s: the link %s is broken", page, to[0])
			}
		}
	}
}
