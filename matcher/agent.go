package matcher

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// An Agent is a client as robots.txt sees it.
// The zero Agent has no name, and so obeys the * group.
type Agent struct {
	Name        string   // the name that it looks for first
	Fallbacks   []string // names that it tries next, in order
	IgnoresStar bool     // only a group that names it binds it
	Dialect     Dialect

	// Alias is the name that it sends, if that is not Name. It is tried after
	// Name and before the fallbacks.
	Alias string
	// WholeName says that only a whole name binds it. Crawlers also answer to
	// the first word of a longer name, but "Microsoft URL Control" is not meant
	// for every program that calls itself Microsoft.
	WholeName bool
}

// A Dialect is one way of reading robots.txt. The zero value is RFC9309.
type Dialect uint8

const (
	// RFC9309 is the standard.
	RFC9309 Dialect = iota
	// Google also takes "Allow: /dir/index.htm…" to allow "/dir/".
	Google
	// Slurp reads only the first record whose name contains its own, else
	// the first * record, and reads the home page even when excluded.
	Slurp
	// Classic is the convention of 1994: a blank line ends a record,
	// Disallow is a literal prefix, and there is no Allow.
	Classic
	// Yandex ends a run of User-agent lines at any other line but a comment.
	Yandex
	// Seznam also ends a run of User-agent lines at Request-rate.
	Seznam
	// Mojeek reads only the first record that names it, else the first * record.
	Mojeek
	// Baidu also allows a URL if the first rule that matches it is an Allow.
	// Baidu's help says that this rule decides, but is too old to refuse by.
	Baidu
)

var dialectNames = []string{
	RFC9309: "rfc9309", Google: "google", Slurp: "slurp", Classic: "classic", Yandex: "yandex", Seznam: "seznam",
	Mojeek: "mojeek", Baidu: "baidu",
}

// ParseDialect returns the dialect with the given name, in any letter case.
func ParseDialect(name string) (Dialect, error) {
	i := slices.Index(dialectNames, strings.ToLower(name))
	if i < 0 {
		return 0, suggest.Unknown("dialect", name, dialectNames)
	}
	return Dialect(i), nil
}

// String returns the name that ParseDialect reads.
func (d Dialect) String() string { return dialectNames[d] }
