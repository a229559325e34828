package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func (a *app) crawlersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "crawlers [WHO...]",
		Short: "Lists the clients in the catalogue",
		Long: `Lists the clients in the catalogue, and the robots.txt names that each obeys,
in order. WHO is a category, a name, "crawlers" or "fetchers".`,
		Example: `  caddy robots crawlers ai-training
  caddy robots crawlers --json Googlebot`,
		RunE: a.crawlers,
	}
}

type listing struct {
	Clients []listedClient `json:"clients"`
}

type listedClient struct {
	Name     string   `json:"name"`
	Vendor   string   `json:"vendor"`
	Kind     string   `json:"kind"`
	Category string   `json:"category"`
	Obeys    []string `json:"obeys"`
	Dialect  string   `json:"dialect"`
	Usage    string   `json:"usage"`
	Major    bool     `json:"major"`
	DNS      []string `json:"dns"`
	Ranges   []string `json:"ranges"`
}

func (a *app) crawlers(cmd *cobra.Command, args []string) error {
	site, err := a.site()
	if err != nil {
		return err
	}
	p, who := site.Policy, policy.Everyone
	if len(args) > 0 {
		if who, err = policy.ParseWho(p.Catalog, args...); err != nil {
			return err
		}
	}
	list := listing{Clients: []listedClient{}}
	for e := range p.Catalog.Entries() {
		if who.Has(e.Client()) {
			list.Clients = append(list.Clients, listClient(e, p.Agent(e.Client())))
		}
	}
	return a.print(cmd, list)
}

func listClient(e *crawler.Entry, agent matcher.Agent) listedClient {
	return listedClient{
		Name: e.Name, Vendor: e.Vendor, Kind: e.Category.Kind().String(), Category: e.Category.String(),
		Obeys: obeyedNames(agent), Dialect: agent.Dialect.String(), Usage: e.Usage, Major: e.Major,
		DNS: orEmpty(e.DNS), Ranges: orEmpty(e.Ranges),
	}
}

// obeyedNames returns the groups that an agent looks for, in order.
func obeyedNames(agent matcher.Agent) []string {
	names := append([]string{agent.Name}, agent.Fallbacks...)
	if !agent.IgnoresStar {
		names = append(names, "*")
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (l listing) writeText(t *table) {
	if len(l.Clients) == 0 {
		t.row("The catalogue has no such clients.")
		return
	}
	t.row("NAME", "CATEGORY", "VENDOR", "OBEYS")
	for _, c := range l.Clients {
		obeys := strings.Join(c.Obeys, ", ")
		switch {
		case c.Usage != "":
			obeys = "(a usage token: it sends no requests)"
		case c.Dialect != matcher.RFC9309.String():
			obeys += fmt.Sprintf(" (%s dialect)", c.Dialect)
		}
		t.row(c.Name, c.Category, c.Vendor, obeys)
	}
}
