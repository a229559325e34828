package crawler

import (
	"cmp"
	"strings"
	"sync"
	"unicode/utf8"
)

// MaxHeader is how many bytes of a header Identify reads. The rest of a longer
// one might show it to be a person's, so there only a name that nothing could
// explain away counts, such as "Googlebot".
const MaxHeader = 1024

const (
	maxName  = 64
	maxQuote = 128
)

var emptyIndex = sync.OnceValue(func() *index { return newIndex(nil) })

// Identify returns the client that sends the given User-Agent header.
// It does not allocate.
func (c *Catalog) Identify(header string) Client {
	ev := evidence{header: header, index: c.index}
	if ev.index == nil {
		ev.index = emptyIndex()
	}
	if len(header) > MaxHeader {
		ev.header = wholeTokens(header[:MaxHeader])
		ev.gather()
		return ev.judgeCut()
	}
	ev.gather()
	return ev.judge()
}

// wholeTokens drops the token that a cut may have split.
func wholeTokens(header string) string {
	n := len(header)
	for n > 0 && classes[header[n-1]] <= inTail {
		n--
	}
	return header[:n]
}

func (ev *evidence) judgeCut() Client {
	switch c := &ev.curated; {
	case ev.operator.text != "":
		return ev.operator.catalogued()
	case c.text != "" && !c.inModel && (c.phrase.certain || c.announced):
		return c.catalogued()
	}
	return Client{ground: longHeader}
}

func (ev *evidence) judge() Client {
	switch {
	case ev.operator.text != "":
		return ev.operator.catalogued()
	case !ev.started:
		return Client{}
	}
	if c := ev.sender(); c != nil {
		if c.phrase != nil {
			return c.catalogued()
		}
		return ev.uncatalogued(c)
	}
	name := cmp.Or(ev.compatible, ev.leading)
	switch {
	case ev.believes(&ev.generic):
		return ev.robot(cmp.Or(name, ev.product), declaringWord, ev.generic.text)
	case ev.tool.text != "" && ev.compatible == "" && !ev.inApp() && !ev.tool.inModel && (ev.tool.at == 0 || ev.leading == ""):
		return ev.tool.catalogued()
	case ev.givesContact():
		return ev.robot(cmp.Or(name, ev.product), contactAddress, cmp.Or(ev.contact, ev.domain))
	case ev.isPerson():
		return Client{ground: browserHeader}
	}
	if word, category := purpose(ev.header); word != "" && !ev.onDevice() {
		return Client{Name: clip(name, maxName), Category: category, ground: fetcherWord, quote: word}
	}
	return Client{Name: clip(name, maxName), Category: CategoryUnknown, ground: silentHeader}
}

// sender returns the first claim that can be believed, or nil.
func (ev *evidence) sender() *claim {
	var first *claim
	if c := &ev.curated; ev.believes(c) || c.text != "" && c.phrase.certain && !c.inModel {
		first = c
	}
	if c := &ev.declared; ev.believes(c) && (first == nil || c.at < first.at) {
		first = c
	}
	// An imported name may be an everyday word or a maker's, so it has to
	// declare a robot or stand apart from a browser.
	if c := &ev.imported; ev.believes(c) && (first == nil || c.at < first.at && declares(c.text)) {
		if declares(c.text) || ev.seen&browser == 0 && !ev.onDevice() || ev.vouchedFor(c) || ev.generic.text != "" && !ev.generic.inModel {
			first = c
		}
	}
	return first
}

// believes reports whether a claim is there, and is not explained as the name
// of a device or of an app.
func (ev *evidence) believes(c *claim) bool {
	return c.text != "" && (!c.inModel && !ev.inApp() || ev.vouchedFor(c))
}

// vouchedFor reports whether the header backs a claim as only robots do.
func (ev *evidence) vouchedFor(c *claim) bool {
	return ev.marked || c.announced && !c.inModel && (c.phrase != nil && c.phrase.entry.trust == curated || !ev.isPerson() || ev.contact != "" || declares(c.text))
}

// inApp reports whether the header is an installed app's, or its browser's.
// Apps add their names, and those can be anything: Tweetbot, Spider Solitaire.
func (ev *evidence) inApp() bool {
	return ev.seen&(nativeApp|webView) != 0 || ev.seen&(appleMobile|safari) == appleMobile
}

func (ev *evidence) onDevice() bool { return ev.seen&(nativeApp|handset|appleMobile) != 0 }

// givesContact reports whether the header has an address that declares a
// robot. Some browsers and apps give their maker's.
func (ev *evidence) givesContact() bool {
	switch {
	case ev.contact == "":
		return ev.domain != "" && ev.seen&browser == 0 && ev.compatible != ""
	case ev.compatible != "":
		return ev.marked || ev.comment&explorer == 0 && ev.seen&explorer == 0
	case ev.seen&browser != 0:
		return ev.marked
	}
	return !ev.onDevice() || declares(ev.contact)
}

func (ev *evidence) isPerson() bool {
	if ev.seen&browser != 0 {
		// "(KHTML, like Gecko; compatible; Foo/1.0)" is no browser's.
		return ev.compatible == "" || ev.compatible != ev.product || ev.seen&explorer != 0
	}
	return ev.seen&mozilla != 0 && ev.compatible == "" && ev.leading == ""
}

func (c *claim) catalogued() Client {
	client := c.phrase.entry.Client()
	client.ground, client.quote = catalogToken, c.text
	return client
}

// uncatalogued returns the client that goes by a claim's own text.
func (ev *evidence) uncatalogued(c *claim) Client {
	if c.family == nil {
		return ev.robot(c.text, declaringWord, c.text)
	}
	client := ev.robot(c.text, variantToken, c.family.text)
	if kin := c.family.entry.Category; client.Category == Other && kin.Kind() != Person {
		client.Category = kin
	}
	return client
}

// robot returns an uncatalogued client that has declared itself.
func (ev *evidence) robot(name string, ground ground, quote string) Client {
	client := Client{Name: clip(name, maxName), Category: Other, ground: ground, quote: clip(quote, maxQuote)}
	if n := len(name) - len("-user"); n > 0 && equalFold(name[n:], "-user") {
		client.Category, client.ground, client.quote = Assistant, fetcherWord, name[n+1:]
	} else if word, category := purpose(ev.header); word != "" {
		client.Category, client.ground, client.quote = category, fetcherWord, word
	}
	return client
}

// clip shortens text to n bytes at most, between characters, and drops
// punctuation from its ends.
func clip(text string, n int) string {
	if len(text) > n {
		for n > 0 && !utf8.RuneStart(text[n]) {
			n--
		}
		text = text[:n]
	}
	return strings.Trim(text, "'-_.")
}
