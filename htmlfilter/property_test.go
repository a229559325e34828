package htmlfilter

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// markedDebris adds what the filter acts on, and tokens at its size limits.
var markedDebris = slices.Concat(debris, []string{
	start, start, stop, stop, "<noindex>", "</noindex>", "<!--googleoff: all-->", utf8BOM, "\xFF\xFE", "Warning:",
	"[", `{"a":`, "]", "`", "\n<!DOCTYPE html>",
	"<meta name=robots", "<meta name=robots content=index>", "<meta charset=iso-2022-jp>", `<?xml encoding="koi8-r"?>`,
	"<!--GooruNoindexStart" + strings.Repeat(" ", maxComment-len(start)), "<!--" + strings.Repeat("x", maxComment-8),
})

// checkProperties holds for any page at all.
func checkProperties(t *testing.T, page string, xml bool) {
	t.Helper()
	if got := runSplit(t, Options{XML: xml}, page); got.page != page {
		t.Fatalf("with nothing to do, %q became %q", page, got.page)
	}

	opts := stripping("all")
	opts.XML = xml
	stripped := runSplit(t, opts, page)
	if outside := outsideRegions(page, stripped.regions); !isSubsequence(outside, stripped.page) {
		t.Fatalf("%q lost bytes outside %v: %q", page, stripped.regions, stripped.page)
	} else if !xml && !isSubsequence(stripped.page, page) {
		t.Fatalf("%q gained bytes: %q", page, stripped.page)
	}

	opts.Meta = tagging("noindex").Meta
	if tagged := runSplit(t, opts, page); !slices.Equal(tagged.regions, stripped.regions) {
		t.Fatalf("tagging moves the regions of %q from %v to %v", page, stripped.regions, tagged.regions)
	}
}

func outsideRegions(page string, regions []Region) string {
	var outside []byte
	for i := range int64(len(page)) {
		if !slices.ContainsFunc(regions, func(r Region) bool { return r.Start <= i && i < r.End }) {
			outside = append(outside, page[i])
		}
	}
	return string(outside)
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}

func TestOutputDoesNotDependOnSplitting(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	for i := range 3000 {
		page := generate(random, markedDebris)
		if i%5 == 0 {
			page = utf16BE("\uFEFF" + page)
		}
		checkProperties(t, page, i%4 == 0)
	}
}

func TestNothingToChangeComesOutIdentical(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	for range 3000 {
		page := generate(random, debris)
		if got := runSplit(t, stripping("all"), page).page; got != page {
			t.Fatalf("%q became %q", page, got)
		}
		if got := runSplit(t, tagging("noindex"), page).page; strings.Replace(got, ours, "", 1) != page {
			t.Fatalf("%q gained more than a tag: %q", page, got)
		}
	}
}

func TestEditedTagsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	pieces := []string{" ", " ", "/", "=", `"`, "'", "a", "index", "content", " content=", ` content="index"`, "&quot;", "&#44;"}
	var reader candidateReader
	for range 5000 {
		tag := `<meta name="robots"` + generate(random, pieces) + ">"
		if len(scannerSpans(tag, len(tag))) == 0 {
			continue // a quote is left open
		}
		edited := run(t, tagging("noindex"), tag, func() int { return len(tag) }).page
		if content := reader.meta([]byte(edited)).content; !parseList(string(content)).NoIndex() {
			t.Fatalf("%s became %s, whose content is %q", tag, edited, content)
		}
	}
}

func FuzzFilter(f *testing.F) {
	random := rand.New(rand.NewPCG(7, 0))
	for i := range 30 {
		f.Add(generate(random, markedDebris), i%4 == 0)
	}
	f.Add(utf16LE("\uFEFF<head><meta name=robots content=all>"+start), false)
	f.Fuzz(checkProperties)
}
