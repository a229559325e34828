package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Blocklist says whom the published robots.txt shuts out. Package publish
// writes the lines. The zero Blocklist is empty.
type Blocklist struct {
	Words  []string // the clients and categories, as the owner wrote them
	Lists  []string // the files and URLs that name more clients
	Except Who

	who Who
}

// ParseBlocklist reads categories and catalogue names.
func ParseBlocklist(catalog *crawler.Catalog, words ...string) (Blocklist, error) {
	who, err := ParseWho(catalog, words...)
	b := Blocklist{Words: words, who: who}
	for _, word := range words {
		if slices.Contains([]string{"crawlers", "fetchers", "everyone", "other", "unknown", "person", "*"}, strings.ToLower(word)) {
			return Blocklist{}, &WordError{word, fmt.Errorf(
				"robots.txt has no name for %q; list categories such as ai-training, or clients such as GPTBot", word)}
		}
		if _, isAddress := network.Parse(word); isAddress {
			return Blocklist{}, &WordError{word, fmt.Errorf(`robots.txt cannot name the address %q; use Caddy's remote_ip matcher with "respond 403"`, word)}
		}
		e, named := catalog.Lookup(word)
		if !named || err != nil {
			continue
		}
		name := e.Client().Agent().Name
		if victim := b.bystander(catalog, name); victim != "" {
			return Blocklist{}, &WordError{word, fmt.Errorf(
				`"User-agent: %s" would shut out %s as well as %s; block both or neither`, name, victim, e.Name)}
		}
	}
	return b, err
}

// Empty reports whether nobody is blocked.
func (b *Blocklist) Empty() bool { return len(b.Words)+len(b.Lists) == 0 }

// Excepts reports whether "except" leaves a client out. A client that the owner
// blocks by name stays blocked when only its category is excepted.
func (b *Blocklist) Excepts(c crawler.Client) bool {
	return b.Except.hasByName(c) || b.Except.Has(c) && !b.who.hasByName(c)
}

func (b *Blocklist) has(c crawler.Client) bool { return b.who.Has(c) && !b.Excepts(c) }

// Entries returns the catalogue's clients that the words block. It leaves out
// one whose robots.txt name would also shut out a client that is not blocked.
func (b *Blocklist) Entries(catalog *crawler.Catalog) []*crawler.Entry {
	var blocked []*crawler.Entry
	for e := range catalog.Entries() {
		if b.has(e.Client()) && b.bystander(catalog, e.Client().Agent().Name) == "" {
			blocked = append(blocked, e)
		}
	}
	return blocked
}

// Missed returns the clients of a vendor that stay unblocked although a word is that
// vendor's name. Such a word blocks only the one client that is called the same.
func (b *Blocklist) Missed(catalog *crawler.Catalog, word string) []string {
	return slices.DeleteFunc(ClientsOfVendor(catalog, word), func(name string) bool {
		e, _ := catalog.Lookup(name)
		return b.who.Has(e.Client()) || b.Excepts(e.Client())
	})
}

// bystander returns a client that is not blocked, but that a User-agent line
// with the given name would address: whole, or by its first word.
func (b *Blocklist) bystander(catalog *crawler.Catalog, name string) string {
	word, _, _ := strings.Cut(name, " ")
	line := matcher.Line{Key: matcher.UserAgent, Value: name}
	for _, n := range []string{name, word} {
		if e, ok := catalog.Lookup(n); ok && !b.has(e.Client()) && line.Names(e.Client().Agent()) {
			return e.Name
		}
	}
	return ""
}
