package crawler

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func TestWithNamesTheEntryAndValueAtFault(t *testing.T) {
	signer := Signer{Agent: "https://a.example"}
	for name, tt := range map[string]struct {
		entries []Entry // the fault is in the last
		value   string
	}{
		"name":             {[]Entry{{Name: "seo"}}, ""},
		"match":            {[]Entry{{Name: "A", Match: []string{"Alpha", "Chrome"}}}, "Chrome"},
		"match twice":      {[]Entry{{Name: "B", Match: []string{"Alpha"}}, {Name: "C", Match: []string{"alpha"}}}, "alpha"},
		"obeys":            {[]Entry{{Name: "Alpha", Obeys: []string{"*"}}}, "*"},
		"dns as written":   {[]Entry{{Name: "Alpha", DNS: []string{".Not A Domain."}}}, ".Not A Domain."},
		"range":            {[]Entry{{Name: "Alpha", Ranges: []string{"10.0.0.0/99"}}}, "10.0.0.0/99"},
		"agent":            {[]Entry{{Name: "Alpha", Signs: Signer{Agent: "a.example"}}}, "a.example"},
		"directory":        {[]Entry{{Name: "Alpha", Signs: Signer{signer.Agent, "file:///keys"}}}, "file:///keys"},
		"directory alone":  {[]Entry{{Name: "Alpha", Signs: Signer{Directory: signer.Agent}}}, ""},
		"agent twice":      {[]Entry{{Name: "Alpha", Signs: signer}, {Name: "Beta", Signs: signer}}, signer.Agent},
		"a built-in agent": {[]Entry{{Name: "Alpha", Signs: Signer{Agent: "https://ChatGPT.com/"}}}, "https://ChatGPT.com/"},
		"acts as a nobody": {[]Entry{{Name: "Alpha", AlsoActsAs: "Nobody"}}, ""},
	} {
		_, err := Default().With(tt.entries...)
		var fault *EntryError
		if !errors.As(err, &fault) || fault.Name != tt.entries[len(tt.entries)-1].Name || fault.Value != tt.value {
			t.Errorf("%s: got %#v, want the value %q", name, err, tt.value)
		}
	}
}

func TestASignerCanBeGivenAnotherDirectory(t *testing.T) {
	built, _ := Default().Lookup("ChatGPT Agent")
	changed := *built
	changed.Signs.Directory = "http://127.0.0.1/keys"
	c, err := Default().With(changed)
	if err != nil {
		t.Fatal(err)
	}
	if e, _ := c.Lookup("chatgpt agent"); e.Signs != (Signer{"https://chatgpt.com", "http://127.0.0.1/keys"}) {
		t.Errorf("signs %+v", e.Signs)
	}
}

func TestAddedEntriesHideSharedOnes(t *testing.T) {
	first, err := Default().With(Entry{Name: "gptbot", Category: Feed, Match: []string{"Renamed"}})
	if err != nil {
		t.Fatal(err)
	}
	c, err := first.With(Entry{Name: "00first", Category: SEO}, Entry{Name: "zzzLast", Category: SEO})
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Collect(c.Entries())
	if want := len(slices.Collect(Default().Entries())) + 2; len(all) != want {
		t.Errorf("%d entries, want %d", len(all), want)
	}
	if !slices.IsSortedFunc(all, func(a, b *Entry) int { return compareFold(a.Name, b.Name) }) {
		t.Error("the entries are out of order")
	}
	if got := c.Identify("GPTBot/1.0"); got.Entry != nil || got.Name != "GPTBot" {
		t.Errorf("the replaced match gives %+v", got)
	}
	if got := c.Identify("Renamed/1.0"); got.Category != Feed {
		t.Errorf("the new match gives %+v", got)
	}
	if got := Default().Identify("GPTBot/1.0"); got.Category != AITraining {
		t.Errorf("the built-in catalogue has changed: %+v", got)
	}
}

func TestWithCostsOnlyWhatItAdds(t *testing.T) {
	// The count is the whole process's, so nothing else may run beside us. testing.AllocsPerRun does the same.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	base := Default()
	for _, n := range []int{1, 1000} {
		entries := make([]Entry, n)
		for i := range entries {
			entries[i] = Entry{Name: fmt.Sprintf("Site%dBot", i), Category: Other}
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := base.With(entries...); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		if each := (after.TotalAlloc - before.TotalAlloc) / uint64(n); each > 4<<10 {
			t.Errorf("adding %d entries allocates %d bytes for each", n, each)
		}
	}
}

func TestMatchesWhoseFirstWordsShareAKeyAreBothFound(t *testing.T) {
	// The two words differ only in the bit that a key ignores.
	names := []string{"Бот Alpha", "бот Beta"}
	c, err := Default().With(Entry{Name: names[0], Category: SEO}, Entry{Name: names[1], Category: SEO})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if got := c.Identify(name + "/1.0"); got.Entry == nil || got.Name != name {
			t.Errorf("%q gives %+v", name, got)
		}
	}
}
