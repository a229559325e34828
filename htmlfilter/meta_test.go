package htmlfilter

import (
	"strings"
	"testing"
)

// placed makes a case from a page in which "^" marks the place for the tag.
func placed(name, tag, page string) pageCase {
	return pageCase{name, strings.Replace(page, "^", "", 1), strings.Replace(page, "^", tag, 1)}
}

func TestPlaceOfTag(t *testing.T) {
	checkPages(t, tagging("noindex"), []pageCase{
		placed("before the end of the head", ours, "<!DOCTYPE html><html><head><title>a</title>\n^</HEAD><body>"),
		placed("after all that belongs in a head", ours, "<head><base><link><style>a</style><script>'</head>'</script><!--c--></p>^</head>"),
		placed("before the first noscript", ours, "<head>^<noscript><img></noscript></head>"),
		placed("before a tag that ends the head early", ours, "<head>^<div></div></head>"),
		placed("before a tag with a long name", ours, "<head>^<my-long-element></head>"),
		placed("before text that ends the head early", ours, "<head> ^text</head>"),
		placed("before an angle bracket that is text", ours, "<head>^< a</head>"),
		placed("outside a template", ours, "<head><template><p>a<template></template><p></template>^</head>"),
		placed("before the body when there is no head", ours, "<html>^<body>a"),
		placed("before a body that comes first", ours, "^<BODY BGCOLOR=white>a"),
		placed("after a lone title", ours, "<title>a</title>^<p>b"),
		placed("after a lone doctype", ours, "<!doctype html>^a"),
		placed("before a frameset", ours, "<html>^<frameset><frame></frameset>"),
		placed("at the end of a page that is all head", ours, "<html><head><title>a</title>^"),
		placed("after the BOM", ours, utf8BOM+"^<body>"),
		placed("in the document's own head after a PHP warning", ours,
			"<br />\n<b>Warning</b>:  x in <b>a.php</b> on line <b>3</b><br />\n<!DOCTYPE html><html><head>^</head>"),
		placed("in the document's own head after a plain-text warning", ours, "\nWarning: x in a.php on line 3\n<html><head>^</head>"),
		placed("in the document's own head after a plain-text notice", ours, "PHP Notice:  x\n<html><head>^</head>"),
		placed("once only", ours, "<head>^</head><body><html><head></head>"),
		placed("self-closed after an XHTML doctype", oursX, `<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN"><head>^</head>`),
		placed("self-closed after an XML declaration", oursX, `<?xml version="1.0"?><html><head>^</head>`),
		placed("not self-closed for Word's namespaces", ours, `<html><?xml:namespace prefix = o /><head>^</head>`),
		{"never inside an unfinished token", "<head><title>a", unchanged},
		{"in spite of a region that crosses the end of the head", "<head>" + start + "<link></head><body>a" + stop + "b", "<head>" + ours + "b"},
		{"in spite of an unclosed region", "<head>" + start + "<link>", "<head>" + ours},
	})
}

func TestXML(t *testing.T) {
	const region = start + "x" + stop
	opts := tagging("noindex")
	opts.XML = true
	checkPages(t, opts, []pageCase{
		placed("the tag is self-closed", oursX, "<html><head>^</head></html>"),
		placed("a self-closed script or title is closed", oursX, `<html><head><script src="a"/><title/><template/>^</head></html>`),
		placed("an internal subset gets no tag", oursX, `<!DOCTYPE html [<!ENTITY a "b"> ]><html><head>^</head></html>`),
		placed("a processing instruction gets no tag", oursX, `<html><head><?a b > c ?>^</head></html>`),
		{"in CDATA a marker is text", "<p><![CDATA[ > " + region + "]]>" + region, "<p><![CDATA[ > " + region + "]]>"},
		{"CDATA hides a script's end tag", "<script><![CDATA[</script>" + region + "]]></script>" + region, "<script><![CDATA[</script>" + region + "]]></script>"},
		{"a meta saved from a region is closed", start + `<meta charset="utf-8"></meta>` + stop, `<meta charset="utf-8"></meta>`},
	})
}

func TestMergeIntoOwnTags(t *testing.T) {
	own := func(name, tag, want string) pageCase {
		return pageCase{name, "<head>" + tag + "</head>", "<head>" + want + "</head>"}
	}
	checkPages(t, tagging("noindex"), []pageCase{
		own("only the content changes", "<META\nCONTENT = 'index, follow' NAME=\" Robots\" id=a />", "<META\nCONTENT = 'noindex, follow' NAME=\" Robots\" id=a />"),
		own("a tag that agrees is left alone", "<meta name=robots content=NONE>", "<meta name=robots content=NONE>"),
		own("each tag is edited", `<meta name=robots content="all"><meta name=robots content="nofollow">`,
			`<meta name=robots content="noindex"><meta name=robots content="nofollow, noindex">`),
		own("an unquoted value gets quotes", "<meta content=follow name=robots>", `<meta content="follow, noindex" name=robots>`),
		own("an unquoted value leaves the slash", "<meta name=robots content=index/>", `<meta name=robots content="noindex"/>`),
		own("a quote in an unquoted value is escaped", `<meta name=robots content=a">`, `<meta name=robots content="a&quot;, noindex">`),
		own("a missing content is added", `<meta name="robots"/>`, `<meta name="robots" content="noindex"/>`),
		own("a bare content gets a value", "<meta content name=robots>", `<meta content="noindex" name=robots>`),
		own("an empty content gets a value", "<meta name=robots content=>", `<meta name=robots content="noindex">`),
		own("the first of two contents counts", `<meta name=robots x="content=a" content="" content="b">`, `<meta name=robots x="content=a" content="noindex" content="b">`),
		own("escaped separators are understood", `<meta name=robots content="follow,&#x20;index">`, `<meta name=robots content="follow, noindex">`),
		own("other references and legacy bytes stay", "<meta name=robots content=\"\xB1\xA0&oacute;\">", "<meta name=robots content=\"\xB1\xA0&oacute;, noindex\">"),
		own("another name is left alone", "<meta name=googlebot content=index>", "<meta name=googlebot content=index>"+ours),
		own("a commented tag does not count", "<!--<meta name=robots content=all>-->", "<!--<meta name=robots content=all>-->"+ours),
		own("a template's tag does not count", "<template>"+ours+"</template>", "<template>"+ours+"</template>"+ours),
		own("a tag in a region is kept and edited", start+`<meta name="robots" content="index">`+stop, ours),
		{"a tag after the head is edited too", `<head></head><meta name="robots" content="index">`, "<head>" + ours + "</head>" + ours},
	})
	checkPages(t, tagging("index"), []pageCase{
		{"our weaker word never undoes an earlier tag", "<head><meta name=robots content=noindex><meta name=robots content=follow></head>", unchanged},
	})
}

func TestSeveralMetas(t *testing.T) {
	opts := Options{Meta: []Meta{
		{Directives: must(ParseDirectives("index")), Replace: true},
		{Name: "googlebot", Directives: must(ParseDirectives("nosnippet"))},
		{Name: "yandex", Replace: true},
	}}
	const googlebot = `<meta name="googlebot" content="nosnippet">`
	checkPages(t, opts, []pageCase{
		placed("each name with something to say gets a tag", `<meta name="robots" content="index">`+googlebot, "<head>^</head>"),
		{
			"replace discards the page's own directives",
			`<head><meta name=robots content="none, odd"><meta name=yandex content="none"></head>`,
			`<head><meta name=robots content="index"><meta name=yandex content="">` + googlebot + "</head>",
		},
	})
}
