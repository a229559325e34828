package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

var dialectDifferences = map[string]string{
	matcher.Google.String():  `"Allow: /dir/index.html" also allows /dir/`,
	matcher.Slurp.String():   "only the first matching record counts, and the home page is read even when excluded",
	matcher.Classic.String(): "a blank line ends a record, and there is no Allow and no wildcard",
	matcher.Yandex.String():  "a blank line, or any other line, ends a run of User-agent lines",
	matcher.Seznam.String():  "Request-rate ends a run of User-agent lines",
	matcher.Mojeek.String():  "only the first matching record counts",
	matcher.Baidu.String():   "a URL is also allowed if the first rule that matches it is an Allow",
}

// A groupChoice is the group that binds a client, and why that one.
type groupChoice struct {
	Name    string `json:"name"`
	Lines   []int  `json:"lines"`
	By      string `json:"by"` // name, fallback, star or none
	Dialect string `json:"dialect"`
	Reason  string `json:"reason"`
}

func chooseGroup(p *policy.Policy, c crawler.Client, rules *matcher.Rules) groupChoice {
	agent := p.Agent(c)
	g := groupChoice{Lines: []int{}, By: "none", Dialect: agent.Dialect.String()}
	if !p.CanBind(c) {
		g.Reason = "robots.txt binds only robots"
		return g
	}
	group := rules.For(agent)
	g.Name, g.Lines = group.Name(), orEmpty(group.Lines())
	missed := obeyedNames(agent)
	if agent.Alias != "" {
		missed = slices.Insert(missed, 1, agent.Alias)
	}
	if i := slices.Index(missed, g.Name); i >= 0 {
		missed = missed[:i]
	}
	missing := "no group names " + strings.Join(missed, " or ")
	switch {
	case g.Name == "" && agent.IgnoresStar && c.Kind() == crawler.Crawler:
		g.Reason = missing + ", and by its vendor's word it ignores *"
	case g.Name == "" && agent.IgnoresStar:
		g.Reason = missing + ", and * binds only crawlers"
	case g.Name == "":
		g.Reason = missing
	case g.Name == "*" && len(missed) == 0:
		g.By, g.Reason = "star", "the client gives no name"
	case g.Name == "*":
		g.By, g.Reason = "star", missing
	case g.Name == agent.Name:
		g.By, g.Reason = "name", "the client's own name"
	case g.Name == agent.Alias:
		g.By, g.Reason = "name", "the name that the client sends"
	default:
		g.By, g.Reason = "fallback", "a fallback, since "+missing
	}
	return g
}

func (g groupChoice) String() string {
	if g.Name == "" {
		return "none: " + g.Reason
	}
	where := "line " + strconv.Itoa(g.Lines[0])
	if len(g.Lines) > 1 {
		where = "merged from lines " + strings.ReplaceAll(strings.Trim(fmt.Sprint(g.Lines), "[]"), " ", ", ")
	}
	return fmt.Sprintf("%s (%s): %s", g.Name, where, g.Reason)
}
