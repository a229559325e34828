package crawler

import "slices"

// A declaration is how plainly a header has shown itself to be a crawler's.
// The plainer that is, the fewer words can make a fetcher of it: "FooScanner"
// is a fetcher, and "FooBot (site scanner)" is still a crawler.
type declaration uint8

const (
	installedApp      declaration = iota // it is that of a program on somebody's computer
	undeclared                           // it may be any program's
	isProgram                            // it is a program's, but says nothing of crawling
	followsConvention                    // it has the shape of a crawler's
	saysRobot                            // it has a robot's word
)

// A fetcherTerm is a word that says what a program does for somebody.
type fetcherTerm struct {
	text     string
	category Category
	outranks declaration // the plainest that it can overrule
	whole    bool        // it is too short or common to count inside another word
}

// fetcherTerms are in order of precedence.
var fetcherTerms = slices.Concat(
	terms(Service, saysRobot, "webhook", "callback", "validat", "oai-pmh", "oaipmh", "oaiharvest", "oai harvest", "oai-harvest"),
	terms(Monitor, saysRobot, "uptime", "downtime", "monitor", "healthcheck", "health-check", "health check", "synthetic",
		"linkcheck", "link-check", "link check", "pinger", "changedetection"),
	terms(Preview, saysRobot, "preview", "unfurl", "oembed", "opengraph", "thumbnail", "thumbshot", "screenshot",
		"favicon", "activitypub"),
	terms(Feed, saysRobot, "podcast", "podcatcher", "subscriber", "feed", "rss"),
	wholeTerms(Feed, saysRobot, "reader", "player", "calendar"),
	wholeTerms(Service, saysRobot, "hook", "ipn", "payment", "payments", "notification", "notifications", "cron", "proxy"),
	wholeTerms(Monitor, saysRobot, "ping", "status"),
	wholeTerms(Preview, saysRobot, "fediverse"),

	terms(Monitor, followsConvention, "check", "probe", "alert", "heartbeat", "watchdog", "availability", "pagespeed"),
	terms(Preview, followsConvention, "embed", "expander", "linkinfo"),
	terms(Service, followsConvention, "verif", "gateway", "harvester"),
	wholeTerms(Service, followsConvention, "sync", "oai"),
	wholeTerms(Monitor, followsConvention, "health", "watch", "watcher"),
	wholeTerms(Preview, followsConvention, "share"),
	wholeTerms(Feed, followsConvention, "pod", "cast", "radio", "music", "audio"),

	terms(Service, isProgram, "scan", "audit", "inspect", "analyz", "analys", "security"),

	terms(Tool, undeclared, "http", "fetch", "request", "downloader", "parser", "extractor", "resolver", "importer",
		"collector", "sitemap", "headless", "research", "survey"),
	wholeTerms(Tool, undeclared, "agent", "api", "link", "links", "url", "seo", "server", "service", "test", "tester"),
)

func terms(category Category, outranks declaration, words ...string) []fetcherTerm {
	list := make([]fetcherTerm, len(words))
	for i, word := range words {
		list[i] = fetcherTerm{text: word, category: category, outranks: outranks}
	}
	return list
}

func wholeTerms(category Category, outranks declaration, words ...string) []fetcherTerm {
	list := terms(category, outranks, words...)
	for i := range list {
		list[i].whole = true
	}
	return list
}

// purpose returns the fetcher's word that a header holds, with its category, or
// zero values. Addresses count too, since "/docs/webhooks" is often the only hint.
func purpose(header string, sign declaration) (word string, category Category) {
	best := len(fetcherTerms)
	for at := range len(header) {
		for _, i := range termsByInitial[header[at]%32] {
			if t := &fetcherTerms[i]; i < best && t.countsAt(header, at, sign) {
				best, word, category = i, header[at:at+len(t.text)], t.category
			}
		}
	}
	return word, category
}

// termsByInitial has the indexes of the fetcherTerms that start with each letter.
var termsByInitial = func() (table [32][]int) {
	for i, t := range fetcherTerms {
		table[t.text[0]%32] = append(table[t.text[0]%32], i)
	}
	return table
}()

func (t *fetcherTerm) countsAt(header string, at int, sign declaration) bool {
	switch {
	case sign > t.outranks || !hasPrefixFold(header[at:], t.text):
		return false
	case sign == installedApp && (t.whole || t.outranks < saysRobot):
		return false // any app may be called Reader
	case t.whole:
		return startsWord(header, at) && endsWord(header, at+len(t.text))
	}
	// Crawlers ask for feedback.
	return !hasPrefixFold(header[at:], "feedback")
}

// workWords are those few fetcher's words that no browser's add-on has in its name.
// The workEndings count only as a name's last word, which leaves out "CheckPoint".
// The sureWorkWords count on a phone and in an app too, since no app is called so.
var (
	workWords = []string{
		"monitor", "uptime", "healthcheck", "heartbeat", "pagespeed", "checker", "validator", "verifier", "watchdog",
		"scanner", "inspector", "analyzer", "classifier", "screenshot", "thumbnail", "preview", "headless",
		"calendar", "caldav", "webcal", "downloader", "downloadmanager", "download-manager", "fetcher", "webhook",
	}
	workEndings = []string{
		"check", "probe", "prober", "ping", "pinger", "scan", "audit", "lint", "tester", "status", "health", "watch", "watcher",
		"alert", "alerts", "links", "exporter", "rss", "feed", "ical",
	}
	sureWorkWords = []string{"synthetic", "linkcheck", "link-check", "pingdom"}
)

// namesWork reports whether a name shows that a program is driving the browser.
func namesWork(name string) bool {
	isEnding := func(word string) bool { return len(name) >= len(word) && isWordAt(name, len(name)-len(word), word) }
	return slices.ContainsFunc(workEndings, isEnding) || holdsAny(name, workWords) || holdsAny(name, sureWorkWords)
}

func holdsAny(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return indexFold(name, word) >= 0 })
}

// isGoogleName reports whether a name has the form that Google gives its fetchers.
func isGoogleName(name string) bool {
	n := len(name) - len("-google")
	return n > 0 && (hasPrefixFold(name, "google-") || equalFold(name[n:], "-google"))
}
