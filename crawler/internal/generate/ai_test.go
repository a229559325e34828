package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestConvert(t *testing.T) {
	for _, tc := range []struct{ behaviour, list, want string }{
		{"a scraper trains", `{"FooBot": {"function": "AI Data Scrapers"}}`, "FooBot | ai-training | distinct"},
		{"a free sentence counts", `{"FooBot": {"function": "Used to train models."}}`, "FooBot | ai-training | distinct"},
		{"research is not search", `{"FooBot": {"function": "Machine learning research."}}`, "FooBot | ai-training | distinct"},
		{"search outranks training", `{"FooBot": {"function": "For search and LLMs."}}`, "FooBot | ai-search | distinct"},
		{"an agent is an assistant", `{"FooBot": {"function": "AI Agents"}}`, "FooBot | assistant | distinct"},
		{"an unclear robot does not train", `{"FooBot": {"function": "Unclear."}}`, "FooBot | ai-search | distinct"},
		{"any other unclear client is no crawler", `{"Foo": {}}`, "Foo | assistant | distinct"},
		{"spellings of one name give one line", `{"Foo": {}, "foo": {}, "Foo/2.0": {}, "Foo 1.0": {}}`, "Foo | assistant | distinct"},
		{"two words are also listed as one", `{"Foo Bar": {}}`, "Foo Bar, FooBar | assistant | distinct"},
		{"an everyday word is not distinct, or is left out", `{"Cursor": {}, "Code": {}}`, "Cursor | assistant"},
		{"a byte order mark is skipped", "\uFEFF" + `{"Foo": {}}`, "Foo | assistant | distinct"},
		{"a name cannot add a fact", `{"Foo | major": {}}`, "not a plain name; add it to notNames"},
		{"a browser's name stops the import", `{"Safari": {}}`, "only this client sends; add it to notNames"},
		{"so does an empty list", `{}`, "it lists no clients"},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			got, err := convert(fstest.MapFS{"robots.json": {Data: []byte(tc.list)}, "LICENSE": {Data: []byte("Terms\n")}}, "robots.json", aiCredit, aiLines)
			if err != nil && !strings.HasSuffix(err.Error(), tc.want) || err == nil && got != fmt.Sprintf(heading, aiCredit)+"# Terms\n\n"+tc.want+"\n" {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestCorpusGivesTheCommittedFile(t *testing.T) {
	dir := os.Getenv("ROBOTS_CORPUS")
	if dir == "" {
		t.Skip("set ROBOTS_CORPUS to a folder that holds ai-robots/")
	}
	got, err := importAI(filepath.Join(dir, "ai-robots"))
	if err != nil {
		t.Fatal(err)
	}
	if want, err := os.ReadFile("../../ai.txt"); err != nil || got != string(want) {
		t.Errorf("ai.txt is out of date (%v); run go generate -run importai ./crawler", err)
	}
}
