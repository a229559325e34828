package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// checkNames finds User-agent lines that hold a whole header, a browser's name, or a misspelt name.
func (f file) checkNames() []matcher.Diagnostic {
	listed := make(map[*crawler.Entry]bool) // those that the file spells rightly somewhere
	for _, l := range f.names {
		listed[f.known.entry(l)] = true
	}
	var found []matcher.Diagnostic
	left := maxProbes
	for _, l := range f.names {
		if message := diagnoseName(f.policy.Catalog, l); message != "" {
			found = append(found, problem(l.Number, message))
		} else if left--; left >= 0 {
			found = append(found, f.known.checkSpelling(l, listed)...)
		}
	}
	return found
}

func diagnoseName(catalog *crawler.Catalog, l matcher.Line) string {
	namesBrowser := policy.NamesBrowser(l.Value)
	if !namesBrowser && !strings.ContainsAny(l.Value, "/(") {
		return ""
	}
	client := catalog.Identify(l.Value)
	agent := client.Agent()
	switch {
	case client.Entry != nil && names(l, agent):
		return "" // "Googlebot/2.1" is read by its first word
	case client.Entry != nil || namesBrowser && agent.Name != "" && !policy.NamesBrowser(agent.Name):
		return fmt.Sprintf(`this is a pasted header, but crawlers look for their name alone; write %+q`, "User-agent: "+agent.Name)
	case namesBrowser || client.Kind() == crawler.Person:
		return "this names a browser, and robots.txt never binds people; name a crawler, or * for all of them"
	}
	return ""
}

// names reports whether the line holds the agent's name or one of its fallbacks.
func names(l matcher.Line, agent matcher.Agent) bool {
	return l.Names(agent) || slices.ContainsFunc(agent.Fallbacks, func(name string) bool {
		return l.Names(matcher.Agent{Name: name, Dialect: agent.Dialect, WholeName: agent.WholeName})
	})
}

// knownNames are the names that the catalogue's clients answer to.
type knownNames struct {
	byName map[string]*crawler.Entry // in lower case

	// byLetters has the AI crawlers and the well-known clients, by the letters
	// and digits of their names. A client is well known if it has a vendor.
	byLetters map[string]*crawler.Entry
	wellKnown []string // the keys of the latter
}

func newKnownNames(catalog *crawler.Catalog) knownNames {
	k := knownNames{byName: map[string]*crawler.Entry{}, byLetters: map[string]*crawler.Entry{}}
	for e := range catalog.Entries() {
		for _, name := range slices.Concat(e.Obeys, e.Match) {
			if name = strings.ToLower(strings.Trim(name, "^/")); k.byName[name] == nil || strings.EqualFold(name, e.Name) {
				k.byName[name] = e
			}
		}
		switch key := lettersOf(e.Obeys[0]); {
		case e.Vendor != "":
			k.byLetters[key], k.wellKnown = e, append(k.wellKnown, key)
		case k.byLetters[key] == nil && e.Category.Kind() == crawler.Crawler && policy.AI.Has(e.Client()):
			k.byLetters[key] = e
		}
	}
	return k
}

// entry returns the client whose name is on a User-agent line, or nil.
func (k knownNames) entry(l matcher.Line) *crawler.Entry { return k.byName[strings.ToLower(nameOn(l))] }

// checkSpelling finds a name that misses a well-known one, or that no header can hold.
// A near miss is no matter in a file that also lists the right name.
func (k knownNames) checkSpelling(l matcher.Line, listed map[*crawler.Entry]bool) []matcher.Diagnostic {
	name := nameOn(l)
	if k.entry(l) != nil || name == anybody.Name {
		return nil
	}
	meant, onlyMarks := k.nearest(name)
	foreign := strings.ContainsFunc(name, isNotASCII)
	if meant == nil {
		if !foreign || strings.ContainsAny(name, " (") { // a remark may follow a good name
			return nil
		}
		return []matcher.Diagnostic{problem(l.Number, fmt.Sprintf(
			"crawlers' names are plain ASCII, so %+.64q names none; retype the name as the crawler's User-Agent header has it", name))}
	}
	stray, right := foreign || onlyMarks && strings.ContainsFunc(name, isStray), meant.Obeys[0]
	switch binds := l.Names(meant.Client().Agent()); {
	case stray && !binds:
		return []matcher.Diagnostic{problem(l.Number, fmt.Sprintf(
			`%+.64q has a stray character, so its rules do not bind %s; write "User-agent: %[2]s"`, name, right))}
	case listed[meant]:
	case stray:
		return []matcher.Diagnostic{{Line: l.Number, Advice: !foreign, Message: fmt.Sprintf(
			`%+.64q has a stray character, which is skipped here, but perhaps not by %s; write "User-agent: %[2]s"`, name, right)}}
	case !binds:
		return []matcher.Diagnostic{advice(l.Number, fmt.Sprintf(
			`no known client is called %+.64q, so its rules do not bind %s; if that one is meant, write "User-agent: %[2]s"`, name, right))}
	}
	return nil
}

// nearest returns the client that a name is close to, if any, and whether the
// two differ only in their spaces and punctuation.
func (k knownNames) nearest(name string) (meant *crawler.Entry, onlyMarks bool) {
	key := lettersOf(name)
	if e := k.byLetters[key]; e != nil {
		return e, true
	}
	for _, ending := range []string{"bot", "spider", "user"} { // as in "Bing", "Baidu" and "ChatGPT"
		if slices.Contains(k.wellKnown, key+ending) {
			return k.byLetters[key+ending], false
		}
	}
	if slip, ok := suggest.Slip(key, k.wellKnown); ok && !k.mayBeAnother(key, slip) {
		return k.byLetters[slip], false
	}
	return nil, false
}

// mayBeAnother reports whether a name that is a slip away from a well-known one is
// as likely another crawler's: MSRBOT is not msnbot, and AIBOT is not AI2Bot.
// Of the short names, only those that nearly every file has are worth the doubt.
func (k knownNames) mayBeAnother(name, known string) bool {
	const shortest, long = 6, 9
	if len(known) < shortest || name[0] != known[0] || strings.ContainsAny(known, "0123456789") {
		return true
	}
	e := k.byLetters[known]
	return len(known) < long && !e.Major && !policy.AI.Has(e.Client())
}

// lettersOf returns a name's letters and digits, in lower case.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func isNotASCII(r rune) bool { return r > unicode.MaxASCII }

func isStray(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_. ", r)
}
