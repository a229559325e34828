package crawler

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A Kind says which groups of a robots.txt bind a client.
type Kind uint8

const (
	// Person is a browser, or an empty header. Nothing binds it.
	Person Kind = iota
	// Unknown declares nothing, like most apps. Only a group that names it binds it.
	Unknown
	// Crawler is bound by the group that names it, else by its fallbacks, else by *.
	Crawler
	// Fetcher acts for somebody. Only a group that names it or a fallback binds it.
	Fetcher
)

var kindNames = []string{Person: "person", Unknown: "unknown", Crawler: "crawler", Fetcher: "fetcher"}

// String returns the kind's name in lower case.
func (k Kind) String() string { return kindNames[k] }

// A Category says what a client is for. Each belongs to one [Kind].
type Category uint8

// The categories: two that are kinds of their own, then crawlers, then fetchers.
const (
	CategoryPerson Category = iota
	CategoryUnknown

	Search     // builds a search engine's index
	AISearch   // builds an index for an AI product's answers
	AITraining // collects training data
	SEO        // collects links and marketing data
	Archive    // keeps copies
	Other      // any other crawler

	Assistant // fetches a page because a user asked
	Preview   // draws a card for a shared link
	Feed      // polls feeds, podcasts and calendars
	Monitor   // checks that the site is up
	Ads       // checks pages that carry or receive advertisements
	Service   // webhooks, validators and security checks
	Tool      // curl, git and HTTP libraries
)

var categoryNames = []string{
	CategoryPerson: "person", CategoryUnknown: "unknown",
	Search: "search", AISearch: "ai-search", AITraining: "ai-training", SEO: "seo", Archive: "archive", Other: "other",
	Assistant: "assistant", Preview: "preview", Feed: "feed", Monitor: "monitor", Ads: "ads", Service: "service", Tool: "tool",
}

// Categories returns every category, in the order of the constants.
func Categories() []Category {
	all := make([]Category, len(categoryNames))
	for i := range all {
		all[i] = Category(i)
	}
	return all
}

// ParseCategory returns the category with the given name, in any letter case.
func ParseCategory(name string) (Category, error) {
	i := slices.Index(categoryNames, strings.ToLower(name))
	if i < 0 {
		return 0, suggest.Unknown("category", name, categoryNames)
	}
	return Category(i), nil
}

// String returns the name that ParseCategory reads.
func (c Category) String() string { return categoryNames[c] }

// Kind returns the kind of the category's clients.
func (c Category) Kind() Kind {
	switch {
	case c == CategoryPerson:
		return Person
	case c == CategoryUnknown:
		return Unknown
	case c <= Other:
		return Crawler
	}
	return Fetcher
}
