package cli

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/site"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const robotsUsage = "Judge by this robots.txt: a `FILE|URL`, or - for standard input"

// A robotsFile is a site's robots.txt.
type robotsFile struct {
	name   string
	origin []byte
	site   *site.Fixed    // judges by it
	rules  *matcher.Rules // as published, and so enforced
	notes  []string
}

func (f *robotsFile) decide(ctx context.Context, facts request.Facts) *site.Exchange {
	x := &site.Exchange{Request: facts}
	f.site.Decide(ctx, x)
	return x
}

// hasRules reports whether the site's config holds its robots.txt.
func (s *Site) hasRules() bool { return s.RulesName != "" }

// readRules reads the robots.txt that arg names, or else the site's own.
func readRules(cmd *cobra.Command, site Site, arg string) (robotsFile, error) {
	if arg == "" {
		return robotsFile{name: site.RulesName, origin: site.Rules}.published(cmd, site.Policy)
	}
	in, err := read(cmd, robotsLocation(arg))
	if err != nil {
		return robotsFile{}, err
	}
	return rulesFrom(cmd, site, in)
}

// rulesFrom takes a robots.txt that was read or fetched.
func rulesFrom(cmd *cobra.Command, site Site, in input) (robotsFile, error) {
	f := robotsFile{name: in.name, origin: in.data}
	if site.Policy.Edits() {
		f.origin = publish.Undo(in.data) // a live site's file has our lines already
	}
	switch {
	case source.MeansNoRules(in.status):
		f.origin, f.notes = nil, []string{in.answer() + ", so the site has no rules of its own."}
	case in.failed():
		return robotsFile{}, fmt.Errorf("%s, so its rules are unknown", in.answer())
	case len(in.data) == 0:
		f.notes = []string{in.name + " is empty, so the site has no rules of its own."}
	}
	if site.hasRules() && publish.Parse(f.origin).Layout != publish.Parse(site.Rules).Layout {
		f.notes = append(f.notes, fmt.Sprintf("The site enforces %q, not %s; leave the latter out to judge by the config.", site.RulesName, f.name))
	}
	return f.published(cmd, site.Policy)
}

// published adds the lines that the site's options add, as the server would.
func (f robotsFile) published(cmd *cobra.Command, p *policy.Policy) (robotsFile, error) {
	listed, err := readLists(cmd, p.Block.Lists)
	if err != nil {
		return robotsFile{}, err
	}
	f.site = site.NewFixed(p, f.origin, listed...)
	f.rules = f.site.Rules()
	return f, nil
}

// readLists returns the names on a site's block lists.
func readLists(cmd *cobra.Command, locations []string) (listed []string, err error) {
	for _, location := range locations {
		in, err := read(cmd, location)
		if err != nil {
			return nil, fmt.Errorf("block list: %w", err)
		}
		if in.failed() {
			return nil, fmt.Errorf("block list: %s", in.answer())
		}
		names, err := publish.ParseList(in.data)
		if err != nil {
			return nil, fmt.Errorf("block list %s: %w", in.name, err)
		}
		listed = append(listed, names...)
	}
	return listed, nil
}

// requireRules is readRules for a command that takes --robots and cannot do without.
func requireRules(cmd *cobra.Command, site Site, arg string) (robotsFile, error) {
	if arg == "" && !site.hasRules() {
		return robotsFile{}, usageError(cmd, "name the site's robots.txt with --robots FILE|URL")
	}
	f, err := readRules(cmd, site, arg)
	f.noteBadLines()
	return f, err
}

// robotsLocation takes the URL of a bare site to mean its robots.txt.
func robotsLocation(arg string) string {
	u, err := url.Parse(arg)
	if err != nil || !publish.IsURL(arg) || u.RequestURI() != "/" {
		return arg
	}
	u.Path, u.Fragment = "/robots.txt", ""
	return u.String()
}

// noteBadLines keeps a file that was not understood from passing for one that allows everything.
func (f *robotsFile) noteBadLines() {
	bad := slices.DeleteFunc(matcher.Parse(f.origin).Diagnostics(), func(d matcher.Diagnostic) bool { return d.Advice })
	if len(bad) == 0 {
		return
	}
	note := fmt.Sprintf("%s:%d: %s", f.name, bad[0].Line, bad[0].Message)
	if len(bad) > 1 {
		note += ` (the lint command lists the other bad lines)`
	}
	f.notes = append(f.notes, note)
}
