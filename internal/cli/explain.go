package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/network"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/response"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

type explainFlags struct {
	robots, agent, ip string
	headers           []string
}

func (a *app) explainCommand() *cobra.Command {
	var flags explainFlags
	cmd := &cobra.Command{
		Use:   "explain [--robots FILE|URL] --agent HEADER|NAME PATH|URL...",
		Short: "Says what a client gets for some paths, and why",
		Long: `Says who a client is, which group of robots.txt binds it, and for each path the
deciding line, the action and the rewriting. A full URL also chooses the site in
--config, and its host's robots.txt is fetched unless other rules are given.

Exit status: 0 all allowed, 1 any refused or challenged, 2 could not run.`,
		Example: `  caddy robots explain --agent GPTBot https://example.com/page
  caddy robots explain --robots robots.txt --agent Googlebot / /private/
  caddy robots explain --config Caddyfile --robots https://example.com --agent "FooBot/1.0" /
  caddy robots explain --config Caddyfile --agent Chrome/126 -H 'Accept: */*' https://example.com/diff`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.explain(cmd, flags, args) },
	}
	cmd.Flags().StringVar(&flags.robots, "robots", "", robotsUsage)
	cmd.Flags().StringVar(&flags.agent, "agent", "", agentUsage)
	cmd.Flags().StringVar(&flags.ip, "ip", "", "The client's `ADDRESS`, so that exempt networks count")
	cmd.Flags().StringArrayVarP(&flags.headers, "header", "H", nil, "Send this `'NAME: VALUE'`, as in curl; with none, a browser follows a link from elsewhere")
	return cmd
}

// header returns the request's. Its User-Agent is the client's header or name.
func (flags explainFlags) header() (http.Header, error) {
	h := http.Header{}
	for _, line := range flags.headers {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return nil, fmt.Errorf("-H needs 'Name: value', not %q", line)
		}
		if value = strings.TrimSpace(value); value != "" { // to curl, no value means no header
			h.Add(name, value)
		}
	}
	if len(flags.headers) == 0 {
		// This is a browser that opens a link from elsewhere, which is when a challenge asks.
		h = http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Mode": {"navigate"}}
	}
	h.Set("User-Agent", cmp.Or(h.Get("User-Agent"), flags.agent))
	return h, nil
}

type explanation struct {
	Robots   string       `json:"robots"`
	Client   identity     `json:"client"`
	Group    groupChoice  `json:"group"`
	Features []feature    `json:"features"`
	Paths    []pathAnswer `json:"paths"`
	Notes    []string     `json:"notes"`
}

type pathAnswer struct {
	Path string `json:"path"`
	outcome
	ChallengeRow string      `json:"challenge_row,omitempty"`
	Cleaned      string      `json:"cleaned"`
	Strip        []string    `json:"strip"`
	Tags         []directive `json:"tags"`
	Headers      []directive `json:"headers"`
	Features     []feature   `json:"features"`
}

// An outcome is a policy.Decision, in words.
type outcome struct {
	Action string `json:"action"`
	Cause  string `json:"cause"`
	Line   int    `json:"line"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

func outcomeOf(d *policy.Decision) outcome {
	return outcome{d.Action().String(), d.Cause.String(), d.Line(), d.Rule(), d.Explain()}
}

func (o *outcome) refused() bool { return o.Action != policy.Allow.String() }

type directive struct {
	Name    string `json:"name"`
	Content string `json:"content"`
	Replace bool   `json:"replace"`
}

func (a *app) explain(cmd *cobra.Command, flags explainFlags, paths []string) error {
	header, err := flags.header()
	if err != nil {
		return err
	}
	agent := header.Get("User-Agent")
	if agent == "" && !cmd.Flags().Changed("agent") {
		return usageError(cmd, "name the client with --agent HEADER|NAME")
	}
	if len(paths) == 0 {
		return usageError(cmd, "give at least one path, such as /")
	}
	addr, err := netip.ParseAddr(flags.ip)
	if err != nil && flags.ip != "" {
		return fmt.Errorf("--ip needs an address such as 192.0.2.1, not %q", flags.ip)
	}
	site, robots, err := a.siteOfURLs(cmd, flags.robots, paths)
	if err != nil {
		return err
	}
	file, err := requireRules(cmd, site, robots)
	if err != nil {
		return err
	}

	p := site.Policy
	client, notes := identify(p, agent)
	e := explanation{
		Robots: file.name, Client: identityOf(client), Group: chooseGroup(p, client, file.rules),
		Features: clientFeatures(p, client), Notes: orEmpty(slices.Concat(notes, file.notes)),
	}
	for _, path := range paths {
		facts := request.Facts{Method: http.MethodGet, URI: requestURI(path), Header: header, Client: &client, Addr: network.Plain(addr)}
		if u, err := url.Parse(path); err == nil {
			facts.Host = source.Key{Host: source.CanonicalHost(u.Host), HTTPS: u.Scheme == "https"}
		}
		e.Paths = append(e.Paths, answer(cmd.Context(), file, facts))
	}
	return a.report(cmd, e, slices.ContainsFunc(e.Paths, func(p pathAnswer) bool { return p.refused() }))
}

// siteOfURLs returns the settings and the robots.txt to judge by.
// Where the flags leave them open, the full URLs among the paths decide.
func (a *app) siteOfURLs(cmd *cobra.Command, robots string, paths []string) (Site, string, error) {
	var origins []url.URL
	for _, path := range paths {
		// Only the start is parsed, since the rest may be spelled oddly on purpose.
		origin, _ := splitURL(path)
		if u, err := url.Parse(origin); err == nil && u.Host != "" {
			u.Host = strings.ToLower(u.Host)
			origins = append(origins, *u)
		}
	}
	site, err := a.site()
	if len(origins) == 0 {
		return site, robots, err
	}
	first := origins[0]
	if a.config != "" && a.host == "" {
		// A config with one site serves for any URL, but one with several must have this host.
		if chosen, chooseErr := a.caddy.Site(a.config, first.Host); chooseErr == nil || err != nil {
			site, err = chosen, chooseErr
		}
	}
	if err != nil || robots != "" || site.hasRules() {
		return site, robots, err
	}
	if slices.ContainsFunc(origins, func(u url.URL) bool { return u.Host != first.Host || u.Scheme != first.Scheme }) {
		return site, "", usageError(cmd, "the URLs are of different sites, each with its own robots.txt; give one site's at a time")
	}
	return site, first.String(), nil
}

func answer(ctx context.Context, file robotsFile, facts request.Facts) pathAnswer {
	judged := file.decide(ctx, facts)
	p, d := file.site.Policy(), judged.Decision
	req := policy.Request{Client: d.Client, URI: facts.URI, Addr: facts.Addr}
	var rewrite policy.Rewrite
	if d.Action() == policy.Allow && !identityOf(req.Client).UsageToken {
		rewrite = p.Rewrite(&d, req.URI)
	}
	if policy.IsStatic(req.URI) || p.IsRobotsTxt(req.URI) {
		rewrite.Families, rewrite.Tags = nil, nil // only HTML has regions and tags
	}
	strip := []string{}
	for _, f := range rewrite.Families {
		strip = append(strip, f.Name())
	}
	a := pathAnswer{
		Path: req.URI, outcome: outcomeOf(&d), Cleaned: d.Cleaned, Strip: strip,
		Tags: directivesOf(rewrite.Tags), Headers: directivesOf(rewrite.Headers), Features: pathFeatures(p, req, &d, file),
	}
	if d.URL.Guarded && !d.URL.Exempt {
		verdict := map[bool]string{true: "asked", false: "not asked"}[judged.Finding.Row.Asks(p.Challenge.Strict)]
		a.ChallengeRow = verdict + ": " + judged.Finding.Row.Text
		if d.Action() == policy.Allow {
			a.Reason = fmt.Sprintf("robots.txt line %d disallows this URL, but the challenge spares such a request: %s", d.URL.Verdict.Rule.Line, d.URL.Verdict.Rule)
		}
	}
	return a
}

func directivesOf(metas []htmlfilter.Meta) []directive {
	list := make([]directive, len(metas))
	for i, m := range metas {
		list[i] = directive{m.Name, m.Directives.String(), m.Replace}
	}
	return list
}

func (e explanation) writeText(t *table) {
	t.row("Client", e.Client.String())
	t.row("Rules", e.Robots)
	t.row("Group", e.Group.String())
	if difference, ok := dialectDifferences[e.Group.Dialect]; ok {
		t.row("Dialect", e.Group.Dialect+": "+difference)
	}
	for _, f := range e.Features {
		t.row("Option", f.String())
	}
	t.rows("Note", e.Notes)
	for _, p := range e.Paths {
		t.row()
		p.writeText(t)
	}
}

func (p pathAnswer) writeText(t *table) {
	t.row(p.Path + ": " + p.Action)
	t.row("  Why", p.Reason)
	if p.ChallengeRow != "" {
		t.row("  Challenge", p.ChallengeRow)
	}
	if p.Cleaned != "" {
		t.row("  Read as", p.Cleaned)
	}
	if len(p.Strip) > 0 {
		t.row("  Strip", strings.Join(p.Strip, ", ")+" regions")
	}
	for _, d := range p.Tags {
		t.row("  Meta", metaTag(d.Name, d.Content)+d.manner())
	}
	for _, d := range p.Headers {
		t.row("  Header", robotsHeader(d.Name, d.Content)+d.manner())
	}
	for _, f := range p.Features {
		t.row("  Option", f.String())
	}
}

func (d directive) manner() string {
	if d.Replace {
		return " (replaces the origin's)"
	}
	return ""
}

func metaTag(name, content string) string {
	return fmt.Sprintf(`<meta name="%s" content="%s">`, name, content)
}

func robotsHeader(name, content string) string {
	return response.RobotsTag + ": " + response.JoinRobotsTag(name, content)
}
