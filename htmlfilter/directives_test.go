package htmlfilter

import (
	"strings"
	"testing"
)

func TestParseDirectives(t *testing.T) {
	for _, c := range []struct{ name, words, want string }{
		{"nothing is empty", "", ""},
		{"case, commas and spaces do not matter", "NoFollow,|NOINDEX noai,noai", "noindex, nofollow, noai"},
		{"the stricter word wins", "index follow noindex archive noarchive", "noindex, follow, noarchive"},
		{"none covers noindex and nofollow", "noindex none follow", "none"},
		{"all yields to any restriction", "all nosnippet", "nosnippet"},
		{"a value may follow a space", "max-snippet:|50|MAX-IMAGE-PREVIEW : None", "max-snippet:50, max-image-preview:none"},
		{"-1 is the weakest limit", "max-video-preview:-1 max-video-preview:900", "max-video-preview:900"},
		{"a date may be several words", "unavailable_after:|25|Jun|2030|15:00:00|PST|noindex", "noindex, unavailable_after: 25 Jun 2030 15:00:00 PST"},
		{"a date may hold a comma", "unavailable_after: Tuesday, 25-Jun-30 15:00:00 GMT, noarchive", "noarchive, unavailable_after: Tuesday, 25-Jun-30 15:00:00 GMT"},
		{"a date may be ISO 8601", "unavailable_after:2030-06-25T15:00:00+02:00", "unavailable_after: 2030-06-25T15:00:00+02:00"},
		{"a date loses its line breaks", "unavailable_after: June 25,\r\n2030", "unavailable_after: June 25, 2030"},
		{"the earlier date wins, whatever its zone", "unavailable_after: 25 Jun 2030 10:00 PST unavailable_after: 2030-06-25T15:00Z", "unavailable_after: 2030-06-25T15:00Z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if d, err := ParseDirectives(strings.Split(c.words, "|")...); err != nil || d.String() != c.want {
				t.Errorf("got %q, %v; want %q", d, err, c.want)
			}
		})
	}
}

func TestParseDirectivesErrors(t *testing.T) {
	for _, c := range []struct{ name, words, want string }{
		{"a typo", "noindx", `did you mean "noindex"`},
		{"a typo before a value", "max_snippet:5", `did you mean "max-snippet"`},
		{"a missing value", "max-snippet", "max-snippet needs a number"},
		{"a negative value", "max-snippet:-2", `not "-2"`},
		{"a bad size", "max-image-preview:huge", "none, standard or large"},
		{"an ambiguous date", "unavailable_after: 01/02/2030", "needs a date such as"},
		{"markup in a date", `unavailable_after: 2030-06-25"><script>`, "needs a date"},
		{"a value on a plain word", "noindex:1", "takes no value"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := ParseDirectives(c.words); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error %v, want %q", err, c.want)
			}
		})
	}
}

func TestMerge(t *testing.T) {
	a, b := must(ParseDirectives("index nofollow max-snippet:9")), must(ParseDirectives("noindex follow max-snippet:20"))
	for _, d := range []Directives{a.Merge(b), b.Merge(a)} {
		if want := "noindex, nofollow, max-snippet:9"; d.String() != want {
			t.Errorf("merged %q, want %q", d, want)
		}
	}
	if a.NoIndex() || !b.NoIndex() || !must(ParseDirectives("none")).NoIndex() {
		t.Error("NoIndex must hold for noindex and none alone")
	}
}

func TestMergeInto(t *testing.T) {
	for _, c := range []struct{ name, ours, content, want string }{
		{"nothing changes nothing", "", " index,noindex ", " index,noindex "},
		{"an empty list becomes ours", "noindex nofollow", " , ", "noindex, nofollow"},
		{"our stricter word takes the weaker's place", "noindex", "INDEX,FOLLOW", "noindex,FOLLOW"},
		{"the page's stricter word stays", "index follow", "noindex", "noindex, follow"},
		{"every weaker word goes", "noindex", "index, all, follow, index", "noindex, follow"},
		{"a weaker word goes from the front", "noindex", "index noindex", "noindex"},
		{"none replaces two words", "none", "index, follow", "none"},
		{"none already says noindex", "noindex", "None ", "None "},
		{"noindex and nofollow already say none", "none", "noindex,nofollow", "noindex,nofollow"},
		{"semicolons separate too", "nofollow", "index; follow", "index; nofollow"},
		{"unknown words stay", "noindex", "x-odd, a:b, \xE9,", "x-odd, a:b, \xE9, noindex"},
		{"a character reference is part of its word", "noindex", "&quot;index", "&quot;index, noindex"},
		{"our lower limit wins", "max-snippet:50", "max-snippet: -1, follow", "max-snippet:50, follow"},
		{"the page's lower limit wins", "max-snippet:50", "max-snippet:0", "max-snippet:0"},
		{"a smaller preview wins", "max-image-preview:standard", "max-image-preview:large", "max-image-preview:standard"},
		{"a value of none is not the directive", "noindex", "max-image-preview: none", "max-image-preview: none, noindex"},
		{"an unreadable limit stays beside ours", "max-snippet:5", "max-snippet:few", "max-snippet:few, max-snippet:5"},
		{"our earlier date wins", "unavailable_after: 2029-01-01", "unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT, odd", "unavailable_after: 2029-01-01, odd"},
		{"the page's earlier date wins", "unavailable_after: 2031-01-01", "unavailable_after: 25-Aug-2007 15:00:00 EST", "unavailable_after: 25-Aug-2007 15:00:00 EST"},
		{"a word after a date is seen", "noindex", "unavailable_after: Tue, 25 Jun 2030 index", "unavailable_after: Tue, 25 Jun 2030 noindex"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := must(ParseDirectives(c.ours)).MergeInto(c.content); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func FuzzDirectives(f *testing.F) {
	f.Add("noindex, max-snippet: 5", "all; odd max-snippet:-1")
	f.Add("none unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT", "index, unavailable_after: 2031-01-01")
	f.Fuzz(func(t *testing.T, words, content string) {
		d, err := ParseDirectives(words)
		if err != nil {
			return
		}
		if strings.ContainsFunc(d.String(), func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"'<>&`, r) }) {
			t.Fatalf("%q is not safe in an attribute", d)
		}
		if again, err := ParseDirectives(d.String()); err != nil || again != d {
			t.Fatalf("%q reads back as %q, %v", d, again, err)
		}
		merged := d.MergeInto(content)
		if lost := d.Merge(parseList(merged)).beyond(parseList(merged)); lost.restricts() {
			t.Fatalf("%q into %q gives %q, without %q", d, content, merged, lost)
		}
	})
}
