package crawler

import "strings"

// A claim is a token that may name the sender. Phones, apps and toolbars are
// called anything ("M bot 60", Tweetbot, Crawler Toolbar), so a claim is
// believed only where its place in the header allows.
type claim struct {
	text   string  // as the header spells it; empty for no claim
	at     int     // its offset
	alias  string  // a robot's name after its slash, as in "Foo/BarBot"
	phrase *phrase // the catalogue's phrase that it is, if any
	family *phrase // the catalogue's phrase that it extends, if any

	announced  bool // it follows "compatible"
	robotic    bool // it says "robot" by itself
	inModel    bool // it stands where a device's model may
	inExplorer bool // it stands where a toolbar's name may
	introduced bool // a version or an address comes straight after it
}

// noClaim stands for a header in which no name is believed.
var noClaim claim

func (c *claim) exists() bool { return c.text != "" }

// keep holds on to the first claim, unless that may be a device's model.
func (c *claim) keep(next claim) {
	if !c.exists() || c.inModel && !next.inModel {
		*c = next
	}
}

// isCertain reports whether a curated claim holds, whatever else the header says.
func (c *claim) isCertain() bool {
	return c.exists() && !c.inModel && (c.phrase.robotic || c.announced)
}

// sender returns the first claim that can be believed, since a sender puts its
// own name before those that it borrows.
func (ev *evidence) sender() *claim {
	first := &noClaim
	if ev.believesCurated(&ev.curated) {
		first = &ev.curated
	}
	if ev.cut {
		return first // the part not read could explain the others away
	}
	if c := &ev.declared; ev.believesRobotWord(c) && (!first.exists() || c.at < first.at) {
		first = c
	}
	if c := &ev.listed; ev.believesListed(c) && (!first.exists() || c.at < first.at) {
		first = c
	}
	return first
}

// believesCurated judges a name from catalog.txt, which only an app may share.
func (ev *evidence) believesCurated(c *claim) bool {
	return c.isCertain() || c.exists() && !ev.isModel(c) && (ev.contact.marked || !c.inModel && !ev.inApp())
}

// believesRobotWord judges a word such as "FooBot" or "crawler".
// On somebody's own device it needs a second sign.
func (ev *evidence) believesRobotWord(c *claim) bool {
	switch {
	case !c.exists() || ev.isModel(c) || ev.has(nativeApp) && !ev.contact.saysRobot:
		return false
	case c.announced && !c.inModel || ev.contact.saysRobot:
		return true
	case ev.compatible == "" && !ev.has(browser|mozilla) && ev.onDevice():
		return false // an app that is called FooBot, and may well give its maker's address
	case ev.contact.marked:
		return true
	case ev.mayBeToolbar(c):
		return c.phrase != nil || c.introduced && !isGeneric(c.text)
	}
	return !ev.onDevice() && !ev.inApp() || ev.contact.text != "" || ev.compatible != "" && !c.inModel
}

// believesListed judges a name from a public list, or a variant of a catalogued
// name. It may be an everyday word, such as "Sonic", and then it has to lead a
// header that is no browser's or device's, or have a second sign.
func (ev *evidence) believesListed(c *claim) bool {
	switch {
	case !c.exists():
		return false
	case c.phrase != nil && c.phrase.robotic:
		return ev.believesRobotWord(c)
	case c.inModel || ev.has(nativeApp):
		return false
	case c.isDistinct():
		if c.announced || !ev.inApp() {
			return true
		}
	case ev.mayBeToolbar(c):
		return false
	case ev.isPoller(c) && ev.has(browser) && !ev.onDevice() && !ev.inApp():
		return true
	}
	leads := strings.HasPrefix(ev.header[c.at:], ev.leading) && !ev.has(browser) && !ev.onDevice()
	hasContact := ev.contact.marked || ev.contact.text != "" && !ev.onDevice() && !ev.inApp()
	return leads || hasContact || c.announced && !ev.isBrowser() || ev.believesRobotWord(&ev.generic)
}

// isPoller reports whether the claim is the name of a monitor or a feed reader. Many of these add it to a
// browser's header. It needs a version, a word that says so, or the last place, which leaves out "Red Hat".
func (ev *evidence) isPoller(c *claim) bool {
	if c.phrase == nil || c.phrase.entry.Category != Monitor && c.phrase.entry.Category != Feed {
		return false
	}
	return c.introduced || namesWork(c.text) || c.at+len(c.text) == len(ev.header)
}

// isDistinct reports whether the claim is, or extends, a name that no browser sends.
func (c *claim) isDistinct() bool {
	return c.phrase != nil && c.phrase.isDistinct() || c.family != nil && c.family.isDistinct()
}
