package crawler

import "strings"

// A contact is a URL or an e-mail address in a header.
type contact struct {
	text      string
	saysRobot bool // it holds a robot's word, as "/bot.html" does
	marked    bool // it says robot, or has the "+" that no browser's add-on writes
}

func (ev *evidence) noteAddress(t token) {
	// People read through translators and document viewers.
	if ev.previous == viaWord && ev.has(browser) {
		return
	}
	next := contact{text: ev.header[t.start:t.end]}
	next.saysRobot = addressSaysRobot(next.text)
	// Toolbars advertise in Internet Explorer's comment.
	next.marked = next.saysRobot || ev.hasPlus(t) && ev.comment&explorer == 0
	if old := ev.contact; old.text == "" || next.marked && !old.marked || next.saysRobot && !old.saysRobot {
		ev.contact = next
	}
	ev.addressInModel = ev.addressInModel || ev.inModel()
	for _, c := range [...]*claim{&ev.declared, &ev.listed} {
		c.introduced = c.introduced || c.exists() && c.at == ev.lastName
	}
}

// hasPlus reports whether a token has the "+" of "+https://…", and not one that stands for a space.
func (ev *evidence) hasPlus(t token) bool {
	before, ok := strings.CutSuffix(ev.header[:t.start], "+")
	return ok && (strings.HasSuffix(before, "(") || strings.HasSuffix(before, "+") || strings.Contains(before, " "))
}

// addressWords are how crawlers' makers name the page that tells owners about them.
var addressWords = []string{"bot", "bots", "botinfo", "robot", "robots", "searchengine", "webmasters"}

// addressSaysRobot reports whether an address is that of a page or a mailbox
// about a robot. A name that only ends in "bot" counts for the page or the
// mailbox, and not for their owner: "github.com/renovatebot/renovate" and
// "tapbots.com" are the homes of ordinary programs.
func addressSaysRobot(address string) bool {
	own := ""
	if mailbox, _, ok := strings.Cut(address, "@"); ok {
		own = mailbox
	} else if i := strings.LastIndexByte(strings.TrimRight(address, "/"), '/'); i > 0 && address[i-1] != '/' {
		own = address[i:]
	}
	if declares(own) {
		return true
	}
	for i := range len(address) {
		if hasStemAt(address, i) || isWordAt(address, i, addressWords...) {
			return true
		}
	}
	return false
}

// isAddress reports whether a token is a URL or an e-mail address.
func isAddress(name, tail string) bool {
	if hasPrefixFold(name, "www.") || strings.Contains(tail, "://") || strings.HasPrefix(tail, `:\`) {
		return true
	}
	if strings.HasPrefix(tail, ":") && (equalFold(name, "http") || equalFold(name, "https") || equalFold(name, "mailto")) {
		return true
	}
	// Apps write "ios@9.2" and "en_IR@calendar".
	_, domain, _ := strings.Cut(tail, "@")
	return isDomain(domain) || isDomain(name) && len(tail) > 2 && tail[0] == '/' && !isVersion(tail[1:])
}

// isDomain reports whether name ends like a host name, as "example.org" does.
func isDomain(name string) bool {
	name = strings.TrimSuffix(name, ".")
	i := len(name)
	for i > 0 && isLower(name[i-1]) {
		i--
	}
	return i > 1 && name[i-1] == '.' && len(name)-i >= 2 && len(name)-i <= 6
}
