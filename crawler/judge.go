package crawler

import "cmp"

// A rule is one way to tell who sent a header. The rules are tried in this
// order, and the first that applies decides. docs/crawlers.md lists them too.
type rule uint8

const (
	noHeader       rule = iota // the header is missing or blank
	ownersName                 // it has a match that the site's owner gave
	longHeader                 // it is too long to read whole
	knownName                  // it has a name from the catalogue
	variantName                // it has such a name with an addition, as "GPTBot-Next" is
	googleName                 // it has an uncatalogued name such as "Google-Foo"
	robotName                  // it has a name that says robot, as "FooBot" does
	robotWord                  // it has a bare word such as "crawler"
	knownTool                  // it is that of a catalogued tool or library
	robotAddress               // it gives an address that says robot, as "/bot.html" does
	convention                 // it has "compatible; Name" and a contact address
	contactAddress             // it gives a contact address
	browserAtWork              // it is a browser's, with a name such as "FooMonitor" added
	browserHeader              // it is a browser's
	fetcherWord                // it has a word such as "webhook"
	compatibleName             // it has "compatible; Name"
	silentHeader               // it says nothing about robots

	givenByName // not a rule: the client came from Entry.Client
)

// judge applies the rules. It is a switch, and not a table of functions,
// because a call through a table would move the evidence to the heap.
func (ev *evidence) judge() Client {
	// Of several names, only the sender's own counts.
	sender := ev.sender()
	switch {
	case ev.tokens == 0 && !ev.cut:
		return Client{rule: noHeader}
	case ev.owners.exists():
		return ev.catalogued(&ev.owners, ownersName)
	case ev.cut && !ev.curated.isCertain():
		return Client{rule: longHeader}
	case sender.phrase != nil:
		return ev.knownSender(sender)
	case sender.family != nil:
		return ev.variant(sender)
	case ev.isAddedByAProgram(&ev.google):
		return ev.presumed(ev.google.text, Service, googleName, ev.google.text)
	case sender.exists():
		return ev.robot(sender, robotName)
	case ev.believesRobotWord(&ev.generic):
		return ev.presumed(ev.ownName(), Other, robotWord, ev.generic.text)
	case ev.toolIsSender():
		return ev.catalogued(&ev.tool, knownTool)
	case ev.contact.saysRobot:
		return ev.presumed(ev.ownName(), Other, robotAddress, ev.contact.text)
	case ev.followsConvention():
		return ev.presumed(ev.ownName(), Other, convention, cmp.Or(ev.contact.text, ev.domain))
	case ev.programGivesContact():
		return ev.presumed(ev.ownName(), Tool, contactAddress, cmp.Or(ev.contact.text, ev.domain))
	case ev.isBrowserAtWork():
		return ev.presumed(ev.worker.text, Tool, browserAtWork, ev.worker.text)
	case ev.isBrowser():
		return Client{rule: browserHeader}
	}

	name := cmp.Or(ev.compatible, ev.title)
	sign := undeclared
	if ev.isInstalled() {
		sign = installedApp
	}
	word, category := purpose(ev.header, sign)
	switch {
	case word != "" && !ev.onDevice():
		return ev.uncatalogued(name, category, fetcherWord, word)
	case ev.compatible != "" && !ev.isInstalled():
		return ev.uncatalogued(name, Tool, compatibleName, ev.compatible)
	}
	return ev.uncatalogued(name, CategoryUnknown, silentHeader, "")
}

// toolIsSender reports whether a tool is the sender, and not just the library
// of a client that has a name of its own.
func (ev *evidence) toolIsSender() bool {
	c := &ev.tool
	if c.at > 0 && ev.isBrowserAtWork() {
		return false
	}
	return c.exists() && !c.inModel && !ev.inApp() && (c.at == 0 || c.announced || ev.leading == "" && ev.compatible == "")
}

// followsConvention reports whether the header has the shape that crawlers
// have settled on: "(compatible; Name/1.0; +https://…)".
func (ev *evidence) followsConvention() bool {
	switch {
	case ev.compatible == "": // as in "(compatible; Linux; Name/1.0; +https://…)"
		return ev.nearCompatible && ev.contact.text != "" && !ev.has(browser) && !ev.onDevice()
	case ev.contact.text == "":
		return ev.domain != "" && ev.domain != ev.compatible && !ev.has(browser) && !ev.onDevice()
	}
	// Toolbars advertise their makers in Internet Explorer's comment.
	return ev.contact.marked || !ev.has(explorer)
}

// programGivesContact reports whether a program that is neither a browser nor
// an installed app gives an address. Add-ons and privacy tools append a URL
// to a browser's header, so there it needs a product's name beside it.
func (ev *evidence) programGivesContact() bool {
	switch {
	case ev.isInstalled() || ev.onDevice():
		return false
	case !ev.has(browser):
		return ev.contact.text != "" || ev.domain != ""
	case ev.contact.text == "" || ev.ownName() == "" || ev.productTail == ":": // "Initiator: https://…" is a label
		return false
	case ev.contact.marked:
		return true
	}
	return !ev.has(explorer) && (hasVersion(ev.productTail) || ev.has(mozilla) && !hasPrefixFold(ev.contact.text, "www."))
}

// isAddedByAProgram reports whether a name is there, in a place where no
// phone, app or toolbar would have put it.
func (ev *evidence) isAddedByAProgram(c *claim) bool {
	return c.exists() && !c.inModel && (c.announced || !ev.onDevice() && !ev.inApp() && !ev.mayBeToolbar(c))
}

// isBrowserAtWork reports whether a program has added its own name to a browser's header.
func (ev *evidence) isBrowserAtWork() bool {
	return ev.worker.exists() && ev.isBrowser() && (ev.isAddedByAProgram(&ev.worker) || holdsAny(ev.worker.text, sureWorkWords))
}

// isBrowser reports whether the header is a browser's, if no earlier rule applies.
func (ev *evidence) isBrowser() bool {
	if !ev.has(browser) {
		return ev.has(mozilla) && ev.compatible == "" && ev.leading == ""
	}
	// Firms and old browsers write "compatible; Name" in the first comment.
	// After the engine, it is a robot's habit.
	return !ev.compatibleIsLate
}
