package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

const agentUsage = "The client: a User-Agent header or a catalogue name (`HEADER|NAME`)"

// identify returns the client that --agent stands for, and what else to know about it.
func identify(p *policy.Policy, agent string) (client crawler.Client, notes []string) {
	if field, value, ok := strings.Cut(agent, ":"); ok && strings.EqualFold(strings.TrimSpace(field), "User-Agent") {
		agent = value
	}
	agent = strings.TrimSpace(agent)
	e, ok := p.Catalog.Lookup(agent)
	switch {
	case ok && e.Usage != "":
		return e.Client(), []string{fmt.Sprintf(
			`%s is a usage token and sends no requests: "refuse" only means that robots.txt disallows it. %s`, e.Name, e.Usage)}
	case ok:
		return e.Client(), nil
	}
	client = p.Identify(agent, http.MethodGet)
	if _, err := crawler.ParseCategory(agent); err == nil {
		return client, []string{fmt.Sprintf(`%q is a category, but was read as a header; "caddy robots crawlers %[1]s" lists its clients.`, agent)}
	}
	if client.Entry == nil && agent != "" && !strings.ContainsAny(agent, "/(") {
		if near, ok := nearestClient(p.Catalog, agent); ok {
			notes = []string{fmt.Sprintf("%q is not a catalogue name, so it was read as a header; did you mean %q?", agent, near)}
		}
	}
	return client, notes
}

// nearestClient prefers a client that obeys the name, or the main crawler of a vendor of that name.
func nearestClient(catalog *crawler.Catalog, name string) (string, bool) {
	is := func(s string) bool { return strings.EqualFold(s, name) }
	var names []string
	obeying := ""
	for e := range catalog.Entries() {
		if e.Major && is(e.Vendor) {
			return e.Name, true
		}
		if slices.ContainsFunc(e.Obeys, is) {
			obeying = cmp.Or(obeying, e.Name)
		}
		names = append(names, e.Name)
	}
	if obeying != "" {
		return obeying, true
	}
	return suggest.Nearest(name, names)
}

// An identity is who a client is, and why.
type identity struct {
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Category   string `json:"category"`
	Catalogued bool   `json:"catalogued"`
	UsageToken bool   `json:"usage_token"`
	Reason     string `json:"reason"`
}

func identityOf(c crawler.Client) identity {
	return identity{
		Name: c.Name, Kind: c.Kind().String(), Category: c.Category.String(),
		Catalogued: c.Entry != nil, UsageToken: c.Entry != nil && c.Entry.Usage != "", Reason: c.Reason(),
	}
}

func (id identity) String() string {
	what := id.Kind
	switch {
	case id.UsageToken:
		what = "usage token, " + id.Category
	case id.Category != id.Kind:
		what += ", " + id.Category
	}
	if id.Name == "" {
		return what + ": " + id.Reason
	}
	if !id.Catalogued {
		what += ", not in the catalogue"
	}
	return fmt.Sprintf("%s (%s): %s", id.Name, what, id.Reason)
}
