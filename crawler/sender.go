package crawler

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// This file builds the Client, once a rule has said who sent the header.

const (
	maxName  = 64
	maxQuote = 128
)

// catalogued returns the client whose catalogue phrase the claim is.
func (ev *evidence) catalogued(c *claim, by rule) Client {
	e := c.phrase.entry
	client := e.Client()
	client.rule, client.quote = by, c.text
	// A phrase of several products, as iMessage sends, is nobody's name.
	if sent, version, _ := strings.Cut(c.text, "/"); !strings.Contains(version, " ") && !equalFold(sent, e.Obeys[0]) {
		client.alias = sent
	} else if client.Kind() != Crawler {
		client.alias = ev.wordsAround(c.at, len(c.text))
	}
	return client
}

// knownSender is catalogued, but for a feed reader that borrows a search
// engine's name to get past paywalls.
func (ev *evidence) knownSender(c *claim) Client {
	if c.at > len(ev.leading) && c.phrase.entry.Major && !ev.cut {
		if word, category := purpose(ev.leading, saysRobot); word != "" {
			return ev.uncatalogued(ev.leading, category, fetcherWord, word)
		}
	}
	return ev.catalogued(c, knownName)
}

// variant returns a client whose name extends a catalogued one. Unless its
// words give it another purpose, it takes that one's category and groups.
func (ev *evidence) variant(c *claim) Client {
	client, kin := ev.robot(c, variantName), c.family.entry
	client.quote = c.family.text
	if client.Category == Other && kin.Category != CategoryPerson {
		client.Category = kin.Category
	}
	if client.Category == kin.Category {
		client.kin = kin
	}
	return client
}

// robot returns the client that an uncatalogued name such as "FooBot" stands for.
func (ev *evidence) robot(c *claim, by rule) Client {
	client := ev.presumed(c.text, Other, by, cmp.Or(c.alias, c.text))
	client.alias = cmp.Or(c.alias, client.alias)
	return client
}

// presumed returns a client of the given category, unless the header's words
// say what it does for somebody.
func (ev *evidence) presumed(name string, category Category, by rule, quote string) Client {
	sign := saysRobot
	switch {
	case category.Kind() == Fetcher:
		sign = isProgram
	case by == convention:
		sign = followsConvention
	}
	word, suggested := purpose(ev.header, sign)
	// AI vendors call an assistant "Foo-User".
	if n := len(name) - len("-user"); n > 0 && equalFold(name[n:], "-user") {
		word, suggested = name[n+1:], Assistant
	}
	client := ev.uncatalogued(name, cmp.Or(suggested, category), by, quote)
	client.purposeWord = word
	return client
}

// ownName returns what a client calls itself, if no token says robot.
func (ev *evidence) ownName() string { return cmp.Or(ev.compatible, ev.leading, ev.product) }

func (ev *evidence) uncatalogued(name string, category Category, by rule, quote string) Client {
	client := Client{Name: clip(name, maxName), Category: category, rule: by, quote: clip(quote, maxQuote)}
	// Without its stray punctuation a name may be a common word, such as "'Mozilla".
	if client.Name == "" || ev.isCommon(client.Name) {
		client.Name = ""
		return client
	}
	client.alias = ev.wordsAround(strings.Index(ev.header, client.Name), len(client.Name))
	return client
}

func (ev *evidence) isCommon(word string) bool {
	t := ev.index.lookup(word)
	return t != nil && t.role != 0
}

// wordsAround returns the run of plain words that holds the n bytes at the
// given offset, such as "Microsoft URL Control", or "" if they stand alone.
// That run is what an owner copies from the log to robots.txt.
func (ev *evidence) wordsAround(at, n int) string {
	isPlain := func(word string) bool {
		return word != "" && isLetter(word[0]) && !isVersion(word) && !ev.isCommon(word)
	}
	header, start, end := ev.header, at, at+n
	for start > 0 && header[start-1] == ' ' {
		i := start - 1
		for i > 0 && classes[header[i-1]] == inName {
			i--
		}
		if i > 0 && classes[header[i-1]] == inTail || !isPlain(header[i:start-1]) {
			break
		}
		start = i
	}
	for end < len(header) && header[end] == ' ' {
		t := tokenAt(header, end+1)
		if word := header[t.start:t.nameEnd]; !isPlain(word) || isAddress(word, header[t.nameEnd:t.end]) {
			break
		}
		end = t.nameEnd
	}
	if end-start == n || end-start > maxName {
		return ""
	}
	return header[start:end]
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
