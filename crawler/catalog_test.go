package crawler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one that holds %q", err, want)
	}
}

func with(t *testing.T, entries ...crawler.Entry) *crawler.Catalog {
	t.Helper()
	catalog, err := crawler.Default().With(entries...)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestEveryEntryIsFoundByItsNameAndMatches(t *testing.T) {
	catalog := crawler.Default()
	for e := range catalog.Entries() {
		if got, _ := catalog.Lookup(strings.ToUpper(e.Name)); got != e {
			t.Errorf("Lookup does not find %q", e.Name)
		}
		if _, ok := catalog.Lookup(e.AlsoActsAs); ok != (e.AlsoActsAs != "") {
			t.Errorf("%s also acts as %q, which Lookup gets wrong", e.Name, e.AlsoActsAs)
		}
		for _, match := range e.Match {
			header := strings.TrimPrefix(match, "^")
			if c := catalog.Identify(header + " (+https://example.com)"); c.Entry != e {
				t.Errorf("%s: %q is taken for %q, because %s", e.Name, header, c.Name, c.Reason())
			}
		}
	}
}

func TestWith(t *testing.T) {
	yeti, _ := crawler.Default().Lookup("Yeti")
	changed := *yeti
	changed.Category = crawler.Archive
	catalog := with(t,
		changed,
		crawler.Entry{Name: "Sonic", Category: crawler.AITraining},
		crawler.Entry{Name: "Acme", Category: crawler.Search},
		crawler.Entry{Name: "Probe", Category: crawler.Monitor, Match: []string{"site probe", "^sp", "probe.example.com/about"}},
		crawler.Entry{Name: "Kiosk", Category: crawler.CategoryPerson, Match: []string{"KioskBot"}},
		crawler.Entry{Name: "Lab", Category: crawler.Other, Match: []string{"Win64; x64; Lab", "Android 10; Lab"}},
		crawler.Entry{Name: "gptbot", Category: crawler.Assistant, Match: []string{"NewGPT"}},
	)
	checkIdentities(t, catalog, []identity{
		{"the name is the default match", "acme/1.0", "Acme", crawler.Search},
		{"a match is a whole token", "Acmeville/1.0", "Acmeville", crawler.CategoryUnknown},
		{"a match counts in a browser's header", android("Acme"), "Acme", crawler.Search},
		{"a match wins over a built-in name", googlebot + " Acme", "Acme", crawler.Search},
		{"a match may be a phrase", "Our Site Probe/2", "Probe", crawler.Monitor},
		{"a match may be an address", "Foo (+probe.example.com/about)", "Probe", crawler.Monitor},
		{"a match may start among a browser's words", android("Lab"), "Lab", crawler.Other},
		{"a caret matches at the start", "sp/1.0", "Probe", crawler.Monitor},
		{"a caret matches nowhere else", "Foo sp/1.0", "Foo sp", crawler.CategoryUnknown},
		{"a client may be declared a person", "KioskBot/1.0", "", crawler.CategoryPerson},
		{"an entry replaces the one of its name", "NewGPT/1.0", "gptbot", crawler.Assistant},
		{"the replaced entry's match is gone", "GPTBot/1.0", "GPTBot", crawler.Other},
		{"a built-in client's facts may change", "Yeti/1.1", "Yeti", crawler.Archive},
		{"which leaves people as safe as before", android("K; wv") + " Yeti/2.0", "", crawler.CategoryPerson},
		{"an imported client's facts may change", "Sonic/1.0", "Sonic", crawler.AITraining},
		{"which leaves a browser of that name a person", chrome + " Sonic/2.0", "", crawler.CategoryPerson},
		{"other clients stay", googlebot, "Googlebot", crawler.Search},
	})
	checkIdentities(t, crawler.Default(), []identity{
		{"the first catalogue is unchanged", "Yeti/1.1", "Yeti", crawler.Search},
	})
}

func TestWithKeepsItsOwnTidyCopy(t *testing.T) {
	suffixes := []string{".Crawl.Example.com."}
	e, _ := with(t, crawler.Entry{Name: "Acme", DNS: suffixes}).Lookup("Acme")
	if suffixes[0] != ".Crawl.Example.com." || !slices.Equal(e.DNS, []string{"crawl.example.com"}) {
		t.Errorf("the caller has %q, and the catalogue %q", suffixes, e.DNS)
	}
}

func TestWithRejects(t *testing.T) {
	type entry = crawler.Entry
	match := func(text string) entry { return entry{Name: "Acme", Match: []string{text}} }
	for _, tc := range []struct {
		mistake string
		entry   entry
		want    string
	}{
		{"no name", entry{}, "cannot be empty"},
		{"a padded name", entry{Name: "Acme "}, "end with a space"},
		{"a long name", entry{Name: strings.Repeat("a", 65)}, "longer than 64"},
		{"a name with a comment sign", entry{Name: "Acme#1"}, "cannot hold"},
		{"a name with a line end", entry{Name: "Acme\nAllow: /"}, "cannot hold"},
		{"a category's name", entry{Name: "Search"}, "set of clients"},
		{"a kind's name", entry{Name: "crawlers"}, "set of clients"},
		{"a category that does not exist", entry{Name: "Acme", Category: 99}, "no category"},
		{"* as a fallback", entry{Name: "Acme", Obeys: []string{"Acme", "*"}}, "* is not a name"},
		{"an empty match", match(""), "can never match"},
		{"a match that starts with punctuation", match("(Acme)"), "start with a word"},
		{"a match that is a pattern", match("Acme.*"), "not a pattern"},
		{"a match longer than a header", match(strings.Repeat("a", crawler.MaxHeader)), "are read"},
		{"a browser's name", entry{Name: "Firefox"}, "people's browsers"},
		{"a browser's whole header", match(chrome), "people's browsers"},
		{"another new client's match", match("first"), `"First" has it too`},
		{"a top-level domain", entry{Name: "Acme", DNS: []string{"com"}}, "not a domain"},
		{"a URL as a domain", entry{Name: "Acme", DNS: []string{"https://example.com"}}, "not a domain"},
		{"a bad range", entry{Name: "Acme", Ranges: []string{"192.0.2.0/33"}}, "neither a CIDR"},
		{"an unknown twin", entry{Name: "Acme", AlsoActsAs: "Nobody"}, "not in the catalogue"},
	} {
		t.Run(tc.mistake, func(t *testing.T) {
			_, err := new(crawler.Catalog).With(entry{Name: "First"}, tc.entry)
			checkError(t, err, tc.want)
		})
	}
}

func TestUsageTokensCountAsAITraining(t *testing.T) {
	for _, name := range []string{"Google-Extended", "Applebot-Extended"} {
		if e, ok := crawler.Default().Lookup(name); !ok || e.Category != crawler.AITraining || e.Usage == "" {
			t.Errorf("%s is %+v", name, e)
		}
	}
}
