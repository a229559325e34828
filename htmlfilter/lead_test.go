package htmlfilter

import (
	"io"
	"testing"
)

const (
	document       = "<!DOCTYPE html>\n<html><head></head><body>a" + start + "b" + stop
	taggedDocument = "<!DOCTYPE html>\n<html><head>" + ours + "</head><body>a"
	plainDocument  = "<!DOCTYPE html>\n<html><head></head><body>a"
)

func TestStrayTextBeforeADocument(t *testing.T) {
	var cases []pageCase
	for _, text := range []string{
		"[debug] cache miss\n", "[notice] x\n", "[true story]\n", "[1] 4242\n", "[2026-01-02 03:04:05] x\n", "[]\n",
		`[error "<x>"]` + "\n", `["debug"] x` + "\n", `{"took":"3 ms"}` + "\n", "{{ title }}\n", "{literal}\r\n",
		"Connected\r", "ok\n \t", "ok\n" + utf8BOM, "1\n", "Can't connect (it's down)\n", "Unknown column 'a'\n",
		"SELECT `a` FROM `b`\n", "Array\n(\n    [0] => a\n)\n", "Accept: */*\n", "see http://a.example/ (or not)\n",
		"Fatal error: <b>x</b><br />\n", "C:\\inetpub\\\n", "/* generated */\n", "// it`s a test\n",
	} {
		cases = append(cases, pageCase{text, text + document, text + taggedDocument})
	}
	checkPages(t, tagging("noindex"), append(cases,
		pageCase{"a doctype in mid-line is no sign", "[debug] " + document, "[debug] " + plainDocument},
		pageCase{"nor is an html tag", "[debug]\n<html><body>" + start + stop, "[debug]\n<html><body>"},
		pageCase{"a page's own tag is edited all the same", `x<meta name="robots" content="index">`, "x" + ours},
		pageCase{"UTF-16", utf16LE("\uFEFF[debug]\n" + document), utf16LE("\uFEFF[debug]\n" + taggedDocument)},
	))
}

func TestScriptsGetNoTag(t *testing.T) {
	var cases []pageCase
	for _, script := range []string{
		`callback({"html":"`, `callback({"html":"\n`, "callback({\"html\":\"\n", "document.write('", "var page = `\n",
		"var page = html`\\`\n", "var page = `${ok ? `\n", "var tick = '`', page = `\n", "// don`t\nvar page = `\n",
		"var page = '\\\n", "var page = '\\\r\n", "/*\n", "f();/* a\n", utf8BOM + "/*\n",
	} {
		cases = append(cases, pageCase{script, script + document, script + plainDocument})
	}
	checkPages(t, tagging("noindex"), append(cases,
		pageCase{"a quoted tag is not edited", `document.write("<meta name=robots content=index>")`, unchanged},
		pageCase{"nor in single quotes", `var tag = '<meta name="robots" content="index">'`, unchanged},
	))
}

func TestJSONIsUntouched(t *testing.T) {
	var cases []pageCase
	for _, json := range []string{
		`{"a":"`, `{ "a" : [ "`, `["`, "[\n\t{\n\"", `[[],{},-1.5e+3,true,false,null,"`, `[NaN,-Infinity,"`, `{"a":"\"}] `,
		`{"a":"\\","b":"`, `{"a":1}` + "\n" + `{"b":"`, `{"a":undefined,b:'`, "{\"a\":\"\n",
	} {
		cases = append(cases, pageCase{json, json + document, unchanged})
	}
	checkPages(t, tagging("noindex"), cases)
}

func TestIsJSON(t *testing.T) {
	for body, want := range map[string]bool{`{"a":"<b>"}`: true, "[1, 2]": true, "[debug] x": false, "<p>": false, "": false} {
		f := New(io.Discard, Options{})
		must(io.WriteString(f, body))
		if err := f.Close(); err != nil || f.IsJSON() != want {
			t.Errorf("%q: IsJSON is %v, and the error %v", body, f.IsJSON(), err)
		}
	}
}
