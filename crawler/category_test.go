package crawler_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

func TestEachCategoryHasItsKind(t *testing.T) {
	want := map[string]string{
		"person":  " person",
		"unknown": " unknown",
		"crawler": " search ai-search ai-training seo archive other",
		"fetcher": " assistant preview feed monitor ads service tool",
	}
	got := make(map[string]string)
	for _, c := range crawler.Categories() {
		got[c.Kind().String()] += " " + c.String()
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseCategoryReadsAnyLetterCase(t *testing.T) {
	for _, want := range crawler.Categories() {
		if got, err := crawler.ParseCategory(strings.ToUpper(want.String())); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestParseCategorySuggestsTheNearestWord(t *testing.T) {
	_, err := crawler.ParseCategory("serach")
	checkError(t, err, `"search"`)
}
