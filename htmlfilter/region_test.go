package htmlfilter

import (
	"slices"
	"strings"
	"testing"
)

func TestRegions(t *testing.T) {
	const region = start + "x" + stop
	checkPages(t, stripping("gooru"), []pageCase{
		{"a region goes with its markers", "<p>a" + region + "b" + region + "c", "<p>abc"},
		{"case and white space do not matter", "a<!-- \r\n\tgooruNOINDEXstart -->x<!--GOORUNOINDEXSTOP\n-->b", "ab"},
		{"a marker may end in --!>", "a<!--GooruNoindexStart--!>x" + stop + "b", "ab"},
		{"a marker is a whole comment", "a<!-- see GooruNoindexStart -->b<!--GooruNoindexStarted-->c", unchanged},
		{"a bogus comment is no marker", "a<!GooruNoindexStart>b", unchanged},
		{"an overlong comment is no marker", "a<!--GooruNoindexStart" + strings.Repeat(" ", maxComment) + "-->b", unchanged},
		{"an unfinished marker is kept", "a<!--GooruNoindexStart--", unchanged},
		{"the first stop ends a region", "a" + start + region + "b" + stop, "ab" + stop},
		{"a stray stop changes nothing", "a" + stop + "b", unchanged},
		{"an unclosed start hides the rest", "a" + start + "b</html><!--", "a"},
		{"other families are left alone", "a<!--noindex-->b<!--/noindex--><noindex>c</noindex>", unchanged},

		{"in a script a marker is text", "<script>'" + region + "'</script>", unchanged},
		{"in a style a marker is text", "<STYLE>" + region + "</STYLE>", unchanged},
		{"in a textarea a marker is text", "<textarea>" + region + "</textarea>", unchanged},
		{"in a title a marker is text", "<title>" + region + "</title>", unchanged},
		{"in an attribute a marker is text", `<a title="` + region + `" alt='` + region + `'>`, unchanged},
		{"in a comment a marker is text", "<!-- " + region, unchanged},
		{"a stop in a script ends nothing", "a" + start + "<script>" + stop + "</script>b" + stop + "c", "ac"},
		{"in noscript a marker counts", "<noscript>a" + region + "</noscript>", "<noscript>a</noscript>"},

		{"a quote opens only after an equals sign", `<a b"c d=e'f>` + region, `<a b"c d=e'f>`},
		{"an empty comment ends at once", "<!-->" + region + "<!--->" + region, "<!--><!--->"},
		{"a lone angle bracket is text", "1 < 2 <" + region, "1 < 2 <"},
		{"a self-closed SVG title swallows nothing", "<svg><title/><style/></svg>" + region, "<svg><title/><style/></svg>"},
		{"after SVG a title is text again", "<svg></svg><title/>" + region, unchanged},
		{"a self-closed script is open in HTML", "<script/>" + region, unchanged},
		{
			"a script written by a script does not end it",
			"<script><!-- a < b; w('<script></script>" + region + "') --></script>" + region,
			"<script><!-- a < b; w('<script></script>" + region + "') --></script>",
		},

		{"the charset stays", start + "<link><meta charset=koi8-r>" + stop, "<meta charset=koi8-r>"},
		{
			"the charset in http-equiv stays",
			start + `<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=iso-8859-2">x`,
			`<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=iso-8859-2">`,
		},
		{"the charset in an XML declaration stays", start + `<?xml version="1.0" encoding="koi8-r"?>x`, `<?xml version="1.0" encoding="koi8-r"?>`},
		{"the page's robots meta stays", start + "a<meta name=Robots content=all>b" + stop, "<meta name=Robots content=all>"},
		{"a meta for one crawler stays", start + "<meta name=slurp content=noindex>" + stop, "<meta name=slurp content=noindex>"},
		{"other metas go", start + "<meta name=keywords content=none><meta name=author content=me>" + stop, ""},
		{"a template's meta is not brought to life", start + "<template><meta name=robots content=none></template>" + stop, ""},
	})
}

func TestFamilies(t *testing.T) {
	checkPages(t, stripping("all"), []pageCase{
		{"yandex comments", "a<!--noindex-->x<!--/noindex-->b", "ab"},
		{"yandex element", "a<NOINDEX class=c>x</noindex >b", "ab"},
		{"yandex forms share their state", "a<noindex>x<!--/noindex-->b</noindex>", "ab</noindex>"},
		{"a self-closed noindex hides nothing", "a<noindex/>b", unchanged},
		{"googleoff index", "a<!--googleoff: index-->x<!--googleon:index-->b", "ab"},
		{"googleoff all", "a<!-- googleoff : all -->x<!--googleon:  all-->b", "ab"},
		{"googleoff anchor and snippet hide nothing", "<!--googleoff: anchor-->a<!--googleoff: snippet-->b", unchanged},
		{"htdig", "a<!--htdig_noindex-->x<!--/htdig_noindex-->b", "ab"},
		{"mnogosearch", "a<!--UdmComment-->x<!--/UdmComment-->b", "ab"},
		{"sphider", "a<!--sphider_noindex-->x<!--/sphider_noindex-->b", "ab"},
		{"zoom", "a<!--ZOOMSTOP-->x<!--ZOOMRESTART-->b", "ab"},
		{"ZOOMSTOPFOLLOW is another marker", "a<!--ZOOMSTOPFOLLOW-->b", unchanged},
		{"freefind", "a<!-- FreeFind Begin No Index -->x<!-- FreeFind End\n No Index -->b", "ab"},
		{"one family's stop leaves another's region open", "a" + start + "<!--ZOOMRESTART-->x" + stop + "b", "ab"},
		{"overlapping regions hide their union", "a" + start + "<noindex>" + stop + "x</noindex>b", "ab"},
	})
}

func TestRegionsAreReported(t *testing.T) {
	got := runSplit(t, stripping("all"), "a"+start+"<noindex>"+stop+stop+"b").regions
	want := []Region{{"gooru", 1, 57, false}, {"yandex", 25, 81, true}}
	if !slices.Equal(got, want) {
		t.Errorf("regions %v, want %v", got, want)
	}
}

func TestParseFamilies(t *testing.T) {
	var names []string
	for _, f := range must(ParseFamilies("Zoom", "ALL", "gooru")) {
		names = append(names, f.Name())
	}
	if got, want := strings.Join(names, " "), "zoom gooru yandex googleoff htdig mnogosearch sphider freefind"; got != want {
		t.Errorf("families %q, want %q", got, want)
	}
	if _, err := ParseFamilies("yandx"); err == nil || !strings.Contains(err.Error(), `did you mean "yandex"`) {
		t.Errorf("error %v, want a suggestion", err)
	}
}

func TestBetween(t *testing.T) {
	menu := must(Between("<!-- BEGIN menu -->", "END menu"))
	if want := "between <!--BEGIN menu--> and <!--END menu-->"; menu.Name() != want {
		t.Errorf("name %q, want %q", menu.Name(), want)
	}
	opts := Options{Families: []Family{menu, must(Between("Q&amp;A", "/Q&A")), must(Between("меню", "/меню")), {}}}
	checkPages(t, opts, []pageCase{
		{"case and spacing do not matter", "a<!--begin  MENU-->x<!-- end menu -->b", "ab"},
		{"character references are decoded", "a<!--Q&amp;A-->x<!--/Q&A-->b", "ab"},
		{"non-ASCII text matches in UTF-8", "a<!-- меню -->x<!-- /меню -->b", "ab"},
		{"non-ASCII text matches in UTF-16", utf16BE("\uFEFFa<!--меню-->x<!--/меню-->b"), utf16BE("\uFEFFab")},
		{
			"non-ASCII text matches in the declared charset",
			"<meta charset=windows-1251>\xFF<!--\xEC\xE5\xED\xFE-->x<!--/\xEC\xE5\xED\xFE-->\xFE",
			"<meta charset=windows-1251>\xFF\xFE",
		},
		{"an empty comment is no marker", "a<!---->b", unchanged},
	})

	for _, c := range []struct{ name, start, stop, want string }{
		{"an empty start", "<!-- -->", "b", "start marker \"\" is empty"},
		{"an empty stop", "a", " ", "stop marker \"\" is empty"},
		{"the same text twice", "Menu", "<!-- menu -->", "must differ"},
		{"two comments", "<!--a--><!--b-->", "c", "end of a comment"},
		{"an overlong text", strings.Repeat("a", maxComment), "b", "longer than"},
	} {
		t.Run(c.name+" is an error", func(t *testing.T) {
			if _, err := Between(c.start, c.stop); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error %v, want %q", err, c.want)
			}
		})
	}
}
