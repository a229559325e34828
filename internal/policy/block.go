package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Blocklist is the clients that the published file shuts out.
// The zero Blocklist is empty.
type Blocklist struct {
	agents []matcher.Agent
	group  string
	id     string
}

// ParseBlocklist reads categories and catalogue names.
func ParseBlocklist(catalog *crawler.Catalog, words ...string) (Blocklist, error) {
	for _, word := range words {
		if slices.Contains([]string{"crawlers", "fetchers", "everyone", "other", "unknown", "person"}, strings.ToLower(word)) {
			return Blocklist{}, fmt.Errorf("robots.txt has no name for %q; list categories such as ai-training, or clients such as GPTBot", word)
		}
	}
	who, err := ParseWho(catalog, words...)
	if err != nil || len(words) == 0 {
		return Blocklist{}, err
	}
	var b Blocklist
	var notes, names strings.Builder
	for e := range catalog.Entries() {
		if !who.Has(e.Client()) {
			continue
		}
		agent := e.Client().Agent()
		if victim := collateral(catalog, who, agent.Name); victim != "" {
			if slices.Contains(who.names, e.Name) {
				return Blocklist{}, fmt.Errorf(`"User-agent: %s" would shut out %s as well as %s; block both or neither`, agent.Name, victim, e.Name)
			}
			continue
		}
		if e.Usage != "" {
			fmt.Fprintf(&notes, "# %s sends no requests. %s\n", agent.Name, e.Usage)
		}
		fmt.Fprintf(&names, "User-agent: %s\n", agent.Name)
		b.agents = append(b.agents, agent)
	}
	if len(b.agents) == 0 {
		return Blocklist{}, fmt.Errorf("robots.txt has no name for %q", strings.Join(words, " "))
	}
	b.group = "# Blocked by this site's server: " + strings.Join(words, ", ") + "\n" + notes.String() + names.String() + "Disallow: /\n"
	b.id = fmt.Sprintf("%.16x", sha256.Sum256([]byte(b.group)))
	return b, nil
}

// collateral returns a client outside the set that a User-agent line with the
// given name would also address: whole, or by its first word.
func collateral(catalog *crawler.Catalog, who Who, name string) string {
	word, _, _ := strings.Cut(name, " ")
	for _, n := range []string{name, word} {
		if e, ok := catalog.Lookup(n); ok && !who.Has(e.Client()) {
			return e.Name
		}
	}
	return ""
}

// ID is the same for two Blocklists only if they publish the same group.
func (b *Blocklist) ID() string { return b.id }

// Empty reports whether nobody is blocked.
func (b *Blocklist) Empty() bool { return len(b.agents) == 0 }

// Publish returns the file that the site publishes, and so enforces, when the
// origin's is the given one. If nobody is blocked, that is the same file.
func (b *Blocklist) Publish(origin []byte) []byte {
	if b.Empty() {
		return origin
	}
	const closing = "Disallow:\n"
	room := matcher.MaxSize - len(b.group) - len(closing) - len("\n")
	var out []byte
	open := false // no rule has followed the last User-agent line
	for _, l := range b.override(matcher.Parse(origin)) {
		// Crawlers stop reading at MaxSize, and our group must come before that.
		if len(out)+len(l.Text)+len("\n") > room {
			break
		}
		out = append(append(out, l.Text...), '\n')
		open = staysOpen(open, l)
	}
	if open {
		out = append(out, closing...)
	}
	if len(out) > 0 {
		out = append(out, '\n')
	}
	return append(out, b.group...)
}

// staysOpen tracks groups as Google does, for whom only a rule ends a run of names.
func staysOpen(open bool, l matcher.Line) bool {
	return l.Key == matcher.UserAgent || open && !isRule(l)
}

func isRule(l matcher.Line) bool { return l.Key == matcher.Allow || l.Key == matcher.Disallow }

// override returns the origin's lines, with those that speak to blocked clients
// commented out. Every line keeps its number.
func (b *Blocklist) override(origin *matcher.Rules) []matcher.Line {
	if origin.IsHTML() {
		return nil
	}
	var lines []matcher.Line
	naming, open := false, false
	orphaned := false // every name of the current record is commented out
	for l := range origin.Lines() {
		drop := false
		switch {
		case l.Key == matcher.UserAgent:
			drop = slices.ContainsFunc(b.agents, l.Names)
			orphaned = drop && (orphaned || !naming)
			naming = true
		case isRule(l) || l.Key == matcher.CrawlDelay:
			drop, naming = orphaned, false
		}
		switch {
		case drop && open && isRule(l):
			// The record above relied on this line to end it.
			l.Text = "Disallow: # blocked below: " + l.Text
		case drop:
			l.Key, l.Text = matcher.Comment, "# blocked below: "+l.Text
		}
		lines, open = append(lines, l), staysOpen(open, l)
	}
	return lines
}
