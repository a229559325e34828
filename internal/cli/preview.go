package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli/preview"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
)

type previewFlags struct {
	agent, path, robots string
	raw                 bool
}

func (a *app) previewCommand() *cobra.Command {
	var flags previewFlags
	cmd := &cobra.Command{
		Use:   "preview [--agent HEADER|NAME] FILE|URL",
		Short: "Shows a page as a crawler gets it",
		Long: `Shows a page as a crawler gets it: the regions removed, the robots directives
that apply, and what the crawler will miss. FILE may be - for standard input.

Exit status: 0 fine, 1 refused or warnings, 2 could not run.`,
		Example: `  caddy robots preview index.html
  caddy robots preview --config Caddyfile --path /archive/1998.html 1998.html
  caddy robots preview --agent Googlebot --raw https://example.com/ > stripped.html`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.preview(cmd, flags, args) },
	}
	cmd.Flags().StringVar(&flags.agent, "agent", "Gooru-WebSpider", agentUsage)
	cmd.Flags().StringVar(&flags.path, "path", "", "The page's URL `PATH`, for patterns to match (default: the URL's, or / and the file's name)")
	cmd.Flags().StringVar(&flags.robots, "robots", "", robotsUsage)
	cmd.Flags().BoolVar(&flags.raw, "raw", false, "Print the rewritten page instead of a report")
	return cmd
}

type previewResult struct {
	Page   string   `json:"page"`
	Path   string   `json:"path"`
	Client identity `json:"client"`
	outcome
	preview.Report
}

func (a *app) preview(cmd *cobra.Command, flags previewFlags, args []string) error {
	switch {
	case len(args) != 1:
		return usageError(cmd, "name one page: a file, a URL, or - for standard input")
	case flags.raw && a.json:
		return errors.New("--raw prints the page and --json the report; choose one")
	case flags.robots == stdinArg && args[0] == stdinArg:
		return errors.New("standard input can hold the rules or the page, not both")
	}
	site, err := a.site()
	if err != nil {
		return err
	}
	file, err := readRules(cmd, site, flags.robots)
	if err != nil {
		return err
	}
	file.noteBadLines()
	in, err := readPage(cmd, args[0])
	if err != nil {
		return err
	}

	p := site.Policy
	client, notes := identify(p, flags.agent)
	uri := requestURI(cmp.Or(flags.path, in.uri))
	d := file.decide(cmd.Context(), request.Facts{Method: http.MethodGet, URI: uri, Client: &client}).Decision
	page := preview.Page{Body: in.data, ContentType: preview.ContentType(in.name, in.header, in.data), RobotsTags: in.header.Values("X-Robots-Tag")}
	report, err := preview.Render(page, p.Rewrite(&d, uri), p.Agent(client))
	if err != nil {
		return fmt.Errorf("cannot preview %s: %w", in.name, err)
	}
	if p.Observe {
		notes = append(notes, "In observe mode "+observeEffect+".")
	}
	if len(p.Metas)+file.rules.Len() > 0 && flags.path == "" && !publish.IsURL(args[0]) {
		notes = append(notes, "The path "+uri+" is a guess; give --path, so that the right patterns match.")
	}
	report.Notes = orEmpty(slices.Concat(notes, file.notes, report.Notes))

	r := previewResult{in.name, uri, identityOf(client), outcomeOf(&d), report}
	if file.name == "" && !r.refused() {
		r.Reason = "No robots.txt was given."
		if publish.IsURL(args[0]) {
			r.Notes = append(r.Notes, "No robots.txt was checked; add --robots to see whether this page is refused.")
		}
	}
	if flags.raw {
		return r.writeRaw(cmd, page)
	}
	return a.report(cmd, r, r.troubled())
}

func readPage(cmd *cobra.Command, arg string) (input, error) {
	in, err := read(cmd, arg)
	switch {
	case err != nil:
		return input{}, err
	case in.failed():
		return input{}, fmt.Errorf("%s, so there is no page to show", in.answer())
	case in.cut:
		return input{}, fmt.Errorf("%s is over %d MiB, which is too large to preview", in.name, maxInput>>20)
	case len(in.data) == 0:
		return input{}, fmt.Errorf("%s is empty", in.name)
	case !publish.IsURL(arg) && arg != stdinArg:
		in.uri = filepath.Base(arg)
	}
	return in, nil
}

func (r previewResult) troubled() bool { return r.refused() || len(r.Warnings) > 0 }

// writeRaw writes the exact bytes, except to a terminal, which they could drive.
func (r previewResult) writeRaw(cmd *cobra.Command, page preview.Page) error {
	body := r.Body
	if isTerminal(cmd.OutOrStdout()) {
		body = []byte(printableLines(r.Text(page)))
	}
	if _, err := cmd.OutOrStdout().Write(body); err != nil {
		return err
	}
	if r.refused() {
		tell(cmd, r.Reason)
	}
	for _, w := range r.Warnings {
		tell(cmd, w.Message)
	}
	for _, note := range r.Notes {
		tell(cmd, note)
	}
	return foundIf(r.troubled())
}

func (r previewResult) writeText(t *table) {
	t.row("Page", r.Page+", as "+r.Path)
	t.row("Client", r.Client.String())
	if r.refused() {
		t.row("Refused", r.Reason)
		t.row("", "The client gets 403. What follows is the page that it would get if allowed.")
	}
	t.row("Size", fmt.Sprintf("%s from the origin, %d sent, with %s to follow",
		english.Plural(r.Size, "byte", ""), r.SentSize, english.Plural(r.Links, "link", "")))
	if len(r.Regions) == 0 {
		t.row("Removed", "nothing")
	}
	for _, region := range r.Regions {
		t.row("Removed", describeRegion(region))
	}
	for _, d := range r.Directives {
		label, text := "Meta", metaTag(d.Name, d.Sent)
		if d.Via == "header" {
			label, text = "Header", robotsHeader(d.Name, d.Sent)
		}
		t.row(label, text+" ("+provenance(d)+")")
	}
	t.row("Effective", r.Effective)
	for _, w := range r.Warnings {
		t.row("Warning", w.Message)
	}
	t.rows("Note", r.Notes)
}

func describeRegion(r preview.Region) string {
	text := fmt.Sprintf("lines %d-%d", r.StartLine, r.EndLine)
	if r.StartLine == r.EndLine {
		text = fmt.Sprintf("line %d", r.StartLine)
	}
	text += fmt.Sprintf(", %d bytes, %s", r.Size, r.Family)
	if r.Unclosed {
		text += ", unclosed"
	}
	if r.Excerpt != "" {
		text += `: "` + r.Excerpt + `"`
	}
	return text
}

func provenance(d preview.Directive) string {
	switch d.Origin {
	case "":
		return "added"
	case d.Sent:
		return "the origin's"
	}
	return `was "` + d.Origin + `"`
}
