package crawler

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

const (
	maxName  = 64
	maxQuote = 128
)

// judge turns the evidence of a whole header into a client.
func (ev *evidence) judge() Client {
	switch {
	case ev.operator.text != "":
		return ev.operator.catalogued()
	case ev.tokens == 0:
		return Client{}
	}
	if c := ev.sender(); c != nil {
		return ev.claimant(c)
	}
	name := cmp.Or(ev.compatible, ev.leading, ev.product)
	switch {
	case ev.believesWord(&ev.generic):
		return ev.robot(name, declaringWord, ev.generic.text)
	case ev.isTool():
		return ev.tool.catalogued()
	case ev.givesContact():
		return ev.robot(name, contactAddress, cmp.Or(ev.contact, ev.domain))
	case ev.isPerson():
		return Client{ground: browserHeader}
	}
	name = ev.asName(cmp.Or(ev.compatible, ev.title))
	if !ev.onDevice() {
		if word, category := purpose(ev.header, false); word != "" {
			return Client{Name: name, Category: category, ground: fetcherWord, quote: word}
		}
	}
	return Client{Name: name, Category: CategoryUnknown, ground: silentHeader}
}

// judgeCut judges the start of a header, where only what no later token could
// explain away may count.
func (ev *evidence) judgeCut() Client {
	switch {
	case ev.operator.text != "":
		return ev.operator.catalogued()
	case ev.curated.isCertain():
		return ev.curated.catalogued()
	}
	return Client{ground: longHeader}
}

// isCertain reports whether a curated claim holds, whatever else the header says.
func (c *claim) isCertain() bool {
	return c.text != "" && !c.inModel && (c.phrase.robotic || c.announced)
}

// sender returns the first claim that can be believed, or nil.
func (ev *evidence) sender() *claim {
	var first *claim
	if c := &ev.curated; c.isCertain() || c.text != "" && !ev.isModel(c) && (ev.marked || !c.inModel && !ev.inApp()) {
		first = c
	}
	if c := &ev.declared; ev.believesWord(c) && (first == nil || c.at < first.at) {
		first = c
	}
	if c := &ev.imported; ev.believesImported(c) && (first == nil || c.at < first.at) {
		first = c
	}
	return first
}

// believesWord reports whether a word such as "FooBot" is there and declares
// a robot. Phones, apps and toolbars are called anything: "M bot 60",
// Tweetbot, Crawler Toolbar. Among those it needs backing.
func (ev *evidence) believesWord(c *claim) bool {
	switch {
	case c.text == "" || ev.isModel(c):
		return false
	case ev.marked || c.announced && !c.inModel:
		return true
	case c.inExplorer && ev.seen&installed != 0:
		return c.phrase != nil
	case ev.seen&nativeApp != 0:
		return false
	}
	return !ev.onDevice() && !ev.inApp() || ev.contact != "" || ev.compatible != "" && !c.inModel
}

// isModel reports whether a claim is a device's model, which no address
// elsewhere in the header can make a robot's name.
func (ev *evidence) isModel(c *claim) bool { return c.inModel && !ev.forModel }

// believesImported reports whether an imported name is there and is the
// sender's. One that is an everyday word, such as "Sonic", has to lead a
// header that is no browser's or device's, or have backing.
func (ev *evidence) believesImported(c *claim) bool {
	switch {
	case c.text == "":
		return false
	case c.phrase != nil && c.phrase.robotic:
		return ev.believesWord(c)
	case c.inModel || ev.seen&nativeApp != 0 || c.inExplorer && ev.seen&installed != 0:
		return false
	}
	leads := strings.HasPrefix(ev.header[c.at:], ev.leading)
	return leads && ev.seen&browser == 0 && !ev.onDevice() || c.announced && !ev.isPerson() ||
		ev.marked || ev.contact != "" && !ev.onDevice() && !ev.inApp() || ev.believesWord(&ev.generic)
}

// inApp reports whether the header is an installed app's, or its browser's.
func (ev *evidence) inApp() bool {
	return ev.seen&(nativeApp|webView) != 0 ||
		ev.seen&(appleMobile|safari) == appleMobile || ev.seen&(mac|webKit|safari) == mac|webKit
}

func (ev *evidence) onDevice() bool { return ev.seen&(nativeApp|handset|appleMobile) != 0 }

// isTool reports whether a tool is the sender, and not just the library of a
// client that has a name of its own.
func (ev *evidence) isTool() bool {
	c := &ev.tool
	return c.text != "" && !c.inModel && !ev.inApp() && (c.at == 0 || c.announced || ev.leading == "" && ev.compatible == "")
}

// givesContact reports whether the header has an address that declares a
// robot. Some browsers, toolbars and apps give their maker's.
func (ev *evidence) givesContact() bool {
	switch {
	case ev.contact == "":
		return ev.domain != "" && ev.compatible != "" && ev.seen&browser == 0 && !ev.onDevice()
	case declares(ev.contact):
		return true
	case ev.compatible == "" && ev.isInstalled():
		return false
	case ev.marked:
		return true
	case ev.seen&explorer != 0:
		return false
	case ev.compatible != "":
		return true
	case ev.onDevice():
		return false
	case hasPrefixFold(ev.contact, "www."):
		return ev.seen&browser == 0 && ev.leading != ""
	}
	return ev.seen&browser == 0 || ev.seen&mozilla != 0 && ev.product != ""
}

// isInstalled reports whether the header is that of a program on somebody's
// own device: an app's browser, or a non-browser that names such a system.
func (ev *evidence) isInstalled() bool {
	return ev.inApp() || ev.seen&(browser|mozilla) == 0 && (ev.onDevice() || ev.seen&desktop != 0)
}

func (ev *evidence) isPerson() bool {
	if ev.seen&browser == 0 {
		return ev.seen&mozilla != 0 && ev.compatible == "" && ev.leading == ""
	}
	// Firms and old browsers write "compatible; Name" in the first comment.
	// After the engine, it is a robot's habit.
	return !ev.late
}

func (c *claim) catalogued() Client {
	client := c.phrase.entry.Client()
	client.ground, client.quote = catalogToken, c.text
	return client
}

// claimant returns the client that a believed claim stands for.
func (ev *evidence) claimant(c *claim) Client {
	// A feed reader may borrow a crawler's name to get past paywalls.
	if c.at > len(ev.leading) && c.phrase != nil && c.phrase.entry.Major {
		if word, _ := purpose(ev.leading, false); word != "" {
			return ev.robot(ev.leading, fetcherWord, word)
		}
	}
	switch {
	case c.phrase != nil:
		return c.catalogued()
	case c.family == nil:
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
	client := Client{Name: ev.asName(name), Category: Other, ground: ground, quote: clip(quote, maxQuote)}
	if n := len(name) - len("-user"); n > 0 && equalFold(name[n:], "-user") {
		client.Category, client.ground, client.quote = Assistant, fetcherWord, name[n+1:]
	} else if word, category := purpose(ev.header, true); word != "" {
		client.Category, client.ground, client.quote = category, fetcherWord, word
	}
	return client
}

// asName returns text as a client's name. Without its stray punctuation it may
// be a common word, such as "'Mozilla", and then there is no name.
func (ev *evidence) asName(text string) string {
	name := clip(text, maxName)
	if t := ev.index.find(name, tokenAt(name, 0).key); t != nil && t.role != 0 {
		return ""
	}
	return name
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
	return strings.Trim(text, "'-_. ")
}
