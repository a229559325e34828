package crawler

import (
	"slices"
	"strings"
)

// A role is what a common word says about the header that holds it.
// No such word is ever a client's name.
type role uint32

const (
	filler         role = 1 << iota // says nothing
	mozilla                         // opens nearly every header
	browser                         // a browser or its engine
	explorer                        // Internet Explorer, whose comment any toolbar may write in
	installed                       // Internet Explorer on a real computer, where toolbars are
	handset                         // a platform whose comment goes on to name a device model
	nativeApp                       // the HTTP stack of an installed app
	webView                         // a browser inside an app
	appleMobile                     // an iPhone or iPad
	mac                             // a Mac, or an iPad that asks for desktop pages
	webKit                          // Apple's engine
	safari                          // missing from web views on Apple's devices
	desktop                         // a system that people sit at
	viaWord                         // the address after it is a relay's
	likeWord                        // the name after it is not the sender's
	compatibleWord                  // the name after it is the sender's
)

var vocabulary = func() map[string]role {
	words := make(map[string]role)
	for role, list := range map[role]string{
		mozilla: "mozilla",
		browser: `applewebkit webkit khtml gecko presto goanna servo trident msie mspie iemobile chrome chromium crios
			safari mobilesafari firefox fxios edge edg edga edgios opera opr konqueror netscape seamonkey vivaldi
			lynx links elinks w3m dillo netsurf ladybird ncsa_mosaic ibrowse amiga-aweb amigavoyager netpositive
			icab omniweb sleipnir midori emacs-w3m emacs edbrowse retawq abrowse webtv docomo netfront obigo teleca polaris ucweb midp midp-1.0 midp-2.0 midp-2.1
			browser samsungbrowser ucbrowser yabrowser fban fb_iab hbbtv profile configuration
			com.apple.webkit.networking`,
		explorer:  "msie trident",
		installed: "trident sv1 slcc1 slcc2 .net .net4.0c .net4.0e",
		handset: `android adr harmonyos openharmony kaios tizen webos web0s smart-tv smarttv hbbtv iemobile
			blackberry bb10 symbianos series40 series60 j2me midp-2.0 profile configuration playstation nintendo xbox
			ucweb roku crkey vidaa netcast googletv appletv tvos watchos build`,
		nativeApp:      "cfnetwork dalvik alamofire",
		webView:        "wv fban fb_iab fbav instagram micromessenger electron",
		appleMobile:    "iphone ipad ipod ios ipados",
		mac:            "macintosh",
		webKit:         "applewebkit",
		safari:         "safari",
		desktop:        "windows win32 win64 macintosh mac macos darwin x11 ubuntu fedora",
		viaWord:        "via",
		likeWord:       "like",
		compatibleWord: "compatible",
		filler: `nt wow64 x64 x86 x86_64 i386 i686 arm arm64 aarch64 armv7l linux cros freebsd openbsd intel ppc os x
			cpu u k rv en en-us en-gb version mobile tablet touch clr user-agent gzip gfe`,
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] |= role
		}
	}
	return words
}()

// onlyCommonWords reports whether text holds nothing but the words and
// numbers that browsers send.
func onlyCommonWords(text string) bool {
	for i := 0; i < len(text); i++ {
		t := tokenAt(text, i)
		name := strings.ToLower(text[t.start:t.nameEnd])
		if vocabulary[name] == 0 && strings.Trim(name, "0123456789._") != "" {
			return false
		}
		i = t.end
	}
	return true
}

// isBrowserName reports whether a name outside the vocabulary is a browser's
// all the same, as "QQBrowser" and "MSIE9" are.
func isBrowserName(name string) bool {
	n := len(name) - len("browser")
	return n > 0 && equalFold(name[n:], "browser") || hasPrefixFold(name, "msie") ||
		hasPrefixFold(name, "mozilla") && !declares(name)
}

// robotStems declare a robot wherever they stand in a name, but for falseStems.
// A bare "harvester" does not, since that is what libraries call their OAI-PMH clients.
var (
	robotStems = []string{"crawl", "spider", "scrape", "scraping", "scrapy", "indexer", "archiver", "_iaharvest", "mailharvest", "webharvest", "nutch"}
	falseStems = []string{"crawley", "spidermonkey", "spideroak", "spiderman", "spider-man"}
)

// notRobots end in "bot" by accident: a phone maker, a search portal's
// toolbar, and surnames that firms put in their staff's browsers.
var notRobots = []string{"cubot", "hotbot", "abbot", "talbot", "cabot", "chabot"}

// declares reports whether a name says that it is a robot's.
func declares(name string) bool {
	for i := 0; i+3 <= len(name); i++ {
		if isBotAt(name, i) || hasStemAt(name, i) {
			return true
		}
	}
	return false
}

func hasStemAt(text string, i int) bool {
	return startsWithAny(text[i:], robotStems) && !startsWithAny(text[i:], falseStems)
}

// isWordAt reports whether one of the words stands by itself at text[i].
func isWordAt(text string, i int, words ...string) bool {
	return startsWord(text, i) && slices.ContainsFunc(words, func(word string) bool {
		return hasPrefixFold(text[i:], word) && endsWord(text, i+len(word))
	})
}

func startsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return hasPrefixFold(text, prefix) })
}

// isBotAt reports whether a word ends with "bot" or "bots" at name[i], as in
// "FooBot2" and "FooBotPro", but not in "Bottle" or "BOTTLE".
func isBotAt(name string, i int) bool {
	if !hasPrefixFold(name[i:], "bot") {
		return false
	}
	end := i + len("bot")
	for _, word := range notRobots {
		if start := end - len(word); start >= 0 && startsWord(name, start) && equalFold(name[start:end], word) {
			return false
		}
	}
	return endsWord(name, end) || name[end] == 's' && endsWord(name, end+1)
}

// startsWord reports whether a word starts at text[i], in camel case too.
func startsWord(text string, i int) bool {
	return i == 0 || !isLetter(text[i-1]) ||
		isUpper(text[i]) && (isLower(text[i-1]) || i+1 < len(text) && isLower(text[i+1]))
}

// endsWord reports whether a word ends before text[i].
func endsWord(text string, i int) bool {
	return i == len(text) || !isLetter(text[i]) || startsWord(text, i)
}

var genericWords = []string{"bot", "robot", "crawl", "crawler", "crawling", "spider", "scraper", "indexer", "archiver"}

// isGeneric reports whether name is a bare word for a robot, and so nobody's name.
func isGeneric(name string) bool {
	name = strings.TrimSuffix(name, ".")
	return slices.ContainsFunc(genericWords, func(word string) bool { return equalFold(name, word) })
}
