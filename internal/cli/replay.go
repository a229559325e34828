package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/cli/report"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
)

type replayFlags struct {
	robots, html, since string
	watch               bool
}

func (a *app) replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay [--robots FILE|URL] [--html REPORT] [--since WHEN] [--watch] [LOG...]",
		Short: "Says who costs the most and who would have been refused, from access logs",
		Long: `Judges the requests in access logs by today's robots.txt. It says who would
have been refused and by which line, and which clients, addresses and URLs cost
the most. If it finds a swarm of scrapers, it gives a block for the Caddyfile
that stops it. From Caddy's own log, it lists the floods and who was hurt.

It reads the logs of Apache, nginx, Caddy, IIS, Traefik, Nginx Proxy Manager,
CloudFront, AWS load balancers and Cloudflare. They may be compressed, and may
come through journalctl, syslog, Docker or Kubernetes. With no LOG, or with -,
it reads standard input. Where a log names hosts, --host picks one's requests.

With no --robots or --config, the packaged caddy-robots takes each host's rules
and settings from its running service, and with no LOG, that service's logs.

Exit status: 0 nothing refused, 1 any refused, 2 could not run.`,
		Example: `  caddy robots replay --robots robots.txt access.log access.log.*.gz
  caddy robots replay --config Caddyfile --robots https://example.com --html report.html access.log
  journalctl -u caddy | caddy robots replay --robots robots.txt --since 7d
  tail -F access.log | caddy robots replay --robots robots.txt --watch`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.replay(cmd, flags, args) },
	}
	cmd.Flags().StringVar(&flags.robots, "robots", "", robotsUsage)
	cmd.Flags().StringVar(&flags.html, "html", "", "Also write a self-contained web page to this `REPORT` file")
	cmd.Flags().StringVar(&flags.since, "since", "", "Leave out requests before `WHEN`: an age such as 24h or 7d, a date or a time")
	cmd.Flags().BoolVar(&flags.watch, "watch", false, "Redraw the text report while reading, as from tail -F")
	return cmd
}

func (a *app) replay(cmd *cobra.Command, flags replayFlags, logs []string) error {
	since, err := parseSince(flags.since, time.Now())
	if err != nil {
		return err
	}
	service, logs, err := a.findLogs(cmd, flags, logs, since)
	if err != nil {
		return err
	}
	if flags.robots == stdinArg && slices.Contains(logs, stdinArg) {
		return errors.New("standard input can hold the rules or a log, not both")
	}
	if flags.watch && a.json {
		return usageError(cmd, "--watch redraws the text report, so it cannot go with --json")
	}
	// --host may stand without --config, since it also picks a log's lines.
	site := Site{Policy: policy.Default()}
	if a.config != "" {
		if site, err = a.site(); err != nil {
			return err
		}
	}
	// A mistake in the last argument should not wait for the first log to be read.
	areFiles, err := checkLogs(logs)
	if err != nil {
		return err
	}
	if flags.html != "" {
		if err := checkReportPath(cmd, flags.html, append([]string{flags.robots, a.config, site.RulesName}, logs...)); err != nil {
			return err
		}
	}
	opts, live := replay.Options{Host: a.host, Since: since}, serviceRules{cmd: cmd, service: service, host: a.host}
	var file robotsFile
	if service != nil {
		opts.SiteOf = live.of
		file, err = robotsFile{name: "the service's rules"}.published(cmd, site.Policy)
	} else {
		file, err = requireRules(cmd, site, flags.robots)
	}
	if err != nil {
		return err
	}
	opts.RulesName = file.name

	r := replay.New(file.site, opts)
	summary := func() replay.Summary {
		s := r.Summary()
		for _, note := range slices.Concat(file.notes, live.notes) {
			s.Warnings = append(s.Warnings, printable.Text(note))
		}
		return s
	}
	if flags.watch {
		if areFiles {
			defer tell(cmd, "--watch stops at the end of a file; to follow one, pipe it in from tail -F")
		}
		err = watchLogs(cmd, r, logs, summary)
	} else {
		err = readEach(cmd, r, logs, func(log io.Reader) io.Reader { return log })
	}
	if err != nil {
		return err
	}
	return a.present(cmd, summary(), flags.html)
}

// findLogs returns the logs to read, and the service if the flags leave the rules to it.
func (a *app) findLogs(cmd *cobra.Command, flags replayFlags, named []string, since time.Time) (service *Service, logs []string, err error) {
	if flags.robots == "" && a.config == "" {
		if service, err = a.caddy.Service(); err != nil {
			return nil, nil, fmt.Errorf("run it as root while the service runs, or give --robots and a log: %w", err)
		}
	}
	switch stdin, _ := cmd.InOrStdin().(*os.File); {
	case len(named) > 0:
		return service, named, nil
	case service != nil && len(service.Logs) > 0:
		return service, service.logsSince(since), nil
	case service != nil:
		return nil, nil, usageError(cmd, "the service writes its access log to no file; name one, or - for standard input")
	case stdin != nil && isTerminal(stdin):
		return nil, nil, usageError(cmd, "name at least one access log, or pipe one in")
	}
	return nil, []string{stdinArg}, nil
}

func (a *app) present(cmd *cobra.Command, summary replay.Summary, htmlPath string) error {
	write := report.Text
	if a.json {
		write = writeJSON
	}
	if err := write(cmd.OutOrStdout(), summary); err != nil {
		return err
	}
	if htmlPath != "" {
		if err := writeWhole(htmlPath, func(w io.Writer) error { return report.HTML(w, summary) }); err != nil {
			return fmt.Errorf("cannot write %s: %w", htmlPath, cause(err))
		}
		tell(cmd, "wrote "+htmlPath)
	}
	return foundIf(summary.Refused > 0)
}

// checkLogs checks that each log is there, and reports whether all are plain files.
func checkLogs(logs []string) (areFiles bool, err error) {
	areFiles = true
	for i, log := range logs {
		switch {
		case publish.IsURL(log):
			return false, fmt.Errorf("%s is a URL; a log must be a file, or - for standard input", log)
		case slices.Contains(logs[:i], log):
			return false, fmt.Errorf("%s is given twice, which would count its requests twice", log)
		case log == stdinArg:
			areFiles = false
			continue
		}
		info, err := stat(log)
		if err != nil {
			return false, err
		}
		areFiles = areFiles && info.Mode().IsRegular()
	}
	return areFiles, nil
}

// readEach passes over an empty log, as rotation leaves, unless all are empty.
func readEach(cmd *cobra.Command, r *replay.Replay, logs []string, through func(io.Reader) io.Reader) error {
	empty := 0
	for _, log := range logs {
		name, f, err := open(cmd, log)
		if err != nil {
			return err
		}
		err = r.Read(name, through(f))
		f.Close()
		if errors.Is(err, accesslog.ErrEmpty) {
			if empty++; empty < len(logs) {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sinceLayouts are the dates and times that --since takes. Those with no zone are local.
var sinceLayouts = []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339}

// parseSince reads the argument of --since.
func parseSince(text string, now time.Time) (time.Time, error) {
	switch text {
	case "":
		return time.Time{}, nil
	case "today":
		return time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(now.Year(), now.Month(), now.Day()-1, 0, 0, 0, 0, now.Location()), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	// time.ParseDuration knows no days.
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && inDays {
		return now.UTC().AddDate(0, 0, -int(days)), nil
	}
	for _, layout := range sinceLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since takes an age such as 24h or 7d, today, yesterday, a date such as 2026-11-03, or a time such as 2026-11-03T10:00:00Z, not %q", text)
}
