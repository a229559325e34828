package crawler

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestASectionsFactsLastUntilTheNext(t *testing.T) {
	got, err := parseEntries(`
		# A comment.
		[Acme] | dns example.com | max-delay 5s
		One | search | match Uno, ^Eins | obeys One, Acme
		Two | feed | dns example.org
		[]
		Three | other`, curated)
	if err != nil {
		t.Fatal(err)
	}
	want := []*Entry{
		{Name: "One", Vendor: "Acme", Category: Search, Match: []string{"Uno", "^Eins"}, Obeys: []string{"One", "Acme"}, DNS: []string{"example.com"}, MaxDelay: 5 * time.Second, trust: curated},
		{Name: "Two", Vendor: "Acme", Category: Feed, Match: []string{"Two"}, Obeys: []string{"Two"}, DNS: []string{"example.org"}, MaxDelay: 5 * time.Second, trust: curated},
		{Name: "Three", Category: Other, Match: []string{"Three"}, Obeys: []string{"Three"}, trust: curated},
	}
	if len(got) != len(want) {
		t.Fatalf("got %d entries, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("got %+v, want %+v", got[i], want[i])
		}
	}
}

func TestLoadSaysWhereAFileIsWrong(t *testing.T) {
	for _, tc := range []struct{ mistake, curated, imported, want string }{
		{"no category", "\nAcme", "", `catalog.txt: line 2: want "name | category"`},
		{"a misspelt category", "Acme | serch", "", `"search"`},
		{"a misspelt fact", "Acme | search | obey Foo", "", `"obeys"`},
		{"a bad value in a section", "[Acme] | max-delay soon", "", "line 1: time: invalid duration"},
		{"a name twice", "Acme | search\nACME | feed", "", "there twice"},
		{"an imported browser", "", "Safari | seo", "imported.txt: line 1"},
	} {
		t.Run(tc.mistake, func(t *testing.T) {
			if _, err := load(dataFile{"catalog.txt", tc.curated, curated}, dataFile{"imported.txt", tc.imported, listed}); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got error %v, want one that holds %q", err, tc.want)
			}
		})
	}
}
